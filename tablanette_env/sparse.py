"""Observations as the networks take them: a row for each game, an entry for each legal action."""

import functools
from typing import NamedTuple

import numpy as np

from .descriptions import GameDescription, describe
from .errors import TablanetteError
from .games import Games
from .jit.arrays import Array
from .observations import Observation


class SparseObservation(NamedTuple):
    """About four actions are legal at a time, so this is far smaller than the environment's."""

    inputs: Array  # (games, input_size) float32: every field but the previews
    starts: Array  # (games + 1,) int64: each game's first entry, and then the number of entries
    actions: Array  # (entries,) int64, in order within a game
    previews: Array  # (entries, preview_size) uint8, with no columns if previews are off
    hidden: Array  # (games, hidden_size) float32 for an all-seeing critic, or else with no columns


def observe(games: Games, where: Array, previews: bool) -> SparseObservation:
    """What the seats to move see, in games where somebody is to move."""
    game, size, records = describe(games.rules.game), len(where), games._games
    starts, actions = (
        np.empty(size + 1, np.int64),
        np.empty(size * game.max_legal_actions, np.int64),
    )
    game.kernels.list_actions(records, where, starts, actions)
    actions = actions[: starts[-1]].copy()
    inputs = np.zeros((size, game.input_size), np.float32)
    rows = np.zeros((len(actions), game.preview_size * previews), np.uint8)
    fields, preview = _records(game)
    arguments = (
        records,
        where,
        starts,
        actions,
        np.frombuffer(inputs, fields),
        np.frombuffer(rows, preview),
    )
    games._threads.run(game.kernels.observe_sparse, arguments, size, game.kernels.workspace)
    return SparseObservation(inputs, starts, actions, rows, np.empty((size, 0), np.float32))


@functools.cache
def _records(game: GameDescription) -> tuple[np.dtype, np.dtype]:
    """A row of inputs and a preview, with the names by which the kernel writes them."""
    inputs = [(field.name, np.float32, (field.length,)) for field in game.fields]
    preview = [
        (c.name, np.uint8, (c.length,) if c.length > 1 else ()) for c in game.preview_columns
    ]
    return np.dtype(inputs), np.dtype(preview)


def with_hidden_cards(seen: SparseObservation, games: Games, where: Array) -> SparseObservation:
    game = describe(games.rules.game)
    hands = np.zeros((len(where), game.hidden_size), np.float32)
    by_seat = hands.reshape(len(where), -1, len(game.kinds))
    game.kernels.reveal_hidden_hands(games._games, where, by_seat)
    return seen._replace(hidden=hands)


def from_dense(
    game: GameDescription, observations: Observation, masks: Array, previews: bool
) -> SparseObservation:
    """From the environment's form. Shapes are checked here, as kernels check none."""
    inputs = np.concatenate([observations[f.name] for f in game.fields], axis=1, dtype=np.float32)
    (owners, actions), size = np.nonzero(masks), len(masks)
    counts = np.bincount(owners, minlength=size)
    rows = observations["previews"][owners, actions] if previews else np.empty((len(actions), 0))
    expected = (size, game.input_size), (size, len(game.actions)), (game.preview_size * previews,)
    is_too_many = counts.max(initial=0) > game.max_legal_actions
    if (inputs.shape, masks.shape, rows.shape[1:]) != expected or is_too_many:
        raise TablanetteError("These are not observations and masks of this environment.")
    return SparseObservation(
        np.ascontiguousarray(inputs),
        np.concatenate([[0], counts.cumsum()]),
        np.ascontiguousarray(actions),
        rows.astype(np.uint8, order="C"),
        np.empty((size, 0), np.float32),
    )


def join(parts: list[SparseObservation]) -> SparseObservation:
    inputs, _, actions, previews, hidden = zip(*parts, strict=True)
    firsts = np.cumsum([0, *map(len, actions)])
    starts = [part.starts[:-1] + first for part, first in zip(parts, firsts, strict=False)]
    columns = inputs, [*starts, firsts[-1:]], actions, previews, hidden
    return SparseObservation(*map(np.concatenate, columns))
