"""The bit layout of cards.

In the 52-card games suits matter only for the 2♣ and the 10♦, so there are 15 *kinds*. A 64-bit
word gives each kind four bits, which are used in one of two ways:

- `Cards` is a set of real cards, one bit per suit. A card's number is the position of its bit.
- `Counts` is a multiset of kinds, a count from 0 to 4 for each. Multisets add and subtract as
  plain integers.

Every game has these `Cards`. One with other kinds has `Counts` of its own, through `family.py`.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ..jit.bits import lowest_bit, wrapping_product, write_nibbles
from ..jit.compiler import compiled
from .cards import RANKS, SUITS, Cards

Counts: TypeAlias = int

KIND_NAMES = (*RANKS, "2C", "10D")
KINDS = len(KIND_NAMES)
ACE, TWO, TEN, JACK, QUEEN, KING, TWO_OF_CLUBS, TEN_OF_DIAMONDS = (
    KIND_NAMES.index(name) for name in ("A", "2", "10", "J", "Q", "K", "2C", "10D")
)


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
LOW_HALVES = 15 * _BYTE_ONES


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
    first = wrapping_product(counts & LOW_HALVES, even) >> 56
    return (first + (wrapping_product(counts >> 4 & LOW_HALVES, odd) >> 56)) & 255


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
def filter_for(kinds: int) -> int:
    """The reverse of `kind_bits`: a filter that keeps the kinds in this bit set."""
    bits = (kinds | kinds << 24) & 0x000000FF000000FF
    bits = (bits | bits << 12) & 0x000F000F000F000F
    bits = (bits | bits << 6) & 0x0303030303030303
    return 15 * ((bits | bits << 3) & _ONES)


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
