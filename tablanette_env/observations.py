"""Observations and action masks as NumPy arrays."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .engine.episodes import ALL_LEGAL
from .engine.tablic import kernels
from .engine.tablic.layout import (
    ACTION_NAMES,
    ACTIONS,
    FIELDS,
    OBSERVATION,
    PREVIEW,
    batch_of_observations,
)
from .engine.tablic.workspace import workspace
from .errors import TablanetteError, shown, true_or_false
from .jit.arrays import Array
from .jit.sharing import SHARE
from .jit.threads import ONE_THREAD, Threads

Observation: TypeAlias = dict[str, Array]

_KEYS = tuple(field.name for field in FIELDS)


class ObservationOptions(NamedTuple):
    """What an observation has beside the cards."""

    previews: bool = True
    lookahead: bool = False
    history: bool = False
    # From games' records and `where` to the log-weights of the hands that `lookahead` expects
    belief: Callable[[Array, Array], Array] | None = None
    flat: bool = False  # one array in place of the dict

    @property
    def is_plain(self) -> bool:
        """Whether the engine's buffer is the whole observation."""
        return not (self.lookahead or self.history or self.flat)


def read_options(previews: bool, lookahead: bool, history: bool, flat: bool) -> ObservationOptions:
    return ObservationOptions(
        true_or_false("previews", previews),
        true_or_false("lookahead", lookahead),
        true_or_false("history", history),
        flat=true_or_false("flat", flat),
    )


class ObservationBuffer(NamedTuple):
    """What the engine writes a batch of observations into."""

    fields: Array  # (rows, bytes) uint8, laid out field by field, so that each is contiguous
    masks: Array  # (rows, ACTIONS) bool
    previews: Array  # (rows, ACTIONS or 0) PREVIEW

    @classmethod
    def empty(cls, rows: int, previews: bool) -> "ObservationBuffer":
        return cls(
            np.empty((rows, OBSERVATION.itemsize), np.uint8),
            np.empty((rows, ACTIONS), np.bool_),
            np.empty((rows, ACTIONS * previews), PREVIEW),
        )

    def observations(self) -> Observation:
        """C-contiguous views, by key."""
        rows = len(self.fields)
        fields = np.ndarray((), batch_of_observations(rows), self.fields)
        observations = {key: fields[key] for key in _KEYS}
        if self.previews.shape[1]:
            observations["previews"] = self.preview_bytes()
        return observations

    def preview_bytes(self) -> Array:
        """(rows, ACTIONS or 0, bytes) uint8."""
        return self.previews.view(np.uint8).reshape(*self.previews.shape, PREVIEW.itemsize)


NO_BUFFER = ObservationBuffer.empty(0, previews=False)


def observe_games(
    games: Array, where: Array, seats: Array, previews: bool, threads: Threads = ONE_THREAD
) -> ObservationBuffer:
    """Fresh arrays, with a row for each entry of `where`."""
    buffer = ObservationBuffer.empty(len(where), previews)
    arguments = games, where, seats, *buffer
    threads.run(kernels.observe, arguments, len(where), workspace, SHARE, least_games(previews))
    return buffer


def least_games(previews: bool) -> int:
    """With fewer games for each thread, waking one costs more than it saves."""
    return 64 if previews else 256


def take_actions(
    games: Array, where: Array, actions: Array, auto_batch: bool, threads: Threads = ONE_THREAD
) -> Array | int:
    """(m,) bool, True where a move was made. Or an illegal action's row, with nothing changed."""
    if (row := kernels.first_illegal(games, where, actions)) != ALL_LEGAL:
        return row
    made = np.empty(len(where), dtype=np.bool_)
    threads.run(
        kernels.apply_actions,
        (games, where, actions, auto_batch, made),
        len(where),
        workspace,
        64,
        1024,
    )
    return made


def as_floats(observations: Observation) -> Observation:
    return {key: values.astype(np.float32, copy=False) for key, values in observations.items()}


def row_of(observations: Observation | Array, row: int) -> Any:
    if isinstance(observations, np.ndarray):
        return observations[row]
    return {key: values[row] for key, values in observations.items()}


def rows_of(observations: Observation | Array, rows: Array) -> list[Any]:
    """Copies of some games' observations."""
    if isinstance(observations, np.ndarray):
        return list(observations[rows])
    picked = (values[rows] for values in observations.values())
    return [dict(zip(observations, row, strict=True)) for row in zip(*picked, strict=True)]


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
    mask = observe_games(games, where, np.maximum(games["to_move"][where], 0), False).masks[0]
    name = f" ({ACTION_NAMES[action]})" if 0 <= action < ACTIONS else ""
    legal = ", ".join(f"{legal} ({ACTION_NAMES[legal]})" for legal in np.flatnonzero(mask))
    advice = f"The mask allows {legal}." if legal else "Nobody is to move."
    return f"Action {action}{name} is illegal. {advice}"
