"""Observations as the networks take them: a row for each game, an entry for each legal action."""

import functools
from typing import NamedTuple, Protocol

import numpy as np

from ..errors import TablanetteError
from ..game.descriptions import GameDescription, describe
from ..game.rules import Rules
from ..jit.arrays import Array
from ..jit.threads import Threads
from .arrays import Observation, ObservationOptions
from .features import history_of, list_actions, look_ahead


class Games(Protocol):
    """What is read of a batch, such as `tablanette_env.Games`."""

    threads: Threads

    @property
    def rules(self) -> Rules: ...

    @property
    def state_with_hidden_cards(self) -> Array: ...


class SparseObservation(NamedTuple):
    """From `Games.observe_sparse`. It has an *entry* for each legal action, about four a game.

    What was not asked for has no columns.

    Attributes:
        inputs: (games, size) float32: the fields that every observation has, in their order.
        starts: (games + 1,) int64: each game's first entry, and then the number of entries.
        actions: (entries,) int64, in order within a game.
        previews: (entries, size) uint8.
        hidden: (games, size) float32: the other hands, which only a trainer's critic is given.
        lookahead: (entries, size) float32: the features of each action's move.
        position: (games, size) float32: the rest of the lookahead, which a game's actions share.
        history: (games, moves, size) uint8.
    """

    inputs: Array
    starts: Array
    actions: Array
    previews: Array
    hidden: Array
    lookahead: Array
    position: Array
    history: Array


def observe(
    games: Games, where: Array, options: ObservationOptions, game: GameDescription | None = None
) -> SparseObservation:
    """What the seats to move see, in games where somebody is to move.

    A network that learned under other house rules gives its own `game`, of the same family.
    """
    game = game or describe(games.rules)
    size = len(where)
    records = games.state_with_hidden_cards
    starts, actions = list_actions(game, records, where)
    inputs = np.zeros((size, game.input_size), np.float32)
    rows = np.zeros((len(actions), game.preview_size * options.previews), np.uint8)
    outputs = (
        np.frombuffer(inputs, _fields(game)),
        np.frombuffer(rows, game.preview_type),
    )
    arguments = records, where, starts, actions, *outputs
    games.threads.run(game.kernels.observe_sparse, arguments, size, game.kernels.workspace)
    seen = _bare(game, inputs, starts, actions, rows)
    if options.lookahead:
        ahead = look_ahead(game, records, where, starts, actions, options, games.threads)
        seen = seen._replace(lookahead=ahead[0], position=ahead[1])
    if options.history:
        seen = seen._replace(history=history_of(game, records, where, records["to_move"][where]))
    return seen


def _bare(
    game: GameDescription, inputs: Array, starts: Array, actions: Array, previews: Array
) -> SparseObservation:
    by_game, by_entry = (np.empty((len(each), 0), np.float32) for each in (inputs, actions))
    history = np.empty((len(inputs), game.history_shape[0], 0), np.uint8)
    return SparseObservation(inputs, starts, actions, previews, by_game, by_entry, by_game, history)


@functools.cache
def _fields(game: GameDescription) -> np.dtype:
    """A row of inputs, with the names by which the kernel writes them."""
    return np.dtype([(field.name, np.float32, (1, field.length)) for field in game.fields])


def with_hidden_cards(seen: SparseObservation, games: Games, where: Array) -> SparseObservation:
    game = describe(games.rules)
    hands = np.zeros((len(where), game.hidden_size), np.float32)
    by_seat = hands.reshape(len(where), game.hidden_size // len(game.kinds), len(game.kinds))
    game.kernels.reveal_hidden_hands(games.state_with_hidden_cards, where, by_seat)
    return seen._replace(hidden=hands)


def from_dense(
    game: GameDescription, observations: Observation, masks: Array, options: ObservationOptions
) -> SparseObservation:
    """From the environment's form. Shapes are checked here, as kernels check none."""
    size = len(masks)
    by_action = (len(masks), len(game.actions))
    shapes: dict[str, tuple[int, ...]] = {f.name: (size, f.length) for f in game.fields}
    for key, shape in (
        ("previews", (*by_action, game.preview_size)),
        ("lookahead", (*by_action, sum(game.lookahead_sizes))),
        ("history", (size, *game.history_shape)),
    ):
        if getattr(options, key):
            if key not in observations:
                raise TablanetteError(f"This network needs observations with {key}=True.")
            shapes[key] = shape
    is_whole = all(np.shape(observations.get(key, ())) == shape for key, shape in shapes.items())
    if (
        not is_whole
        or masks.shape != by_action
        or masks.sum(1).max(initial=0) > game.max_legal_actions
    ):
        raise TablanetteError("These are not observations and masks of this environment.")

    owners, actions = np.nonzero(masks)
    inputs = np.concatenate([observations[f.name] for f in game.fields], axis=1, dtype=np.float32)
    rows = (
        observations["previews"][owners, actions]
        if options.previews
        else np.empty((len(actions), 0))
    )
    seen = _bare(
        game,
        np.ascontiguousarray(inputs),
        np.concatenate([[0], np.bincount(owners, minlength=size).cumsum()]),
        np.ascontiguousarray(actions),
        rows.astype(np.uint8, order="C"),
    )
    if options.lookahead:
        ahead = observations["lookahead"]
        own = game.lookahead_sizes[0]
        position = ahead[np.arange(size), masks.argmax(axis=1), own:]
        seen = seen._replace(lookahead=ahead[owners, actions, :own], position=position)
    if options.history:
        seen = seen._replace(history=observations["history"].astype(np.uint8))
    return seen


def join(parts: list[SparseObservation]) -> SparseObservation:
    firsts = np.cumsum([0, *(len(part.actions) for part in parts)])
    starts = [part.starts[:-1] + first for part, first in zip(parts, firsts, strict=False)]
    joined = SparseObservation(*map(np.concatenate, zip(*parts, strict=True)))
    return joined._replace(starts=np.concatenate([*starts, firsts[-1:]]))
