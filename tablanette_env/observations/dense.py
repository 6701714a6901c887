"""Observations as the environments give them, under any options: a dict, or one flat array."""

import math
from typing import Any, TypeAlias

import numpy as np

from ..game.descriptions import GameDescription
from ..jit.arrays import Array
from ..jit.threads import ONE_THREAD, Threads
from .arrays import ObservationBuffer, ObservationOptions, observe_games
from .features import history_of, list_actions, look_ahead
from .flat import Lookahead, flat_size, flatten

Observed: TypeAlias = Any  # an `Observation`, or with `flat` one float32 array


def observe_dense(
    game: GameDescription,
    records: Array,
    where: Array,
    seats: Array,
    options: ObservationOptions,
    threads: Threads = ONE_THREAD,
) -> tuple[Observed, Array]:
    """Fresh observations and masks, with a row for each entry of `where`."""
    buffer = observe_games(game, records, where, seats, options.previews, threads)
    if options.is_plain:
        return buffer.observations(game), buffer.masks
    return extend(buffer, game, records, where, seats, options, threads), buffer.masks


def extend(
    buffer: ObservationBuffer,
    game: GameDescription,
    records: Array,
    where: Array,
    seats: Array,
    options: ObservationOptions,
    threads: Threads,
) -> Observed:
    """From the engine's observations of these games to those that the options ask for."""
    ahead = None
    history = history_of(game, records, where, seats) if options.history else None
    if options.lookahead:
        movers = np.flatnonzero(records["to_move"][where] == seats)
        starts, actions = list_actions(game, records, where[movers])
        parts = look_ahead(game, records, where[movers], starts, actions, options, threads)
        ahead = Lookahead(
            movers, np.repeat(np.arange(len(movers)), np.diff(starts)), actions, *parts
        )
    if options.flat:
        return flatten(game, buffer, history, ahead)
    observations = buffer.observations(game)
    if history is not None:
        observations["history"] = history
    if ahead is not None:
        dense = np.zeros((len(where), *lookahead_shape(game)), np.float32)
        dense[ahead.games[ahead.owners], ahead.actions] = np.concatenate(
            [ahead.moves, ahead.positions[ahead.owners]], axis=1
        )
        observations["lookahead"] = dense
    return observations


def lookahead_shape(game: GameDescription) -> tuple[int, int]:
    return len(game.actions), sum(game.lookahead_sizes)


def added_bytes(game: GameDescription, options: ObservationOptions, as_floats: bool = False) -> int:
    """What `lookahead`, `history` and `flat` add to one game's observation."""
    history = options.history * math.prod(game.history_shape)
    if options.flat:
        return history + 4 * flat_size(game, options)
    return history * (4 if as_floats else 1) + options.lookahead * 4 * math.prod(
        lookahead_shape(game)
    )
