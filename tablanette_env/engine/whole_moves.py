"""Lists whole moves, by kind, for a search to try."""

import numpy as np

from ..jit.arrays import Array
from ..jit.bits import lowest_bit
from ..jit.compiler import compiled
from . import family
from .seats import Game
from .state import MAX_HAND
from .workspace import Work

# `value` is a Q-value, a heuristic value or a logit, as whoever lists the moves needs
MOVE = np.dtype([("kind", np.int64), ("taken", np.int64), ("value", np.float64)])


def room_for(per_card: int, hand: int = MAX_HAND) -> int:
    """The length of a MOVE array that `list_moves` cannot overfill."""
    return hand * (per_card + 2)


@compiled
def list_moves(game: Game, per_card: int, moves: Array, work: Work) -> tuple[int, bool]:
    """Fill `moves`, and return their number and whether they are all the legal ones.

    A card with more than `per_card` captures gets that many of them, and its richest.
    """
    table = family.table_now(game)
    kinds = family.kind_bits(game, family.counts_of(game, game.hands[game.to_move]))
    capturing = family.capturing_kinds(game, table)
    listed = 0
    is_whole = True
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        if (capturing >> kind) & 1:
            room = work.captures[: per_card + 1]
            found = family.list_captures(game, kind, table, room, work.slots, work)
            if found > per_card:
                is_whole = False
                richest = family.richest_capture(game, kind, table, work)
                room[per_card] = richest
                for index in range(per_card):
                    found -= room[index] == richest
            for index in range(found):
                moves[listed].kind = kind
                moves[listed].taken = room[index]
                listed += 1
        if not (game.must_capture and (capturing >> kind) & 1):
            moves[listed].kind = kind
            moves[listed].taken = 0
            listed += 1
    return listed, is_whole
