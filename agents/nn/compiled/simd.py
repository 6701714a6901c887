"""A SIMD vector of 64 floats for compiled code, which LLVM fits to the processor's registers.

Numba would keep a row of sums in memory. This keeps it in registers while a layer adds to it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 64  # so that one word has a bit for each

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZERO = ir.Constant(_VECTOR, None)


def padded(size: int) -> int:
    """Rounded up to whole vectors."""
    return -(-size // WIDTH) * WIDTH


class _Simd(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Simd")


_SIMD = _Simd()
register_model(_Simd)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _code(signature: Any, emit: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, args: emit(context, builder, *args)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    floats = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, index, floats.nitems)
    return builder.bitcast(builder.gep(floats.data, [at]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, *args: Any) -> Any:
    kind = ir.FunctionType(args[0].type, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, args, fastmath=("reassoc",) if "reduce" in name else ())


@intrinsic
def load(_typing: Any, array: Any, _at: Any) -> Any:
    """`array[at : at + WIDTH]`, of a flat float32 array."""

    def emit(context: Any, builder: Any, *place: Any) -> Any:
        return builder.load(_address(context, builder, array, *place), align=4)

    return _code(_SIMD(array, types.intp), emit)


@intrinsic
def store(_typing: Any, array: Any, _at: Any, _vector: Any) -> Any:
    def emit(context: Any, builder: Any, floats: Any, at: Any, vector: Any) -> Any:
        builder.store(vector, _address(context, builder, array, floats, at), align=4)
        return context.get_dummy_value()

    return _code(types.none(array, types.intp, _SIMD), emit)


@intrinsic
def broadcast(_typing: Any, _value: Any) -> Any:
    """One number in every lane."""

    def emit(_context: Any, builder: Any, value: Any) -> Any:
        first = builder.insert_element(_ZERO, value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, _ZERO, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _code(_SIMD(types.float32), emit)


@intrinsic
def add(_typing: Any, _a: Any, _b: Any) -> Any:
    return _code(_SIMD(_SIMD, _SIMD), lambda _, builder, a, b: builder.fadd(a, b))


@intrinsic
def multiply_add(_typing: Any, _a: Any, _b: Any, _c: Any) -> Any:
    """a * b + c"""
    signature = _SIMD(_SIMD, _SIMD, _SIMD)
    return _code(signature, lambda _, builder, *args: _call(builder, "fmuladd", *args))


@intrinsic
def gated(_typing: Any, _vector: Any, _gate: Any) -> Any:
    """`vector`, with 0 wherever `gate` is 0 or less. A NaN gets through, to be noticed."""

    def emit(_context: Any, builder: Any, vector: Any, gate: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", gate, _ZERO), _ZERO, vector)

    return _code(_SIMD(_SIMD, _SIMD), emit)


@intrinsic
def nonzero_bits(_typing: Any, _vector: Any) -> Any:
    """A word with a bit for each lane that is not 0."""

    def emit(_context: Any, builder: Any, vector: Any) -> Any:
        return builder.bitcast(builder.fcmp_unordered("!=", vector, _ZERO), ir.IntType(WIDTH))

    return _code(types.int64(_SIMD), emit)


@intrinsic
def total(_typing: Any, _vector: Any) -> Any:
    def emit(_context: Any, builder: Any, vector: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", ir.FloatType()(0), vector)

    return _code(types.float32(_SIMD), emit)
