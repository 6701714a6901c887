"""Bit operations that are a few instructions in compiled code, and work in plain Python too."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

_NIBBLES = 15


def count_bits(word: int) -> int:
    """How many bits of a non-negative word are set."""
    return int(word).bit_count()


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit of a word that is not 0."""
    return int(word & -word).bit_length() - 1


def write_nibbles(word: int, out: Any) -> None:
    """Write the word's lowest 15 groups of four bits into a uint8 or float32 array."""
    out[:_NIBBLES] = [(word >> 4 * place) & 15 for place in range(_NIBBLES)]


@intrinsic
def wipe(_context: Any, array: Any) -> Any:
    """Zero a contiguous array of any type. It is for compiled code alone."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        target = context.make_array(array)(context, builder, args[0])
        cgutils.memset(builder, target.data, builder.mul(target.nitems, target.itemsize), 0)
        return context.get_dummy_value()

    return (types.none(array), generate) if array.layout == "C" else None


@intrinsic
def _ctpop(_context: Any, _word: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def _cttz(_context: Any, _word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@intrinsic
def _unpack(_context: Any, _word: Any, array: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        eight = ir.VectorType(ir.IntType(8), 8)
        packed = builder.bitcast(args[0], eight)
        low, high = builder.and_(packed, eight([15] * 8)), builder.lshr(packed, eight([4] * 8))
        order = [place // 2 + 8 * (place % 2) for place in range(_NIBBLES)]
        values = builder.shuffle_vector(low, high, ir.VectorType(ir.IntType(32), _NIBBLES)(order))
        if array.dtype == types.float32:
            values = builder.uitofp(values, ir.VectorType(ir.FloatType(), _NIBBLES))
        out = context.make_array(array)(context, builder, args[1])
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, out.nitems.type(_NIBBLES - 1), out.nitems)
        builder.store(values, builder.bitcast(out.data, values.type.as_pointer()), align=1)
        return context.get_dummy_value()

    is_known = array.dtype in (types.uint8, types.float32) and array.layout == "C"
    return (types.none(types.int64, array), generate) if is_known else None


@overload(write_nibbles)
def _compiled_write_nibbles(word, out):  # type: ignore[no-untyped-def]
    return lambda word, out: _unpack(word, out)


@overload(count_bits)
def _compiled_count_bits(word):  # type: ignore[no-untyped-def]
    return lambda word: _ctpop(word)


@overload(lowest_bit)
def _compiled_lowest_bit(word):  # type: ignore[no-untyped-def]
    return lambda word: _cttz(word)
