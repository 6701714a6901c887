"""`search`, a determinized Monte Carlo search, and `ismcts`: how each spends its budget."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np

from tablanette_env import Move, TablanetteError, View
from tablanette_env.batch.agent import SeededAgent
from tablanette_env.engine.api import MAX_SIDES, MOVE, PACK_SIZE, RolloutWeights, room_for
from tablanette_env.errors import positive_number, true_or_false, whole_number
from tablanette_env.game.deal import read_turn
from tablanette_env.game.descriptions import describe, workspace_of
from tablanette_env.jit.arrays import Array

from .action_stats import ActionStats
from .compiled import rollouts, tree
from .compiled.determinizations import EVIDENCE, MAX_EVIDENCE, collect_evidence, determinize
from .endgame import affordable, move_of

MAX_WORK = 1_000_000  # determinizations or iterations for one move
_ROUND = 32  # determinizations between checks of the clock and rounds of elimination
_STANDARD_ERRORS = 3.0  # behind the leader, at which a move is dropped
_CAPTURES, _CANDIDATES = 32, 12  # listed for each card; rolled out in all
_NO_EVIDENCE = np.zeros(0, EVIDENCE)


def scored_moves(games: Array, weights: RolloutWeights) -> Array:
    moves = np.empty(room_for(_CAPTURES), MOVE)
    return moves[: rollouts.score_moves(games, _CAPTURES, weights, moves, workspace_of(games))]


def evidence_of(games: Array, weights: RolloutWeights) -> Array:
    evidence = np.empty(MAX_EVIDENCE, EVIDENCE)
    return evidence[: collect_evidence(games, weights, evidence, workspace_of(games))]


def rollout_values(samples: Array, moves: Array, weights: RolloutWeights) -> Array:
    values = np.empty((len(samples), len(moves)))
    spare = np.empty(1, samples.dtype)
    rollouts.evaluate_moves(samples, moves, weights, values, spare, workspace_of(samples))
    return values


class Searcher(SeededAgent, ABC):
    """A player with a budget for each move: an amount of work, or else milliseconds."""

    name: str

    def __init__(self, unit: str, work: Any, default: int, ms: Any) -> None:
        if work is not None and ms is not None:
            raise TablanetteError(f"Give {self.name} a budget in {unit} or in ms, not both.")
        self.options: dict[str, Any] = {}
        if ms is None:
            self._work = whole_number(unit, default if work is None else work, 1, MAX_WORK)
            self._seconds, self.options[unit] = math.inf, self._work
        else:
            self.options["ms"] = positive_number("ms", ms)
            self._work, self._seconds = MAX_WORK, self.options["ms"] / 1000
        super().__init__()

    def choose(self, view: View) -> Move:
        deadline = perf_counter() + self._seconds
        read_turn(view)
        self._rng[0, 0] += 1
        rng = np.random.default_rng(self._rng[0, 0])
        return move_of(view, *self._decide(view, rng, deadline))

    @abstractmethod
    def _decide(self, view: View, rng: np.random.Generator, deadline: float) -> tuple[int, int]:
        """The kind to play, and the `Counts` to take."""

    def _rounds(
        self, games: Array, evidence: Array, rng: np.random.Generator, deadline: float
    ) -> Iterator[Array]:
        """Determinizations, a few at a time, until the budget is spent."""
        is_timed = math.isfinite(deadline)
        left = self._work if is_timed else affordable(self._work, games)
        size = affordable(_ROUND, games) if is_timed else _ROUND
        samples = np.empty(size, games.dtype)
        cards = np.empty(PACK_SIZE, dtype=np.uint8)
        while left > 0:
            determinize(games, evidence, _key(rng), samples[:left], cards)
            yield samples[:left]
            left = left - size if perf_counter() < deadline else 0

    def __repr__(self) -> str:
        return f"<{self.name}{''.join(f',{key}={value}' for key, value in self.options.items())}>"


class Search(Searcher):
    """Rolls out every promising move in shared determinizations, with successive elimination."""

    name = "search"

    def __init__(
        self, worlds: int | None = None, ms: float | None = None, inference: bool = True
    ) -> None:
        super().__init__("worlds", worlds, 256, ms)
        self.options["inference"] = true_or_false("inference", inference)

    def _decide(self, view: View, rng: np.random.Generator, deadline: float) -> tuple[int, int]:
        games = view.state
        weights = describe(view.rules).search.weights
        moves = scored_moves(games, weights)
        moves = moves[np.argsort(-moves["value"], kind="stable")[:_CANDIDATES]]
        evidence = evidence_of(games, weights) if self.options["inference"] else _NO_EVIDENCE
        stats = ActionStats(np.zeros(len(moves)), _STANDARD_ERRORS)
        for samples in self._rounds(games, evidence, rng, deadline) if len(moves) > 1 else ():
            stats.add(rollout_values(samples, moves, weights))
            if stats.count >= 2 * _ROUND:
                moves = moves[stats.eliminate()]
                if len(moves) == 1:
                    break
        return moves[stats.leader]["kind"], moves[stats.leader]["taken"]


class Ismcts(Searcher):
    """Information-set MCTS over uniform determinizations. It plays the most visited move."""

    name = "ismcts"

    def __init__(
        self, iterations: int | None = None, ms: float | None = None, exploration: float = 1.0
    ) -> None:
        super().__init__("iterations", iterations, 1000, ms)
        self.options["exploration"] = positive_number("exploration", exploration)

    def _decide(self, view: View, rng: np.random.Generator, deadline: float) -> tuple[int, int]:
        games = view.state
        weights = describe(view.rules).search.weights
        exploration = self.options["exploration"] * describe(view.rules).search.exploration_unit
        scratch = (
            np.empty(room_for(tree.CAPTURES_IN_TREE), MOVE),
            np.empty(MAX_SIDES),
            workspace_of(games),
        )
        nodes = np.zeros(2048, tree.NODE)
        used = 1
        for samples in self._rounds(games, _NO_EVIDENCE, rng, deadline):
            if used + len(samples) > len(nodes):
                nodes = np.concatenate([nodes, np.zeros_like(nodes)])
            used = tree.grow_tree(samples, nodes, used, exploration, weights, _key(rng), *scratch)
        children = nodes[1:used][nodes["parent"][1:used] == tree.ROOT]
        best = children[np.lexsort((children["total"], children["visits"]))[-1]]
        return best["kind"], best["taken"]


def _key(rng: np.random.Generator) -> int:
    return int(rng.bit_generator.random_raw()) >> 2
