"""Estimates every move's Q-value in a view: the margin with which the deal is expected to end.

A player needs only the best move, and eliminates the others early. This gives them all the same
determinizations. Its random key is fixed, so one view always gets the same values.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from tablanette_env import Move, View
from tablanette_env.engine.api import MOVE
from tablanette_env.game.deal import read_turn
from tablanette_env.jit.arrays import Array

from ..nn.model import Model
from .endgame import affordable, effect_of, is_endgame, move_of, solve
from .match_value import margins
from .policy_search import PolicySearch
from .rollouts import EvidenceSampler, rollout_evaluator, scored_moves
from .search_root import SearchRoot

DETERMINIZATIONS = 512
_MAX_ROLLOUTS = 4096  # determinizations times moves


# A model that has a critic, any agent's search, or None for the rollouts of `search`
Valuer: TypeAlias = Model | PolicySearch | None


class ActionValues(NamedTuple):
    method: str  # "solver", whose values are exact, "champion", "policy" or "search"
    values: dict[Move, float]  # the best first


def action_values(
    view: View,
    valuer: Valuer,
    also: Move | None = None,
    samples: int = DETERMINIZATIONS,
    key: int = 0,
) -> ActionValues:
    """`also` stands in for the move of the same effect."""
    moves = candidate_moves(view, also)
    samples = min(samples, _MAX_ROLLOUTS // len(moves))
    method, values = sampled_values(view, valuer, moves, samples, key)
    ranked = sorted(zip(moves, values.mean(axis=0).tolist(), strict=True), key=lambda p: -p[1])
    return ActionValues(method, dict(ranked))


def candidate_moves(view: View, also: Move | None = None) -> list[Move]:
    """Those that `search` lists: on a crowded table, only some of each card's captures."""
    records = scored_moves(read_turn(view))
    by_effect = {(k, t): move_of(view, k, t) for k, t in records[["kind", "taken"]].tolist()}
    if also is not None:
        by_effect[effect_of(view, also)] = also
    return list(by_effect.values())


def sampled_values(
    view: View, valuer: Valuer, moves: list[Move], samples: int, key: int
) -> tuple[str, Array]:
    """The method, and (determinizations, moves) margins. The solver's are exact, and one row."""
    if is_endgame(view) and (exact := _solved(view, moves)) is not None:
        return "solver", np.array([exact])
    records = np.array([(*effect_of(view, move), 0) for move in moves], MOVE)
    samples = affordable(samples, view.state)
    if valuer is None:
        games = EvidenceSampler(view, lambda _: key)(samples)
        return "search", rollout_evaluator(view)(games, records).values
    if isinstance(valuer, PolicySearch):
        return "policy", valuer.value_moves(view, records, samples, key)
    root = SearchRoot(valuer, view, believes=True)
    points = root.evaluate_moves(root.sampler.draw(samples, key), records, key + 1)
    return "champion", margins(points, view.side)


def _solved(view: View, moves: list[Move]) -> list[float] | None:
    values = []
    for move in moves:
        deal = view.sample_deal(0)  # nothing is hidden
        deal.play(move)
        if deal.to_move is None:
            values.append(float(margins(np.array(deal.scores), view.side)))
        elif (solution := solve(deal.view(deal.to_move))) is not None:
            values.append(float(-solution.margin))
        else:
            return None
    return values
