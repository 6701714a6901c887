"""`search`, a determinized Monte Carlo search, and `ismcts`: how each spends its budget."""

import math
from abc import ABC, abstractmethod
from time import perf_counter
from typing import Any

import numpy as np

from tablanette_env import Move, TablanetteError, View
from tablanette_env.batch.agent import SeededAgent
from tablanette_env.engine.api import MAX_SIDES, MOVE, room_for
from tablanette_env.errors import positive_number, true_or_false, whole_number
from tablanette_env.game.deal import read_turn
from tablanette_env.game.descriptions import describe, workspace_of

from .budgets import ROUND, SampleBudget
from .compiled import tree
from .endgame import affordable, move_of
from .loop import Candidates, search
from .rollouts import EvidenceSampler, rollout_evaluator, scored_moves

MAX_WORK = 1_000_000  # determinizations or iterations for one move
_STANDARD_ERRORS = 3.0
_CANDIDATES = 12


class Searcher(SeededAgent, ABC):
    """A player with a budget for each move: an amount of work, or else milliseconds."""

    name: str

    def __init__(self, unit: str, work: Any, default: int, ms: Any) -> None:
        if work is not None and ms is not None:
            raise TablanetteError(f"Give {self.name} a budget in {unit} or in ms, not both.")
        self.options: dict[str, Any] = {}
        if ms is None:
            self._work = whole_number(unit, default if work is None else work, 1, MAX_WORK)
            self._seconds = math.inf
            self.options[unit] = self._work
        else:
            self.options["ms"] = positive_number("ms", ms)
            self._work = MAX_WORK
            self._seconds = self.options["ms"] / 1000
        super().__init__()

    def choose(self, view: View) -> Move:
        deadline = perf_counter() + self._seconds
        budget = self._budget(read_turn(view), deadline)
        rng = np.random.default_rng(self._key())
        best = self._decide(view, rng, budget)
        return move_of(view, best["kind"], best["taken"])

    @abstractmethod
    def _decide(self, view: View, rng: np.random.Generator, budget: SampleBudget) -> Any:
        """A record with the `kind` to play, and the `Counts` that are `taken`."""

    def _budget(self, view: View, deadline: float) -> SampleBudget:
        if math.isfinite(deadline):
            size = affordable(ROUND, view.state)
            return SampleBudget(self._work, size, _STANDARD_ERRORS, deadline=deadline)
        return SampleBudget(affordable(self._work, view.state), ROUND, _STANDARD_ERRORS)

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

    def _decide(self, view: View, rng: np.random.Generator, budget: SampleBudget) -> Any:
        moves = scored_moves(view)
        candidates = Candidates(moves[np.argsort(-moves["value"], kind="stable")[:_CANDIDATES]])
        sampler = EvidenceSampler(view, lambda _: _key(rng), self.options["inference"])
        return search(candidates, sampler, rollout_evaluator(view), budget)


class Ismcts(Searcher):
    """Information-set MCTS over uniform determinizations. It plays the most visited move."""

    name = "ismcts"

    def __init__(
        self, iterations: int | None = None, ms: float | None = None, exploration: float = 1.0
    ) -> None:
        super().__init__("iterations", iterations, 1000, ms)
        self.options["exploration"] = positive_number("exploration", exploration)

    def _decide(self, view: View, rng: np.random.Generator, budget: SampleBudget) -> Any:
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
        sampler = EvidenceSampler(view, lambda _: _key(rng), inference=False)
        drawn = 0
        while size := budget.next_round(drawn, 1):
            samples = sampler(size)
            drawn += size
            if used + len(samples) > len(nodes):
                nodes = np.concatenate([nodes, np.zeros_like(nodes)])
            used = tree.grow_tree(samples, nodes, used, exploration, weights, _key(rng), *scratch)
        children = nodes[1:used][nodes["parent"][1:used] == tree.ROOT]
        return children[np.lexsort((children["total"], children["visits"]))[-1]]


def _key(rng: np.random.Generator) -> int:
    return int(rng.bit_generator.random_raw()) >> 2
