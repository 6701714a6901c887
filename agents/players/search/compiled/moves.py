"""Lists whole moves, by kind, for a search to try."""

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import CAPTURE, LARGEST_HAND, TRAIL, Game, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled

# `value` is a Q-value, a heuristic value or a logit, as whoever lists the moves needs
MOVE = np.dtype([("kind", np.int64), ("taken", np.int64), ("value", np.float64)])


def room_for(per_card: int) -> int:
    """The length of a MOVE array that `list_moves` cannot overfill."""
    return LARGEST_HAND * (per_card + 2)


@compiled
def list_moves(game: Game, per_card: int, moves: Array, work: Work) -> tuple[int, bool]:
    """Fill `moves`, and return their number and whether they are all the legal ones.

    A card with more than `per_card` captures gets that many of them, and its richest.
    """
    actions = engine.legal_actions(game)
    table = engine.counts_of(game.table)
    hand = game.hands[game.to_move]
    listed, is_whole = 0, True
    while hand:
        kind = engine.first_kind(hand)
        hand &= ~engine.every(kind)
        if (actions >> (CAPTURE + kind)) & 1:
            room = work.captures[: per_card + 1]
            found = engine.list_captures(game, kind, table, room, work.slots, work)
            if found > per_card:
                is_whole = False
                richest = engine.richest_capture(game, kind, table, work)
                room[per_card] = richest
                for index in range(per_card):
                    found -= room[index] == richest
            for index in range(found):
                moves[listed].kind, moves[listed].taken = kind, room[index]
                listed += 1
        if (actions >> (TRAIL + kind)) & 1:
            moves[listed].kind, moves[listed].taken = kind, 0
            listed += 1
    return listed, is_whole
