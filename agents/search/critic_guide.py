"""The search of a model that has a belief network and a critic.

The belief samples the hidden cards, the Q-network plays the rollouts, and the critic ends them.
"""

import math
from typing import Any

import numpy as np

from tablanette_env import Games, Move, View
from tablanette_env.engine.api import CAPTURE, MAX_SEATS, MOVE, NO_KIND, TRAIL, workspace
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import Threads

from ..nn.compiled.batches import make_policy_moves
from ..nn.compiled.positions import BELIEF_SIZE, MAX_MOVES, POSITION, Context, scratch_for_play
from .budgets import ROUND, Limits
from .compiled.network_batches import list_q_values, predict_points
from .distribution import Distribution, owners_of
from .endgame import affordable, move_of
from .guide import MAX_DEFICIT, Guide, Keys
from .loop import Budget, Candidates, Returns
from .match_value import deal_scores, final_payoffs, is_near_the_end, margins, match_values
from .search_root import SearchRoot, expected_copies

_CANDIDATES = 6
_PRIOR_SAMPLES = 48
_MAX_SAMPLES = 4096  # under a budget in work


class CriticGuide(Guide):
    def make_moves(
        self, games: Array, where: Array, rng: Array, auto_batch: bool, threads: Threads
    ) -> None:
        model = self.model

        def of_thread() -> tuple[Any, ...]:
            scratch = scratch_for_play(self.believes and model.believes)
            scratch["temperature"] = model.header.network.temperature * self.samples_moves
            beliefs = np.empty((MAX_SEATS, BELIEF_SIZE), np.float32)
            return model.packed.net, scratch, beliefs, workspace()

        arguments = games, where, rng, auto_batch
        threads.run(make_policy_moves, arguments, len(where), of_thread, least=16)

    def move_values(self, view: View) -> dict[Move, float]:
        moves = self._valued_moves(view).tolist()
        return {move_of(view, kind, taken): value for kind, taken, value in moves}

    def distribution(self, games: Games, sampling: bool, beam: float) -> Distribution:
        starts, moves = self.listed_moves(games)
        owners = owners_of(starts)
        behind = moves["value"] - np.maximum.reduceat(moves["value"], starts[:-1])[owners]
        if sampling:
            weights = np.exp(behind / self.model.header.network.temperature)
        else:
            weights = np.zeros(len(moves))
            best = np.flatnonzero(behind == 0)
            weights[best[best.searchsorted(starts[:-1])]] = 1
        moves["value"] = weights / np.bincount(owners, weights)[owners]
        return Distribution(owners[weights > 0], moves[weights > 0])

    def action_values(self, games: Games) -> tuple[Array, Array, Array]:
        """Those of whole moves, but within a capture those of the lookahead's rows."""
        is_capturing = games.state_with_hidden_cards["playing"] != NO_KIND
        parts = []
        for picked, value in (is_capturing, super().action_values), (~is_capturing, self._by_move):
            if picked.any():
                owners, actions, values = value(games.fork(picked))
                parts.append((games.indices[picked][owners], actions, values))
        owners, actions, values = map(np.concatenate, zip(*parts, strict=True))
        return owners, actions, values

    def _by_move(self, games: Games) -> tuple[Array, Array, Array]:
        starts, moves = self.listed_moves(games)
        actions = np.where(moves["taken"], CAPTURE, TRAIL) + moves["kind"]
        return owners_of(starts), actions, self.behind_the_best(starts, moves["value"])

    def listed_moves(self, games: Games) -> tuple[Array, Array]:
        """Each game's first entry, and MOVE records with Q-values in the network's unit."""
        starts = np.empty(len(games) + 1, np.int64)
        moves = np.empty(len(games) * MAX_MOVES, MOVE)
        beliefs = np.empty((MAX_SEATS, BELIEF_SIZE), np.float32)
        list_q_values(self._context(), games.state_with_hidden_cards, beliefs, starts, moves)
        return starts, moves[: starts[-1]]

    def predicted_scores(self, games: Games) -> Array:
        points = np.empty((len(games), games.rules.sides))
        position = np.empty(1, POSITION)
        predict_points(self._context(), games.state_with_hidden_cards, position, points)
        return points

    def _context(self) -> Context:
        scratch = scratch_for_play(self.believes and self.model.believes)
        return Context(*self.model.nets, scratch, workspace())

    def _valued_moves(self, view: View) -> Array:
        moves = SearchRoot(self.model, view, self.believes).moves
        moves["value"] = describe(view.rules).q_unit * (moves["value"] - moves["value"].max())
        return moves[np.argsort(-moves["value"], kind="stable")]

    def best_move(self, view: View, limits: Limits, keys: Keys) -> Move:
        keys()  # unused, but which keys the search gets is part of how a yardstick plays
        root = SearchRoot(self.model, view, self.believes)

        def sample(number: int) -> Array:
            return root.sampler.draw(number, keys())

        def evaluate(samples: Array, moves: Array) -> Returns:
            points = root.evaluate_moves(samples, moves, keys())
            return self._returns(view, points, root.plan.unplayed)

        budget = WorkBudget(root, view, limits, self.model.header.search.valued_per_work)
        best = self._search(shortlist(view, root), sample, evaluate, budget, keys)
        return move_of(view, best["kind"], best["taken"])

    def _returns(self, view: View, points: Array, unplayed: float) -> Returns:
        margin = margins(points, view.side)
        if not self._plays_for_match(view):
            return Returns(margin)
        values = match_values(view, points, unplayed, deal_scores(self.model.header, view.rules))
        return Returns(values, _slope(margin, values))

    def warm_up(self, view: View) -> None:
        root = SearchRoot(self.model, view, self.believes)
        root.evaluate_moves(root.sampler.draw(1, 0), root.moves, 0)

    def expected_copies(self, view: View) -> Array:
        return expected_copies(self.model, view, self.believes)

    def final_payoffs(self, view: View) -> Array | None:
        if not self._plays_for_match(view):
            return None
        return final_payoffs(view, deal_scores(self.model.header, view.rules))

    def _plays_for_match(self, view: View) -> bool:
        return self.for_match and is_near_the_end(view, deal_scores(self.model.header, view.rules))


class WorkBudget(Budget):
    """A unit of work is a move of a rollout, or one that the sampler replays."""

    standard_errors = 2.2

    def __init__(
        self, root: SearchRoot, view: View, limits: Limits, valued_per_work: int | None
    ) -> None:
        self._root = root
        self._limits = limits
        self._most_valued = limits.work * (valued_per_work or math.inf)
        if limits.is_timed:
            self._round_size = affordable(ROUND // 4, view.state)
            self._work = math.inf
            self._max_samples = math.inf
        else:
            self._round_size = affordable(ROUND, view.state)
            self._work = affordable(int(limits.work), view.state)
            self._max_samples = _MAX_SAMPLES

    def next_round(self, drawn: int, moves: int) -> int:
        root = self._root
        if drawn >= self._max_samples or (drawn and root.moves_encoded > self._most_valued):
            return 0
        left = self._work - root.sampler.moves_evaluated
        if left <= 0 or not self._limits.has_time():
            return 0
        rollouts = moves * root.plan.horizon
        size = math.ceil(min(self._round_size, left / (rollouts + root.sampler.max_cost)))
        self._work -= size * rollouts
        return size


def shortlist(view: View, root: SearchRoot) -> Candidates:
    """The moves that are worth a search, by their Q-values."""
    moves = root.moves[np.argsort(-root.moves["value"], kind="stable")[:_CANDIDATES]]
    moves = moves[moves["value"] > moves["value"][0] - MAX_DEFICIT]
    moves["value"] *= describe(view.rules).q_unit
    return Candidates(moves, _PRIOR_SAMPLES)


def _slope(margin: Array, value: Array) -> float:
    """What a point of margin is worth here, by least squares."""
    off = margin - margin.mean()
    return max(0.0, float((off * value).sum() / max((off * off).sum(), 1e-9)))
