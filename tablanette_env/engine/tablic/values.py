"""What each kind counts as in a sum, and the indices into the look-up tables of sums."""

import numpy as np

from ...jit.compiler import compiled
from ..cardsets import (
    KINDS,
    LOW_HALVES,
    TEN,
    TEN_OF_DIAMONDS,
    TWO,
    TWO_OF_CLUBS,
    Counts,
    count,
    one,
)

# (KINDS,) int64. An ace is also 1; a played ace never needs to be, as an 11 takes all that a 1 can.
VALUES = np.array([11, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 14, 2, 10], dtype=np.int64)
HIGHEST_VALUE = int(VALUES.max())

# The kinds go in pairs, and a pair's two counts make one of PAIR_CODES numbers.
PAIRS = (KINDS + 1) // 2
PAIR_CODES = 25
# A search also asks what any kind would have done as a trail, so a table may have five of one.
TRIPLES = KINDS // 3
TRIPLE_CODES = 0x555 + 1


@compiled
def pair_code(counts: Counts, pair: int) -> int:
    return ((counts & LOW_HALVES) + 5 * (counts >> 4 & LOW_HALVES) >> 8 * pair) & 255


def pair_counts(pair: int, code: int) -> tuple[Counts, int]:
    """The reverse of `pair_code`, and a filter that keeps the pair's kinds."""
    return (code % 5 + 16 * (code // 5)) << 8 * pair, 255 << 8 * pair


@compiled
def triple_code(counts: Counts, triple: int) -> int:
    """A number below TRIPLE_CODES, for the counts of the three kinds from 3 * `triple` on."""
    return (counts >> 12 * triple) & 0xFFF


@compiled
def without_suits(counts: Counts) -> Counts:
    """With the 2♣ as a plain two, and the 10♦ as a plain ten."""
    plain = counts & (one(TWO_OF_CLUBS) - 1)
    return (
        plain + count(counts, TWO_OF_CLUBS) * one(TWO) + count(counts, TEN_OF_DIAMONDS) * one(TEN)
    )
