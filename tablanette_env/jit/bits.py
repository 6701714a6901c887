"""Operations on bits and memory that are a few instructions each, and that Numba lacks.

The first four work in plain Python too.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from .compiler import compiled


def count_bits(word: int) -> int:
    """How many bits of a non-negative word are set."""
    return int(word).bit_count()


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit of a word that is not 0."""
    return int(word & -word).bit_length() - 1


@compiled
def unsigned(index: int) -> int:
    """An index that is not negative. Told so, LLVM drops the code for counting from the end."""
    return index & 0xFFFFFFFF


def wrapping_product(left: int, right: int) -> int:
    """Its low 64 bits are right. With `*`, LLVM may assume that nothing overflows."""
    return int(left) * int(right)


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
    """Write the word's lowest `count` bits, a constant number, as bools, bytes or float32."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.VectorType(ir.IntType(1), 64))
        values = builder.zext(bits, ir.VectorType(ir.IntType(8), 64))
        values = _shuffled(builder, values, values, list(range(count.literal_value)))
        if array.dtype == types.float32:
            values = builder.uitofp(values, ir.VectorType(ir.FloatType(), count.literal_value))
        return _store(context, builder, values, array, args[1])

    kinds = types.bool_, types.uint8, types.float32
    is_known = isinstance(count, types.IntegerLiteral) and array.dtype in kinds
    return (types.none(types.int64, array, count), generate) if is_known else None


@intrinsic
def write_fields(_context: Any, record: Any, array: Any, _first: Any, _end: Any) -> Any:
    """Copy from a record whose fields each have a few rows, to rows `first:end` of a larger one.

    That is (rows, bytes of one row) uint8, and holds one whole field after another.
    """

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        out = context.make_array(array)(context, builder, args[1])
        number = cgutils.intp_t
        rows = builder.extract_value(out.shape, 0)
        count = builder.sub(args[3], args[2])
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, builder.sub(args[3], number(1)), rows)
        for field, offset in record.dtype.fields.values():
            size = number(field.itemsize // field.shape[0])
            start = builder.mul(rows, number(offset // field.shape[0]))
            target = builder.gep(out.data, [builder.add(start, builder.mul(args[2], size))])
            source = builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [number(offset)])
            cgutils.raw_memcpy(builder, target, source, count, size)
        return context.get_dummy_value()

    is_known = array.dtype == types.uint8 and array.layout == "C"
    return (types.none(record, array, types.int64, types.int64), generate) if is_known else None


@intrinsic
def array_at(_context: Any, _address: Any, shape: Any, dtype: Any) -> Any:
    """A C-contiguous array, as by `numba.carray`, which needs Numba's runtime."""
    kind = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        lengths = cgutils.unpack_tuple(builder, args[1])
        strides = [cgutils.intp_t(context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
        for length in lengths[:0:-1]:
            strides.insert(0, builder.mul(length, strides[0]))
        data = builder.inttoptr(args[0], array.data.type)
        context.populate_array(
            array, data=data, shape=lengths, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return array._getvalue()

    return kind(types.int64, types.UniTuple(types.intp, len(shape)), dtype), generate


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


@intrinsic
def highest_among(_context: Any, array: Any, _bits: Any) -> Any:
    """The highest of 16 unsigned numbers, of those whose bits are set. With none, 0."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        values = _load_field(context, builder, array, args[0])
        bits = builder.bitcast(
            builder.trunc(args[1], ir.IntType(16)), ir.VectorType(ir.IntType(1), 16)
        )
        number = values.type.element
        name = f"llvm.vector.reduce.umax.v16{number}"
        kind = ir.FunctionType(number, [values.type])
        highest = cgutils.get_or_insert_function(builder.module, kind, name)
        return builder.zext(
            builder.call(highest, [builder.select(bits, values, values.type(None))]), args[1].type
        )

    return types.int64(array, types.int64), generate


@intrinsic
def bits_above(_context: Any, array: Any, _bound: Any) -> Any:
    """Bit n says that signed number n, of up to 63, is above the bound."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        values = _load_field(context, builder, array, args[0])
        lanes = values.type.count
        bound = builder.insert_element(values.type(None), args[1], cgutils.int32_t(0))
        above = builder.icmp_signed(">", values, _shuffled(builder, bound, bound, [0] * lanes))
        return builder.zext(builder.bitcast(above, ir.IntType(lanes)), ir.IntType(64))

    return types.int64(array, array.dtype), generate


def _load_field(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    """As one vector. It is a record's field, whose length is in its type."""
    data = context.make_array(kind)(context, builder, array).data
    vector = ir.VectorType(ir.IntType(kind.dtype.bitwidth), *kind.shape)
    return builder.load(builder.bitcast(data, vector.as_pointer()), align=1)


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


@intrinsic
def _multiply(_context: Any, _left: Any, _right: Any) -> Any:
    return types.int64(types.int64, types.int64), lambda _c, builder, _s, args: builder.mul(*args)


@intrinsic(prefer_literal=True)
def write_nibbles(_context: Any, _word: Any, array: Any, count: Any) -> Any:
    """Write the word's lowest `count` groups of four bits into an array of bytes or float32."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        eight = ir.VectorType(ir.IntType(8), 8)
        packed = builder.bitcast(args[0], eight)
        low = builder.and_(packed, eight([15] * 8))
        high = builder.lshr(packed, eight([4] * 8))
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


@overload(wrapping_product)
def _compiled_wrapping_product(left, right):  # type: ignore[no-untyped-def]
    return lambda left, right: _multiply(left, right)


@overload(lowest_bit)
def _compiled_lowest_bit(word):  # type: ignore[no-untyped-def]
    return lambda word: _cttz(word)
