"""Observations and action masks as NumPy arrays."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..engine import kernels
from ..engine.episodes import ALL_LEGAL
from ..engine.layout import batch_of_observations
from ..errors import TablanetteError, shown, true_or_false
from ..game.descriptions import GameDescription, family_of
from ..jit.arrays import Array
from ..jit.sharing import SHARE
from ..jit.threads import ONE_THREAD, Threads

Observation: TypeAlias = dict[str, Array]
# From games' records and `where` to the log-weights of the hands that `lookahead` expects
Belief: TypeAlias = Callable[[Array, Array], Array]


class ObservationOptions(NamedTuple):
    """What an observation has beside the cards."""

    previews: bool = True
    lookahead: bool = False
    history: bool = False
    belief: Belief | None = None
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
    masks: Array  # (rows, actions) bool
    previews: Array  # (rows, actions or 0) records

    @classmethod
    def empty(cls, game: GameDescription, rows: int, previews: bool) -> "ObservationBuffer":
        actions = len(game.actions)
        return cls(
            np.empty((rows, game.observation_type.itemsize), np.uint8),
            np.empty((rows, actions), np.bool_),
            np.empty((rows, actions * previews), game.preview_type),
        )

    def observations(self, game: GameDescription) -> Observation:
        """C-contiguous views, by key."""
        keys, layout = _keys_and_layout(game, len(self.fields))
        fields = np.ndarray((), layout, self.fields)
        observations = {key: fields[key] for key in keys}
        if self.previews.shape[1]:
            observations["previews"] = self.preview_bytes()
        return observations

    def preview_bytes(self) -> Array:
        """(rows, actions or 0, bytes) uint8."""
        return self.previews.view(np.uint8).reshape(*self.previews.shape, self.previews.itemsize)


@functools.lru_cache(maxsize=1024)
def _keys_and_layout(game: GameDescription, rows: int) -> tuple[list[str], np.dtype]:
    return [field.name for field in game.fields], batch_of_observations(game.fields, rows)


def observe_games(
    game: GameDescription,
    games: Array,
    where: Array,
    seats: Array,
    previews: bool,
    threads: Threads = ONE_THREAD,
) -> ObservationBuffer:
    """Fresh arrays, with a row for each entry of `where`."""
    buffer = ObservationBuffer.empty(game, len(where), previews)
    workspace = game.kernels.workspace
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
        family_of(games).kernels.workspace,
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


def read_action(action: object, actions: int) -> Array:
    """(1,) int64, from a number or an array of one."""
    array = np.asarray(action)
    if array.size != 1 or array.dtype.kind not in "iu":
        raise TablanetteError(
            f"An action is one whole number from 0 to {actions - 1}, not {shown(action)}."
        )
    return array.astype(np.int64).reshape(1)


def why_illegal(games: Array, index: int, action: int) -> str:
    names = family_of(games).actions
    mask = kernels.turn_of(games[index : index + 1])[1]
    name = f" ({names[action]})" if 0 <= action < len(names) else ""
    legal = ", ".join(f"{n} ({each})" for n, each in enumerate(names) if mask >> n & 1)
    advice = f"The mask allows {legal}." if legal else "Nobody is to move."
    return f"Action {action}{name} is illegal. {advice}"
