"""Operations on bits and memory that are a few instructions each, and that Numba lacks.

The first two work in plain Python too.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload


def count_bits(word: int) -> int:
    """How many bits of a non-negative word are set."""
    return int(word).bit_count()


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit of a word that is not 0."""
    return int(word & -word).bit_length() - 1


@intrinsic
def highest_bit(_context: Any, _word: Any) -> Any:
    """The position of the highest set bit of a positive word."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.sub(args[0].type(63), builder.ctlz(args[0], cgutils.false_bit))

    return types.int64(types.int64), generate


@intrinsic
def wipe(_context: Any, array: Any) -> Any:
    """Zero a record, or a contiguous array of any type."""
    is_record = isinstance(array, types.Record)

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if is_record:
            cgutils.memset(builder, args[0], cgutils.intp_t(array.size), 0)
        else:
            target = context.make_array(array)(context, builder, args[0])
            cgutils.memset(builder, target.data, builder.mul(target.nitems, target.itemsize), 0)
        return context.get_dummy_value()

    return (types.none(array), generate) if is_record or array.layout == "C" else None


@intrinsic(prefer_literal=True)
def write_bits(_context: Any, _word: Any, array: Any, count: Any) -> Any:
    """Write the word's lowest `count` bits, a constant number, into an array of bools or bytes."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), 64))
        values = builder.zext(bits, ir.VectorType(ir.IntType(8), 64))
        values = _shuffled(builder, values, values, list(range(count.literal_value)))
        return _store(context, builder, values, array, args[1])

    is_known = isinstance(count, types.IntegerLiteral) and array.dtype in (types.bool_, types.uint8)
    return (types.none(types.int64, array, count), generate) if is_known else None


@intrinsic
def write_fields(_context: Any, record: Any, array: Any, _row: Any) -> Any:
    """Copy a record into (rows, its size) bytes that hold one whole field after another."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        out = context.make_array(array)(context, builder, args[1])
        rows, number = builder.extract_value(out.shape, 0), cgutils.intp_t
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, args[2], rows)
        for field, offset in record.dtype.fields.values():
            start = builder.mul(rows, number(offset))
            place = builder.add(start, builder.mul(args[2], number(field.itemsize)))
            source = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [number(offset)])
            target = builder.gep(out.data, [place])
            cgutils.raw_memcpy(builder, target, source, number(field.itemsize), 1)
        return context.get_dummy_value()

    is_known = array.dtype == types.uint8 and array.layout == "C"
    return (types.none(record, array, types.int64), generate) if is_known else None


@intrinsic
def prefetch(_context: Any, _record: Any, _offset: Any) -> Any:
    """Have the line at this byte of a record brought into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        line = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [args[1]])
        builder.call(function, [line, *map(word, (0, 3, 1))])  # to read, into every level, as data
        return context.get_dummy_value()

    return types.none(_record, types.int64), generate


def _shuffled(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def _store(context: Any, builder: Any, values: Any, kind: Any, array: Any) -> Any:
    """Put a vector at the start of a contiguous array."""
    assert kind.layout == "C"
    out = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, out.nitems.type(values.type.count - 1), out.nitems)
    builder.store(values, builder.bitcast(out.data, values.type.as_pointer()), align=1)
    return context.get_dummy_value()


@intrinsic
def _ctpop(_context: Any, _word: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def _cttz(_context: Any, _word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@intrinsic(prefer_literal=True)
def write_nibbles(_context: Any, _word: Any, array: Any, count: Any) -> Any:
    """Write the word's lowest `count` groups of four bits into an array of bytes or float32."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        eight = ir.VectorType(ir.IntType(8), 8)
        packed = builder.bitcast(args[0], eight)
        low, high = builder.and_(packed, eight([15] * 8)), builder.lshr(packed, eight([4] * 8))
        order = [place // 2 + 8 * (place % 2) for place in range(count.literal_value)]
        values = _shuffled(builder, low, high, order)
        if array.dtype == types.float32:
            values = builder.uitofp(values, ir.VectorType(ir.FloatType(), len(order)))
        return _store(context, builder, values, array, args[1])

    is_known = isinstance(count, types.IntegerLiteral) and array.dtype in (
        types.uint8,
        types.float32,
    )
    return (types.none(types.int64, array, count), generate) if is_known else None


@overload(count_bits)
def _compiled_count_bits(word):  # type: ignore[no-untyped-def]
    return lambda word: _ctpop(word)


@overload(lowest_bit)
def _compiled_lowest_bit(word):  # type: ignore[no-untyped-def]
    return lambda word: _cttz(word)
