"""The records that the champion's kernels work on: positions with beliefs, and scratch."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tablanette_env.engine.api import (
    GAME,
    HAND_CHANCES,
    KINDS,
    LARGEST_HAND,
    MAX_SEATS,
    MAX_SIDES,
    MOVE,
    Game,
    room_for,
)
from tablanette_env.jit.arrays import Array, per_thread
from tablanette_env.jit.compiler import compiled

Position: TypeAlias = Any  # one POSITION record
Scratch: TypeAlias = Any  # one SCRATCH record

CAPTURES_LISTED = 12  # of each card, and its richest
MAX_MOVES = room_for(CAPTURES_LISTED, LARGEST_HAND)
BELIEF_SIZE = 2 * KINDS
VALUE_SCALES = (1.0, 4.0)  # points in one scaled point of the networks: Tablić, Tablanette
TYPES, TERMS = 10, 4  # opponent types, and the terms in the logits of each

# A belief has two numbers for each kind: the log-weight of a first copy, and of each further one.
POSITION = np.dtype(
    [
        ("game", GAME),
        ("beliefs", np.float32, (MAX_SEATS, BELIEF_SIZE)),
        ("points", np.float64, (MAX_SIDES,)),  # the latest prediction of the deal's scores
    ],
    align=True,
)

SCRATCH = np.dtype(
    [
        # Who plays
        ("temperature", np.float64, (MAX_SEATS,)),  # in scaled points
        ("believes", np.int64),  # 0 leaves the beliefs uniform
        ("type_prior", np.float64, (TYPES,)),
        ("type_weights", np.float64, (TYPES, TERMS)),
        ("moves_encoded", np.int64),  # for the Q-network: a running count
        # Scratch
        ("moves", MOVE, (MAX_MOVES,)),
        ("logit_terms", np.float64, (MAX_MOVES, TERMS)),  # of those moves
        *HAND_CHANCES,
    ],
    align=True,
)


class Net(NamedTuple):
    layers: Array  # LAYER records
    weights: Array
    units: Array  # the activations, of one thread
    reads_playouts: bool  # if not, a move's inputs end before the playout's columns


class Context(NamedTuple):
    """What a kernel needs to play moves on one thread."""

    net: Net
    opponent_model: Net  # the same, unless the model has one
    scratch: Array  # (1,) SCRATCH
    work: Array  # the engine's workspace


@compiled
def value_scale(game: Game) -> float:
    return VALUE_SCALES[1] if game.is_tablanette else VALUE_SCALES[0]


_thread_scratch = per_thread(lambda: np.zeros(1, SCRATCH))


def scratch_for_play(believes: bool) -> Array:
    """This thread's (1,) SCRATCH, with every seat playing its best move."""
    scratch = _thread_scratch()
    scratch["temperature"] = 0.0
    scratch["believes"] = believes
    return scratch
