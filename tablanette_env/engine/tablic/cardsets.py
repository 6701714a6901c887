"""The bit layout of cards. No other module knows it.

Suits matter only for the 2♣ and the 10♦, so there are 15 *kinds*. A 64-bit word gives each kind
four bits, which are used in one of two ways:

- `Cards` is a set of real cards, one bit per suit. A card's number is the position of its bit.
- `Counts` is a multiset of kinds, a count from 0 to 4 for each. Multisets add and subtract as
  plain integers.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ...jit.bits import lowest_bit, wrapping_product, write_nibbles
from ...jit.compiler import compiled
from ..cards import RANKS, SUITS, Cards

Counts: TypeAlias = int

KIND_NAMES = (*RANKS, "2C", "10D")
KINDS = len(KIND_NAMES)
ACE, TWO, TEN, JACK, QUEEN, KING, TWO_OF_CLUBS, TEN_OF_DIAMONDS = (
    KIND_NAMES.index(name) for name in ("A", "2", "10", "J", "Q", "K", "2C", "10D")
)

# (KINDS,) int64. An ace is also 1; a played ace never needs to be, as an 11 takes all that a 1 can.
VALUES = np.array([11, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 13, 14, 2, 10], dtype=np.int64)
HIGHEST_VALUE = int(VALUES.max())


def card_number(rank: str, suit: str) -> int:
    kind = KIND_NAMES.index(rank + suit if rank + suit in KIND_NAMES else rank)
    return 4 * kind + SUITS.index(suit)


# (52,) uint8: the pack before a shuffle. Every seed's decks depend on this order.
PACK = np.array([card_number(rank, suit) for rank in RANKS for suit in SUITS], dtype=np.uint8)
PACK_SIZE = len(PACK)
ALL_CARDS: Cards = sum(1 << int(card) for card in PACK)

_ONES = sum(1 << 4 * kind for kind in range(KINDS))
_GUARDS = 8 * _ONES
_BYTE_ONES = sum(1 << 8 * place for place in range(8))
_LOW_HALVES = 15 * _BYTE_ONES

# The kinds go in pairs, and a pair's two counts make one of PAIR_CODES numbers.
PAIRS, PAIR_CODES = (KINDS + 1) // 2, 25
# A search also asks what any kind would have done as a trail, so a table may have five of one.
TRIPLES, TRIPLE_CODES = KINDS // 3, 0x555 + 1


@compiled
def kind_of(card: int) -> int:
    return card >> 2


@compiled
def one(kind: int) -> Counts:
    """The multiset of one card of this kind."""
    return 1 << 4 * kind


@compiled
def every(kind: int) -> int:
    """A filter that keeps this kind, in `Cards` or in `Counts`."""
    return 15 << 4 * kind


@compiled
def count(counts: Counts, kind: int) -> int:
    return (counts >> 4 * kind) & 15


@compiled
def first_kind(cards_or_counts: int) -> int:
    return lowest_bit(cards_or_counts) >> 2


@compiled
def counts_of(cards: Cards) -> Counts:
    pairs = cards - ((cards >> 1) & (5 * _ONES))
    return (pairs & (3 * _ONES)) + ((pairs >> 2) & (3 * _ONES))


@compiled
def size(counts: Counts) -> int:
    return weighed(counts, _BYTE_ONES, _BYTE_ONES)


def pack_weights(weights: Sequence[int]) -> tuple[int, int]:
    """A weight for each kind, as the two words that `weighed` takes."""
    padded = bytes([*weights, 0])
    return int.from_bytes(padded[0::2], "big"), int.from_bytes(padded[1::2], "big")


@compiled
def weighed(counts: Counts, even: int, odd: int) -> int:
    """The sum of the cards' weights, which must be small enough that no byte overflows.

    With the weights in reverse order, a product's top byte is a dot product.
    """
    first = wrapping_product(counts & _LOW_HALVES, even) >> 56
    return (first + (wrapping_product(counts >> 4 & _LOW_HALVES, odd) >> 56)) & 255


@compiled
def pair_code(counts: Counts, pair: int) -> int:
    return ((counts & _LOW_HALVES) + 5 * (counts >> 4 & _LOW_HALVES) >> 8 * pair) & 255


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


@compiled
def write_counts(counts: Counts, out: Any) -> None:
    """Into a (KINDS,) array."""
    write_nibbles(counts, out, KINDS)


@compiled
def fits(part: Counts, whole: Counts) -> bool:
    """Whether `whole` holds `part`: a kind that is short borrows from its guard bit."""
    return ((whole | _GUARDS) - part) & _GUARDS == _GUARDS


@compiled
def kinds_in(counts: Counts) -> int:
    """A filter that keeps the kinds that `counts` holds."""
    return 15 * one_of_each(counts)


@compiled
def one_of_each(cards_or_counts: int) -> Counts:
    halves = cards_or_counts | cards_or_counts >> 2
    return (halves | halves >> 1) & _ONES


@compiled
def kind_bits(cards_or_counts: int) -> int:
    """Bit k says that there is a card of kind k."""
    bits = one_of_each(cards_or_counts)
    bits = (bits | bits >> 3) & 0x0303030303030303  # gathered in twos, in fours, and then all
    bits = (bits | bits >> 6) & 0x000F000F000F000F
    return (wrapping_product(bits, 0x0001001001001000) >> 48) & 0xFFFF


@compiled
def lowest_card(cards: Cards, kind: int) -> int:
    """The card of this kind with the lowest suit."""
    return lowest_bit(cards & every(kind))


@compiled
def lowest_cards(cards: Cards, counts: Counts) -> Cards:
    """Real cards for `counts`: the lowest suits among `cards`."""
    chosen = 0
    for suit in range(4):
        found = cards >> suit & one_of_each(counts)
        counts -= found
        chosen |= found << suit
    return chosen


@compiled
def table_after(table: Counts, kind: int, taken: Counts) -> Counts:
    return table - taken if taken else table + one(kind)
