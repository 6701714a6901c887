"""Puts a value on every move of a view: the margin with which the deal is expected to end.

A player needs only the best move, and stops looking at the others. This gives them all the same
worlds. It has no luck of its own, so one view always gets the same values.
"""

from typing import NamedTuple

import numpy as np

from tablanette_env import Move, View
from tablanette_env.cards import to_set
from tablanette_env.deal import read_turn
from tablanette_env.engine.api import GAME, PACK_SIZE, counts_of, workspace
from tablanette_env.jit.arrays import Array

from .champion.match_value import margins
from .champion.model import ChampionModel
from .champion.search_root import SearchRoot
from .search.compiled import sampling
from .search.compiled.determinizations import CLUE, MAX_CLUES, draw_worlds, read_clues
from .search.compiled.moves import MOVE, room_for
from .search.endgame import affordable, is_endgame, move_of, solve
from .search.players import WEIGHTS

CAPTURES_LISTED = 32  # of each card, and its richest
WORLDS = 512
_MOST_LINES = 4096  # worlds times moves


class Appraisal(NamedTuple):
    judge: str  # "solver", whose values are exact, "champion" or "search"
    values: dict[Move, float]  # the best first


def appraise(
    view: View,
    model: ChampionModel | None,
    also: Move | None = None,
    worlds: int = WORLDS,
    key: int = 0,
) -> Appraisal:
    """With no `model`, `search` is the judge. `also` stands in for the move of the same effect."""
    games, weights = read_turn(view)._games, WEIGHTS[view.rules.game]
    records = np.empty(room_for(CAPTURES_LISTED), MOVE)
    records = records[: sampling.rate_moves(games, CAPTURES_LISTED, weights, records, workspace())]
    by_effect = {(k, t): move_of(view, k, t) for k, t in records[["kind", "taken"]].tolist()}
    if also is not None:
        by_effect[also.card.kind, counts_of(to_set(also.captured))] = also
    moves, records = list(by_effect.values()), np.array([(*e, 0) for e in by_effect], MOVE)
    worlds = affordable(min(worlds, _MOST_LINES // len(moves)), games)

    judge, values = "solver", _solved(view, moves) if is_endgame(view) else None
    if values is None and model is not None:
        thought = SearchRoot(model, view, believes=True, sample=False, key=key)
        points = thought.try_moves(thought.guesses.draw(worlds, key), records, key + 1)
        judge, values = "champion", margins(points, view.side).mean(axis=0).tolist()
    elif values is None:
        judge, values = "search", _played_out(view, records, worlds, key).mean(axis=0).tolist()
    ranked = sorted(zip(moves, values, strict=True), key=lambda pair: -pair[1])
    return Appraisal(judge, dict(ranked))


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


def _played_out(view: View, moves: Array, number: int, key: int) -> Array:
    games, weights, work = view._games, WEIGHTS[view.rules.game], workspace()
    clues, worlds = np.empty(MAX_CLUES, CLUE), np.empty(number, GAME)
    clues = clues[: read_clues(games, weights, clues, work)]
    draw_worlds(games, clues, key, worlds, np.empty(PACK_SIZE, dtype=np.uint8))
    values = np.empty((number, len(moves)))
    sampling.try_moves(worlds, moves, weights, values, np.empty(1, GAME), work)
    return values
