"""The pile: how it is laid, what takes it, and what that scores.

A `Table` is the pile's `Counts`, with 1 + the top card's rank in the four bits above them.
"""

import numpy as np

from ...jit.arrays import Array
from ...jit.bits import count_bits, lowest_bit
from ...jit.compiler import compiled, implements
from .. import cardsets, family, scoring
from ..cards import RANKS, Cards
from ..cardsets import JACK, KIND_NAMES, KINDS, PACK, Counts, counts_of, kind_of, one
from ..dealing import next_shuffle, shuffle
from ..family import Table, rank_of
from ..seats import Game
from ..workspace import Work
from .state import GAME, OPENING_SIZE

XERI = 10
JACK_XERI = 20
NO_RANK = -1
_TOP = 4 * KINDS
_PILE = (1 << _TOP) - 1

# (1 + ranks,) int64, by 1 + the top card's rank: a bit for each kind that takes the pile
_TAKERS = np.array(
    [0]
    + [
        sum(1 << kind for kind, name in enumerate(KIND_NAMES) if name.rstrip("CD") in (rank, "J"))
        for rank in RANKS
    ],
    dtype=np.int64,
)


@implements(family.needs_redeal, GAME)
def needs_redeal(game: Game, deck: Array) -> bool:
    top = rank_of(game, kind_of(deck[OPENING_SIZE - 1] + 0))
    return top in (JACK, rank_of(game, kind_of(deck[OPENING_SIZE - 2] + 0)))


@implements(family.shuffle_pack, GAME)
def shuffle_pack(game: Game, key: int, deck: Array) -> None:
    shuffle(key, PACK, deck)
    while needs_redeal(game, deck):
        key = next_shuffle(key)
        shuffle(key, PACK, deck)


@implements(family.lay_opening, GAME)
def lay_opening(game: Game, deck: Array) -> None:
    family.lay_first_cards(game, deck, OPENING_SIZE)
    for position in range(len(game.opening_order)):
        game.opening_order[position] = deck[position] if position < OPENING_SIZE else 0


@compiled
def top_rank(table: Table) -> int:
    """NO_RANK for an empty pile."""
    return ((table >> _TOP) & 15) - 1


@compiled
def _with_top(game: Game, pile: Counts, kind: int) -> Table:
    return pile | (1 + rank_of(game, kind)) << _TOP


@implements(family.table_before, GAME)
def table_before(game: Game, cards: Cards, number: int) -> Table:
    if cards == 0:
        return 0
    top = game.played[number - 1] if number else game.opening_order[count_bits(cards) - 1]
    return _with_top(game, counts_of(cards), kind_of(top + 0))


@implements(family.table_after, GAME)
def table_after(game: Game, table: Table, kind: int, taken: Counts) -> Table:
    return 0 if taken else _with_top(game, (table & _PILE) + one(kind), kind)


@implements(family.size, GAME)
def size(game: Game, counts: Counts) -> int:
    return cardsets.size(counts & _PILE)


@implements(family.count_among, GAME)
def count_among(game: Game, counts: Counts, kinds: int) -> int:
    """It is asked about two kinds at most, so a loop beats a filter."""
    found = 0
    while kinds:
        found += cardsets.count(counts, lowest_bit(kinds))
        kinds &= kinds - 1
    return found


@implements(family.takes_any_table, GAME)
def takes_any_table(game: Game, kind: int) -> bool:
    return kind == JACK


@implements(family.capturing_kinds, GAME)
def capturing_kinds(game: Game, table: Table) -> int:
    return _TAKERS[1 + top_rank(table)]


@implements(family.richest_capture, GAME)
def only_capture(game: Game, kind: int, table: Table, work: Work) -> Counts:
    return capture_of(game, kind, table)


@compiled
def capture_of(game: Game, kind: int, table: Table) -> Counts:
    return table & _PILE if (capturing_kinds(game, table) >> kind) & 1 else 0


@implements(family.is_capture, GAME)
def is_capture(game: Game, kind: int, table: Table, taken: Counts, work: Work) -> bool:
    return taken != 0 and taken == capture_of(game, kind, table)


@implements(family.list_captures, GAME)
def list_captures(
    game: Game, kind: int, table: Table, captures: Array, slots: Array, work: Work
) -> int:
    captures[0] = capture_of(game, kind, table)
    return 1 if captures[0] else 0


@implements(scoring.sweep_bonus, GAME)
def sweep_bonus(game: Game, kind: int, table: Table) -> int:
    if size(game, table) != 1 or rank_of(game, kind) != top_rank(table):
        return 0
    return JACK_XERI if kind == JACK else XERI
