"""Xeri's actions and observation. An action is the kind to play, and makes a whole move.

They belong to version 0 of the environment: a change here is a new version beside the old.
"""

from typing import Any

import numpy as np

from ...jit.arrays import Array
from ...jit.bits import unsigned, write_bits
from ...jit.compiler import implements
from .. import family
from ..cards import RANKS
from ..cardsets import KIND_NAMES, KINDS, PACK_SIZE, Counts, counts_of, kind_bits, write_counts
from ..layout import Field, preview_columns, seat_fields, side_fields, with_larger_sweeps
from ..observation import write_sides_and_seats
from ..play import make_move_of_kinds
from ..scoring import FIFTHS
from ..seats import NOBODY, Game
from ..workspace import Work
from .rules import capture_of, top_rank
from .state import DEAL_LENGTH, GAME, HAND_SIZE

ACTION_NAMES = tuple(f"play {kind}" for kind in KIND_NAMES)
FIELDS = (
    Field("hand", KINDS, np.uint8, 4, "Own cards, by kind"),
    Field("table", KINDS, np.uint8, 4, "The cards of the table's pile, by kind"),
    Field("top", len(RANKS), np.uint8, 1, "The rank of its top card"),
    Field("seen", KINDS, np.uint8, 4, "Cards that have been captured, by kind", 4),
    *side_fields(PACK_SIZE, 22, (280, 20)),
    *seat_fields(HAND_SIZE, DEAL_LENGTH),
)
PREVIEW_COLUMNS = with_larger_sweeps(preview_columns(KINDS, FIFTHS), 4)


@implements(family.legal_actions, GAME)
def legal_actions(game: Game) -> int:
    return 0 if game.to_move == NOBODY else kind_bits(game.hands[unsigned(game.to_move)])


@implements(family.apply_action, GAME)
def apply_action(game: Game, action: int) -> bool:
    make_move_of_kinds(game, action, capture_of(game, action, family.table_now(game)))
    return True


@implements(family.richest_move, GAME)
def richest_move(game: Game, action: int, work: Work) -> tuple[int, Counts]:
    return action, capture_of(game, action, family.table_now(game))


@implements(family.write_mask, GAME)
def write_mask(game: Game, actions: int, mask: Array) -> None:
    write_bits(actions, mask, KINDS)


@implements(family.write_observation, GAME)
def write_observation(game: Game, seat: int, out: Any, row: int) -> None:
    table = family.table_now(game)
    write_counts(counts_of(game.hands[unsigned(seat)]), out.hand[row])
    write_counts(table, out.table[row])
    write_counts(counts_of(game.seen), out.seen[row])
    if table:
        out.top[row, unsigned(top_rank(table))] = 1
    write_sides_and_seats(game, seat, out, row)
