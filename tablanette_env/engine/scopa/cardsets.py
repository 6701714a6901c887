"""The pack of 40. Each card is a kind, so `Counts` has one bit for each: four for each value."""

from typing import Any

import numpy as np

from ...jit.bits import count_bits, write_bits
from ...jit.compiler import compiled, implements
from .. import family
from ..cards import SUITS, Cards
from ..cardsets import Counts, card_number
from ..seats import Game
from .state import GAME, PACK_SIZE

RANKS = ("A", "2", "3", "4", "5", "6", "7", "J", "Q", "K")  # by value, from 1
KIND_NAMES = tuple(rank + suit for rank in RANKS for suit in SUITS)
# (40,) uint8: each kind's card, and the pack before a shuffle. Every seed's decks depend on it.
PACK = np.array([card_number(name[:-1], name[-1]) for name in KIND_NAMES], dtype=np.uint8)
ALL_CARDS: Cards = sum(1 << int(card) for card in PACK)
CLUBS: Counts = sum(1 << kind for kind in range(0, PACK_SIZE, len(SUITS)))

# Up to the sevens, a card's number is its kind, but for the 2♣. Pictures lie three ranks higher.
_TWO_OF_CLUBS = 1 << KIND_NAMES.index("2C")
_PIPS = (1 << 28) - 1 - _TWO_OF_CLUBS
_PICTURES = 0xFFF << 28
_PICTURES_APART = 12
_TWO_APART = card_number("2", "C") - KIND_NAMES.index("2C")
_KINDS = np.array([list(PACK).index(card) if card in PACK else 0 for card in range(64)], np.int64)


@compiled
def value_of(kind: int) -> int:
    return (kind >> 2) + 1


@compiled
def of_value(value: int) -> Counts:
    return 15 << 4 * (value - 1)


@implements(family.counts_of, GAME)
def counts_of(game: Game, cards: Cards) -> Counts:
    pictures = (cards >> _PICTURES_APART) & _PICTURES
    return cards & _PIPS | pictures | (cards >> _TWO_APART) & _TWO_OF_CLUBS


@implements(family.lowest_cards, GAME)
def cards_of(game: Game, cards: Cards, counts: Counts) -> Cards:
    pictures = (counts & _PICTURES) << _PICTURES_APART
    return counts & _PIPS | pictures | (counts & _TWO_OF_CLUBS) << _TWO_APART


@implements(family.lowest_card, GAME)
def card_of(game: Game, cards: Cards, kind: int) -> int:
    return int(PACK[kind]) + 0


@implements(family.kind_of, GAME)
def kind_of(game: Game, card: int) -> int:
    return _KINDS[card]


@implements(family.all_cards, GAME)
def all_cards(game: Game) -> Cards:
    return ALL_CARDS


@implements(family.rank_of, GAME)
def rank_of(game: Game, kind: int) -> int:
    return kind >> 2


@implements(family.one, GAME)
def one(game: Game, kind: int) -> Counts:
    return 1 << kind


@implements(family.count, GAME)
def count(game: Game, counts: Counts, kind: int) -> int:
    return (counts >> kind) & 1


@implements(family.size, GAME)
def size(game: Game, counts: Counts) -> int:
    return count_bits(counts)


@implements(family.count_among, GAME)
def count_among(game: Game, counts: Counts, kinds: int) -> int:
    return count_bits(counts & kinds)


@implements(family.fits, GAME)
def fits(game: Game, part: Counts, whole: Counts) -> bool:
    return part & ~whole == 0


@implements(family.kind_bits, GAME)
def kind_bits(game: Game, counts: Counts) -> int:
    return counts


@implements(family.write_counts, GAME)
def write_counts(game: Game, counts: Counts, out: Any) -> None:
    write_bits(counts, out, PACK_SIZE)
