"""Observations and action masks as NumPy arrays, and the names of the actions."""

from typing import TypeAlias

import numpy as np

from .engine import kernels
from .engine.actions import ACTIONS
from .engine.cardsets import KIND_NAMES
from .engine.layout import FIELDS, OBSERVATION, PREVIEW, PREVIEWS_SHAPE
from .engine.state import Array
from .engine.workspace import workspace
from .errors import TablanetteError, shown

Observation: TypeAlias = dict[str, Array]

ACTION_NAMES = (
    *(f"{verb} {kind}" for verb in ("trail", "capture with", "take") for kind in KIND_NAMES),
    "done",
)
_KEYS = tuple(field.name for field in FIELDS)


def observe(games: Array, where: Array, seats: Array, previews: bool) -> tuple[Observation, Array]:
    """Fresh arrays with a row for each entry of `where`: observations, and (m, ACTIONS) masks."""
    records = np.zeros(len(where), OBSERVATION)
    masks = np.zeros((len(where), ACTIONS), dtype=np.bool_)
    kernels.observe(games, where, seats, records, masks)
    observations = {key: records[key] for key in _KEYS}
    if previews:
        rows = np.zeros((len(where), ACTIONS), PREVIEW)
        kernels.preview(games, where, seats, rows, workspace())
        observations["previews"] = rows.view(np.uint8).reshape(len(where), *PREVIEWS_SHAPE)
    return observations, masks


def row_of(observations: Observation, row: int) -> Observation:
    return {key: values[row] for key, values in observations.items()}


def read_actions(actions: object, number: int) -> Array:
    """(number,) int64. Whether they are legal is for the engine to say."""
    array = np.asarray(actions)
    if array.shape != (number,) or (array.dtype.kind not in "iu" and number):
        raise TablanetteError(
            f"Expected {number} whole-number action{'s' * (number != 1)}, one for each game, "
            f"not an array of shape {array.shape} and dtype {array.dtype}."
        )
    return array.astype(np.int64, order="C")


def read_action(action: object) -> Array:
    """(1,) int64, from a number or an array of one."""
    array = np.asarray(action)
    if array.size != 1 or array.dtype.kind not in "iu":
        raise TablanetteError(
            f"An action is one whole number from 0 to {ACTIONS - 1}, not {shown(action)}."
        )
    return array.astype(np.int64).reshape(1)


def why_illegal(games: Array, index: int, action: int) -> str:
    where = np.array([index], dtype=np.int64)
    mask = observe(games, where, np.maximum(games["to_move"][where], 0), previews=False)[1][0]
    name = f" ({ACTION_NAMES[action]})" if 0 <= action < ACTIONS else ""
    legal = ", ".join(f"{legal} ({ACTION_NAMES[legal]})" for legal in np.flatnonzero(mask))
    advice = f"The mask allows {legal}." if legal else "Nobody is to move."
    return f"Action {action}{name} is illegal. {advice}"
