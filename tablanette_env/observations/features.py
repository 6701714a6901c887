"""Computes what an observation has only on request: the lookahead and the history."""

import numpy as np

from ..engine.layout import row_type
from ..engine.seats import MAX_SEATS, NOBODY
from ..game.descriptions import GameDescription
from ..jit.arrays import Array
from ..jit.threads import Threads
from .arrays import ObservationOptions

# Of any lookahead feature. Most are below 4, and only a sweep of the whole pack nears the top.
LOOKAHEAD_BOUNDS = -1.0, 255.0


def list_actions(game: GameDescription, records: Array, where: Array) -> tuple[Array, Array]:
    """A `SparseObservation`'s starts and actions."""
    starts = np.empty(len(where) + 1, np.int64)
    actions = np.empty(len(where) * game.max_legal_actions, np.int64)
    game.kernels.list_actions(records, where, starts, actions)
    return starts, actions[: starts[-1]].copy()


def look_ahead(
    game: GameDescription,
    records: Array,
    where: Array,
    starts: Array,
    actions: Array,
    options: ObservationOptions,
    threads: Threads,
) -> tuple[Array, Array]:
    """A `SparseObservation`'s lookahead and position, in games where somebody is to move."""
    rows = np.zeros((len(actions), game.lookahead_sizes[0]), np.float32)
    position = np.zeros((len(where), game.lookahead_sizes[1]), np.float32)
    if options.belief is None:
        beliefs = np.zeros((len(where), MAX_SEATS, 2 * len(game.kinds)), np.float32)
    else:
        beliefs = options.belief(records, where)
    arguments = records, where, starts, actions, beliefs, position, rows
    threads.run(game.kernels.observe_lookahead, arguments, len(where), game.kernels.workspace)
    return rows, position


def history_of(game: GameDescription, records: Array, where: Array, seats: Array) -> Array:
    """(m, *history_shape) uint8."""
    history = np.zeros((len(where), *game.history_shape), np.uint8)
    # The kernel gives the first move to the leader, but a position may begin within a round.
    to_move = records["to_move"][where]
    leader = records["dealer"][where] + 1
    first = np.where(to_move == NOBODY, leader, to_move) - records["moves_made"][where]
    rows = history.view(row_type(game.history_columns))[..., 0]
    game.kernels.observe_history(records, where, seats + leader - first, rows)
    return history
