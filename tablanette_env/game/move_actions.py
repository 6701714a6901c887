"""Finds the actions that make a move: the reverse of stepping."""

import numpy as np

from ..engine.cardsets import PACK_SIZE
from ..engine.replaying import act_out
from ..errors import IllegalMoveError
from ..jit.arrays import Array
from .cards import NUMBER, to_set
from .descriptions import kernels_of
from .moves import Move
from .record import play_move
from .rules import copy_of


def actions_for(games: Array, move: Move) -> list[int]:
    """From where a (1,) record stands in its turn. Each is the highest that leads to the move."""
    play_move(copy_of(games), 0, move, auto_batch=False)
    kernels = kernels_of(games)
    actions = np.empty(PACK_SIZE + 2, np.int8)
    found = kernels.direct[act_out](
        copy_of(games), NUMBER[move.card], to_set(move.captured), actions, kernels.workspace()
    )
    if not found:
        raise IllegalMoveError(
            f'The actions already taken in this turn rule out "{move}". Start a new Turn.'
        )
    return actions[:found].tolist()
