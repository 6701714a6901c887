"""64 floats as one value in compiled code, which LLVM fits to the processor's registers.

Numba would keep a row of sums in memory. This keeps it in registers while a layer adds to it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 64  # so that one word has a bit for each

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_ZERO = ir.Constant(_VECTOR, None)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _code(signature: Any, emit: Callable[..., Any]) -> Any:
    return signature, lambda context, builder, _, args: emit(context, builder, *args)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    floats = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for index in (at, builder.add(at, at.type(LANES - 1))):
            cgutils.do_boundscheck(context, builder, index, floats.nitems)
    return builder.bitcast(builder.gep(floats.data, [at]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, *args: Any) -> Any:
    kind = ir.FunctionType(args[0].type, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, args, fastmath=("reassoc",) if "reduce" in name else ())


@intrinsic
def load(_typing: Any, array: Any, _at: Any) -> Any:
    """`array[at : at + LANES]`, of a flat float32 array."""

    def emit(context: Any, builder: Any, *place: Any) -> Any:
        return builder.load(_address(context, builder, array, *place), align=4)

    return _code(_LANES(array, types.intp), emit)


@intrinsic
def store(_typing: Any, array: Any, _at: Any, _lanes: Any) -> Any:
    def emit(context: Any, builder: Any, floats: Any, at: Any, lanes: Any) -> Any:
        builder.store(lanes, _address(context, builder, array, floats, at), align=4)
        return context.get_dummy_value()

    return _code(types.none(array, types.intp, _LANES), emit)


@intrinsic
def spread(_typing: Any, _value: Any) -> Any:
    """One number in every lane."""

    def emit(_context: Any, builder: Any, value: Any) -> Any:
        first = builder.insert_element(_ZERO, value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, _ZERO, ir.VectorType(ir.IntType(32), LANES)(None))

    return _code(_LANES(types.float32), emit)


@intrinsic
def add(_typing: Any, _a: Any, _b: Any) -> Any:
    return _code(_LANES(_LANES, _LANES), lambda _, builder, a, b: builder.fadd(a, b))


@intrinsic
def multiply_add(_typing: Any, _a: Any, _b: Any, _c: Any) -> Any:
    """a * b + c"""
    signature = _LANES(_LANES, _LANES, _LANES)
    return _code(signature, lambda _, builder, *args: _call(builder, "fmuladd", *args))


@intrinsic
def gated(_typing: Any, _lanes: Any, _gate: Any) -> Any:
    """`lanes`, with 0 wherever `gate` is 0 or less. A NaN gets through, to be noticed."""

    def emit(_context: Any, builder: Any, lanes: Any, gate: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<=", gate, _ZERO), _ZERO, lanes)

    return _code(_LANES(_LANES, _LANES), emit)


@intrinsic
def nonzero_bits(_typing: Any, _lanes: Any) -> Any:
    """A word with a bit for each lane that is not 0."""

    def emit(_context: Any, builder: Any, lanes: Any) -> Any:
        return builder.bitcast(builder.fcmp_unordered("!=", lanes, _ZERO), ir.IntType(LANES))

    return _code(types.int64(_LANES), emit)


@intrinsic
def total(_typing: Any, _lanes: Any) -> Any:
    def emit(_context: Any, builder: Any, lanes: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", ir.FloatType()(0), lanes)

    return _code(types.float32(_LANES), emit)
