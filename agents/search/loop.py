"""The search loop: determinized Monte Carlo evaluation, with successive elimination.

Each round draws some determinizations, values every remaining candidate in each of them, and drops
the candidates that are clearly behind. A player chooses the four parts.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from tablanette_env.jit.arrays import Array

from .action_stats import ActionStats

_MOST_MIXED = 3  # moves. Obscuro (arXiv 2506.01242) did worse when it mixed freely.
_MIXING_TEMPERATURE = 0.05  # in the unit of a game's Q-values

Samples = TypeVar("Samples")  # determinizations, in the form that the evaluator takes


class Candidates(NamedTuple):
    """The moves to choose among, and what is thought of them before any rollout."""

    moves: Array  # MOVE records, the best first. A value is in points, up to a constant
    prior_samples: float = 0  # the determinizations that those values count as


class Returns(NamedTuple):
    values: Array  # (determinizations, moves), for the side to move
    per_point: float = 1.0  # what a point of margin is worth in them, which scales the prior


# Draws this many determinizations: guesses at all that the seat to move cannot see.
Sampler: TypeAlias = Callable[[int], Samples]
# Values each of these MOVE records in each of these determinizations.
Evaluator: TypeAlias = Callable[[Samples, Array], Returns]


class Budget(ABC):
    """How long one move's search goes on, and how sure it must be to drop a candidate."""

    standard_errors: float  # behind the leader, at which a candidate is dropped
    min_samples = 64  # before any is dropped

    @abstractmethod
    def next_round(self, drawn: int, moves: int) -> int:
        """How many more determinizations to draw for this many moves. 0 ends the search."""


def search(
    candidates: Candidates, sampler: Sampler[Samples], evaluator: Evaluator[Samples], budget: Budget
) -> Any:
    """The best MOVE record. With one candidate or no budget, it is the first."""
    moves, stats = _run(candidates, sampler, evaluator, budget)
    return moves[stats.leader if stats else 0]


def estimates(
    candidates: Candidates, sampler: Sampler[Samples], evaluator: Evaluator[Samples], budget: Budget
) -> Array:
    """The MOVE records that `search` chooses among at its end, each with its value."""
    moves, stats = _run(candidates, sampler, evaluator, budget)
    moves = moves.copy()
    if stats:
        moves["value"] = stats.means
    return moves


def draw_among_the_best(kept: Array, unit: float, rng: np.random.Generator) -> Any:
    """One of the MOVE records that `estimates` gave, by a narrow softmax of their values.

    A player that always makes the best of near equals gives its hand away.
    """
    best = kept[np.argsort(-kept["value"], kind="stable")[:_MOST_MIXED]]
    noise = _MIXING_TEMPERATURE * unit * rng.gumbel(size=len(best))
    return best[(best["value"] + noise).argmax()]


def _run(
    candidates: Candidates, sampler: Sampler[Samples], evaluator: Evaluator[Samples], budget: Budget
) -> tuple[Array, ActionStats | None]:
    moves = candidates.moves
    stats = None
    while len(moves) > 1 and (size := budget.next_round(stats.count if stats else 0, len(moves))):
        returns = evaluator(sampler(size), moves)
        if stats is None:
            prior = candidates.prior_samples * (moves["value"] * returns.per_point)
            stats = ActionStats(prior, budget.standard_errors)
        stats.add(returns.values)
        if stats.count >= budget.min_samples:
            moves = moves[stats.eliminate()]
    return moves, stats
