"""Dealing, and the capture rule. A `Table` is the table's `Counts`."""

import numpy as np

from ...jit.arrays import Array
from ...jit.bits import highest_bit, lowest_bit, unsigned
from ...jit.compiler import compiled, implements
from .. import family
from ..cards import Cards
from ..cardsets import KING, Counts, kind_of
from ..dealing import next_shuffle, shuffle
from ..family import Table
from ..seats import Game
from ..workspace import Work
from .cardsets import PACK, RANKS, counts_of, of_value, value_of
from .scoring import worth
from .state import GAME, PACK_SIZE

_MOST_KINGS = 2  # on the opening table
_SUMS = 1 << len(RANKS)

# (_SUMS,) int64: from a bit for each value, the cards of those values
_CARDS_OF_VALUES = np.sum(
    [(np.arange(_SUMS, dtype=np.int64) >> n & 1) * 15 << 4 * n for n in range(len(RANKS))], axis=0
)


@implements(family.deal_length, GAME)
def deal_length(game: Game) -> int:
    return PACK_SIZE - game.opening_size


@implements(family.needs_redeal, GAME)
def needs_redeal(game: Game, deck: Array) -> bool:
    kings = 0
    for position in range(game.opening_size):
        kings += kind_of(deck[position] + 0) == KING
    return kings > _MOST_KINGS


@implements(family.shuffle_pack, GAME)
def shuffle_pack(game: Game, key: int, deck: Array) -> None:
    shuffle(key, PACK, deck)
    while needs_redeal(game, deck):
        key = next_shuffle(key)
        shuffle(key, PACK, deck)


@implements(family.lay_opening, GAME)
def lay_opening(game: Game, deck: Array) -> None:
    family.lay_first_cards(game, deck, game.opening_size + 0)


@implements(family.table_before, GAME)
def table_before(game: Game, cards: Cards, number: int) -> Table:
    return counts_of(game, cards)


@implements(family.table_after, GAME)
def table_after(game: Game, table: Table, kind: int, taken: Counts) -> Table:
    return table & ~taken if taken else table | 1 << kind


@implements(family.capturing_kinds, GAME)
def capturing_kinds(game: Game, table: Table) -> int:
    sums = 1
    while table:
        sums = (sums | sums << value_of(lowest_bit(table))) & (2 * _SUMS - 1)
        table &= table - 1
    return _CARDS_OF_VALUES[unsigned(sums >> 1)]


@compiled
def next_capture(kind: int, table: Table, previous: Counts) -> Counts:
    """The capture that comes after `previous`, the first after 0, and 0 after the last."""
    equals = table & of_value(value_of(kind))
    if equals:
        equals &= -2 * previous if previous else -1
        return equals & -equals
    # Depth first, from the highest card down
    group = previous
    missing = 0 if previous else value_of(kind)
    lower = table
    while True:
        fitting = lower & ((1 << 4 * missing) - 1)
        if fitting:
            card = highest_bit(fitting)
            missing -= value_of(card)
        elif group:
            card = lowest_bit(group)
            missing += value_of(card)
        else:
            return 0
        group ^= 1 << card
        lower = table & ((1 << card) - 1)
        if missing == 0:
            return group


@implements(family.is_capture, GAME)
def is_capture(game: Game, kind: int, table: Table, taken: Counts, work: Work) -> bool:
    capture = next_capture(kind, table, 0)
    while capture and capture != taken:
        capture = next_capture(kind, table, capture)
    return capture != 0


@implements(family.list_captures, GAME)
def list_captures(
    game: Game, kind: int, table: Table, captures: Array, slots: Array, work: Work
) -> int:
    found = 0
    capture = next_capture(kind, table, 0)
    while capture and found < len(captures):
        captures[found] = capture
        found += 1
        capture = next_capture(kind, table, capture)
    return found


@implements(family.richest_capture, GAME)
def richest_capture(game: Game, kind: int, table: Table, work: Work) -> Counts:
    return richest_with(game, kind, table, 0)


@compiled
def richest_with(game: Game, kind: int, table: Table, part: Counts) -> Counts:
    """Of the captures that hold `part`. A sweep is the only capture that its card has."""
    best = 0
    capture = next_capture(kind, table, 0)
    while capture:
        if capture & part == part and worth(game, capture) > worth(game, best):
            best = capture
        capture = next_capture(kind, table, capture)
    return best
