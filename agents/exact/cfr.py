"""Counterfactual regret minimization, as DCFR+ (Xu et al., arXiv 2404.13891).

The seats update in turn, regrets are discounted and never negative, and later iterations count for
more in the average. On other packs than the named games', this needed fewer iterations than CFR+,
DCFR and their predictive forms, and these exponents the fewest.
"""

import numpy as np

from tablanette_env.jit.arrays import Array

from ..io.long_job import LongJob
from .compiled import passes
from .compiled.layout import SEATS
from .tree import GameTree

_DISCOUNT_EXPONENT = 1.5
_AVERAGE_EXPONENT = 3
_ITERATIONS = 300  # for an exploitability well under 0.001
_ITERATIONS_AT_ONCE = 10
_TREMBLE = 1e-12  # so that it also learns to answer the moves that an equilibrium never makes
_OFF_PATH = 1e-6  # the reach below which the average knows less than the current strategy


class RegretMinimizer:
    """`iterations`, `regrets`, `current` and `average_plan` are all of its state."""

    def __init__(self, tree: GameTree) -> None:
        self.tree = tree
        self.iterations = 0
        self.regrets = np.zeros(tree.sequence_count)
        self.current = tree.uniform_strategy()
        self.average_plan = tree.plan_of(self.current)

    def iterate(self, iterations: int) -> None:
        tree = self.tree
        plan = tree.plan_of(self.current, _TREMBLE)
        values = np.empty(tree.sequence_count)
        for _ in range(iterations):
            discount = 1 - 1 / (self.iterations**_DISCOUNT_EXPONENT + 1)
            for seat in range(SEATS):
                tree.value_last_moves(seat, plan, values)
                for states in tree.backwards(seat):
                    passes.match_regrets(*states, values, self.current, self.regrets, discount)
                for depth in tree.depths_of(seat):
                    first, end = tree.states_at(depth)
                    passes.extend_plan(tree.states, first, end, self.current, _TREMBLE, plan)
            self.iterations += 1
            passes.move_towards(self.average_plan, plan, _share_of_latest(self.iterations))

    def strategy(self) -> Array:
        """The average, which nears an equilibrium. It plays well in states that it avoids, too."""
        return self.tree.strategy_of(self.average_plan + _OFF_PATH * self.current)


def equilibrium(tree: GameTree, progress: bool) -> Array:
    """A strategy that is close to one."""
    solver = RegretMinimizer(tree)
    with LongJob(f"Solving {tree.rules}", "iterations", _ITERATIONS, progress) as job:
        while solver.iterations < _ITERATIONS:
            solver.iterate(_ITERATIONS_AT_ONCE)
            job.advance(_ITERATIONS_AT_ONCE)
    return solver.strategy()


def _share_of_latest(iteration: int) -> float:
    """Iteration t then has a weight in proportion to about t to the `_AVERAGE_EXPONENT`."""
    return (_AVERAGE_EXPONENT + 1) / (iteration + _AVERAGE_EXPONENT)
