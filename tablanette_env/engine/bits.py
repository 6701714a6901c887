"""Two bit operations that are one instruction in compiled code, and work in plain Python too."""

from typing import Any

from numba import types
from numba.extending import intrinsic, overload


def count_bits(word: int) -> int:
    """How many bits of a non-negative word are set."""
    return int(word).bit_count()


def lowest_bit(word: int) -> int:
    """The position of the lowest set bit of a positive word."""
    return int(word & -word).bit_length() - 1


@intrinsic
def _ctpop(_context: Any, _word: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, args: builder.ctpop(args[0])


@intrinsic
def _cttz(_context: Any, _word: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@overload(count_bits)
def _compiled_count_bits(word):  # type: ignore[no-untyped-def]
    return lambda word: _ctpop(word)


@overload(lowest_bit)
def _compiled_lowest_bit(word):  # type: ignore[no-untyped-def]
    return lambda word: _cttz(word)
