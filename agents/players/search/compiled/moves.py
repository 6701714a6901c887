"""Lists whole moves, by kind, for a search to try."""

import numpy as np

from tablanette_env.engine import family
from tablanette_env.engine.seats import Game
from tablanette_env.engine.state import MAX_HAND
from tablanette_env.engine.workspace import Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import lowest_bit
from tablanette_env.jit.compiler import compiled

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
    capturing, listed, is_whole = family.capturing_kinds(game, table), 0, True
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
                moves[listed].kind, moves[listed].taken = kind, room[index]
                listed += 1
        if not (game.must_capture and (capturing >> kind) & 1):
            moves[listed].kind, moves[listed].taken = kind, 0
            listed += 1
    return listed, is_whole
