"""The records that the champion's kernels work on."""

from typing import Any, TypeAlias

import numpy as np

from tablanette_env.engine.api import GAME, KINDS, LARGEST_HAND, MAX_SEATS, MAX_SIDES, Game
from tablanette_env.jit.arrays import Array, per_thread
from tablanette_env.jit.compiler import compiled

from ...search.compiled.moves import MOVE, room_for

Position: TypeAlias = Any  # one POSITION record
Scratch: TypeAlias = Any  # one SCRATCH record

CAPTURES_RATED = 12  # of each card, and its richest
MOST_MOVES = room_for(CAPTURES_RATED)
BELIEF_SIZE = 2 * KINDS
UNITS = (1.0, 4.0)  # the points that the networks count as 1, in Tablić and in Tablanette
TERMS = 4  # of a style
NETS = 2  # that can sit at one table: the learner, and a frozen opponent

# A belief has two numbers for each kind: the log-weight of a first copy, and of each further one.
POSITION = np.dtype(
    [
        ("game", GAME),
        ("beliefs", np.float32, (NETS, MAX_SEATS, BELIEF_SIZE)),
        ("points", np.float64, (MAX_SIDES,)),  # the latest forecast of the deal's scores
    ],
    align=True,
)

SCRATCH = np.dtype(
    [
        # Who plays
        ("nets", np.int64),  # how many are at the table
        ("net_of", np.int64, (MAX_SEATS,)),
        ("temperature", np.float64, (MAX_SEATS,)),  # in units
        ("believes", np.int64, (NETS,)),  # 0 leaves a net's beliefs uniform
        # Scratch
        ("moves", MOVE, (MOST_MOVES,)),
        ("appeals", np.float64, (MOST_MOVES, TERMS)),  # of those moves, by a style's terms
        ("holds", np.float64, (MAX_SEATS, KINDS)),  # the chance of a kind, by seat after the mover
        ("spares", np.float64, (MAX_SEATS, KINDS)),  # the expected copies beyond the first
        ("terms", np.float64, (KINDS, 5)),
        ("products", np.float64, (KINDS + 1, LARGEST_HAND + 1)),
        ("rest", np.float64, (LARGEST_HAND + 1,)),
    ],
    align=True,
)


@compiled
def unit(game: Game) -> float:
    return UNITS[1] if game.is_tablanette else UNITS[0]


@compiled
def is_open(game: Game) -> bool:
    """Whether each seat knows every card, as two do in the last batch."""
    return game.players == 2 and game.stock_size == 0


_thread_scratch = per_thread(lambda: np.zeros(1, SCRATCH))


def one_net_mind(believes: bool) -> Array:
    """This thread's (1,) SCRATCH, with one net in every seat, each playing its best move."""
    mind = _thread_scratch()
    mind["nets"], mind["net_of"], mind["temperature"], mind["believes"] = 1, 0, 0.0, believes
    return mind
