"""Estimates every move's Q-value in a view: the margin with which the deal is expected to end.

A player needs only the best move, and eliminates the others early. This gives them all the same
determinizations. Its random key is fixed, so one view always gets the same values.
"""

from typing import NamedTuple

import numpy as np

from tablanette_env import Move, View
from tablanette_env.cards import to_set
from tablanette_env.deal import read_turn
from tablanette_env.engine.api import GAME, PACK_SIZE, counts_of
from tablanette_env.jit.arrays import Array

from .champion.match_value import margins
from .champion.model import ChampionModel
from .champion.search_root import SearchRoot
from .search.compiled.determinizations import determinize
from .search.compiled.moves import MOVE
from .search.endgame import affordable, is_endgame, move_of, solve
from .search.players import WEIGHTS, evidence_of, rollout_values, scored_moves

DETERMINIZATIONS = 512
_MAX_ROLLOUTS = 4096  # determinizations times moves


class ActionValues(NamedTuple):
    method: str  # "solver", whose values are exact, "champion" or "search"
    values: dict[Move, float]  # the best first


def action_values(
    view: View,
    model: ChampionModel | None,
    also: Move | None = None,
    samples: int = DETERMINIZATIONS,
    key: int = 0,
) -> ActionValues:
    """With no `model`, `search` evaluates. `also` stands in for the move of the same effect."""
    games = read_turn(view)._games
    records = scored_moves(games, WEIGHTS[view.rules.game])
    by_effect = {(k, t): move_of(view, k, t) for k, t in records[["kind", "taken"]].tolist()}
    if also is not None:
        by_effect[also.card.kind, counts_of(to_set(also.captured))] = also
    moves, records = list(by_effect.values()), np.array([(*e, 0) for e in by_effect], MOVE)
    samples = affordable(min(samples, _MAX_ROLLOUTS // len(moves)), games)

    method, values = "solver", _solved(view, moves) if is_endgame(view) else None
    if values is None and model is not None:
        root = SearchRoot(model, view, believes=True, stochastic=False, key=key)
        points = root.evaluate_moves(root.sampler.draw(samples, key), records, key + 1)
        method, values = "champion", margins(points, view.side).mean(axis=0).tolist()
    elif values is None:
        method, values = "search", _rolled_out(view, records, samples, key).mean(axis=0).tolist()
    ranked = sorted(zip(moves, values, strict=True), key=lambda pair: -pair[1])
    return ActionValues(method, dict(ranked))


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


def _rolled_out(view: View, moves: Array, number: int, key: int) -> Array:
    games, weights, samples = view._games, WEIGHTS[view.rules.game], np.empty(number, GAME)
    determinize(games, evidence_of(games, weights), key, samples, np.empty(PACK_SIZE, np.uint8))
    return rollout_values(samples, moves, weights)
