"""Scratch memory for kernels, which cannot allocate. Nothing in it affects a result."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from ..jit.arrays import Array, aligned_zeros, per_thread
from ..jit.sharing import SHARE
from .cardsets import PACK_SIZE
from .layout import Column, Field, batch_of_observations, observation_type, row_type

Work: TypeAlias = Any  # one workspace record
CAPTURES_WEIGHED = 1024  # the most captures of one card that a bot compares
_MOST_ACTIONS = 16  # that are legal at once

# One of a share of games. `actions` is a bit set, and its moves in "moves" end at `listed`.
_TURN = np.dtype(
    [("game", np.uint64), *((name, np.int64) for name in ("seat", "bot", "actions", "listed"))]
)
_PREVIEWED = np.dtype([("row", np.int64), ("kind", np.int64), ("taken", np.int64)])
# A step of a capture being built, and a bit set of the actions that are still to be tried there
_STEP = np.dtype([(name, np.int64) for name in ("playing", "taking", "open_sums", "untried")])


def workspace_for(
    record: np.dtype,
    actions: int,
    fields: tuple[Field, ...],
    preview_columns: tuple[Column, ...],
    own: list[Any],
) -> Callable[[], Array]:
    """A function that gives each thread its (1,) workspace. `own` begins with a "memo"."""
    parts = [
        *own,
        ("captures", np.int64, (CAPTURES_WEIGHED + 1,)),
        ("slots", np.int64, (4 * CAPTURES_WEIGHED,)),  # a hash set, all zero between uses
        ("moves", _PREVIEWED, (SHARE * _MOST_ACTIONS,)),
        ("turns", _TURN, (SHARE,)),
        ("observations", batch_of_observations(fields, SHARE)),
        ("path", _STEP, (PACK_SIZE + 2,)),
        ("deck", np.uint8, (PACK_SIZE,)),
        # Shared kernels read the family's types and sizes off these, as they are compiled.
        ("one_game", record, (1,)),
        ("one_preview", row_type(preview_columns), (1,)),
        ("one_observation", np.uint8, (observation_type(fields).itemsize,)),
        ("one_mask", np.uint8, (actions,)),
    ]
    dtype = np.dtype(parts, align=True)
    return per_thread(lambda: aligned_zeros(1, dtype))
