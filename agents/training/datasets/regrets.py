"""Exact regrets in the last batch of a two-player deal, as soft labels for a teacher's solver.

The solver's own move is a poor label: it is the first of what are often several equals, so it does
not tell a harmless choice from a costly one.
"""

import numpy as np

from tablanette_env import Games, Rules
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.features import list_actions

from ...search.compiled.solver import UNSOLVED
from ...search.endgame import solve_record
from .trajectories import Trajectories

UNKNOWN = 255  # as a regret
_LARGEST_TABLE = 8  # cards; the ways to order a capture's actions grow fast with them


def with_regrets(played: Trajectories, rules: Rules) -> Trajectories:
    """A regret is the points that an action loses, by its place among the legal ones."""
    places = describe(rules).max_legal_actions
    regrets = np.full((*played.kept.shape, places), UNKNOWN, np.uint8)
    deals, steps = played.kept.nonzero()

    def look(games: Games, rows: slice) -> None:
        stock = games.state_with_hidden_cards["stock_size"]
        table = games.state_with_hidden_cards["table"]
        is_due = (stock == 0) & (np.bitwise_count(table) <= _LARGEST_TABLE)
        if len(where := np.flatnonzero(is_due)):
            values = action_values(games, where)
            lost = np.nan_to_num(values.max(axis=1, keepdims=True) - values, nan=UNKNOWN)
            regrets[deals[rows][where], steps[rows][where]] = lost.clip(max=UNKNOWN)

    played.replay(rules, look)
    return played._replace(regrets=regrets)


def action_values(games: Games, where: Array) -> Array:
    """(m, max_legal_actions): the mover's final margin after each legal action, and then -inf.

    NaN is for a position that the solver gives up on.
    """
    game = describe(games.rules)
    starts, actions = list_actions(game, games.state_with_hidden_cards, where)
    after = games.fork(owners := where.repeat(np.diff(starts)))
    moved = after.step(actions)
    leads = after.scores[:, 0] - after.scores[:, 1]
    values = np.where(games.to_move[owners] == 0, leads, -leads).astype(np.float64)
    for index in np.flatnonzero(moved & ~after.deal_over).tolist():
        reply = solve_record(after.state_with_hidden_cards[index : index + 1])[0]
        values[index] = np.nan if reply == UNSOLVED else -reply
    if not moved.all():
        values[~moved] = action_values(after, np.flatnonzero(~moved)).max(axis=1)
    by_place = np.full((len(where), game.max_legal_actions), -np.inf)
    by_place[np.arange(game.max_legal_actions) < np.diff(starts)[:, None]] = values
    return by_place
