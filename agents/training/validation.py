"""Measures a run's model as it trains."""

from tablanette_env import Agent
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.jit.arrays import Array

from ..arena.evaluation import evaluate
from ..arena.exact import plan_of
from ..arena.objectives import MARGIN, matches_for
from ..arena.results import Result
from ..exact.best_response import exploitability, margins
from ..exact.tree import tree_of
from ..players.groups import players_in
from ..stats.intervals import Interval
from .algorithm import BaseAlgorithm
from .runs.progress_file import EXPLOITABILITY, VALIDATION, WINS, estimate_cells, other_margins

Margin = tuple[float, Interval | None]


class Validation:
    """By margins or wins over the config's opponents, on validation decks."""

    def __init__(self, algorithm: BaseAlgorithm, opponents: list[Agent]) -> None:
        self._config = algorithm.config
        self._opponents = opponents
        self.every = self._config.validation.every  # steps

    def measure(self, agent: Agent) -> dict[str, float]:
        """Cells of the run's log."""
        objective = self._config.objective
        first, *others = self._opponents
        chooser = self._play(agent, first, matches_for(objective, self._config.validation.deals))
        results = [chooser, *(self._play(agent, opponent) for opponent in others)]
        cells = _cells([result.by(MARGIN) for result in results])
        return (
            cells if objective == MARGIN else cells | estimate_cells(WINS, *chooser.by(objective))
        )

    def _play(self, agent: Agent, opponent: Agent, matches: int = 0) -> Result:
        config = self._config
        return evaluate(
            agent,
            opponent,
            rules=config.full_rules,
            deals=config.validation.deals,
            matches=matches,
            seed=config.seed,
            decks="validation",
        ).results[0]


class ExactValidation(Validation):
    """By exploitability. Margins are exact too, but over an opponent that is slow to ask."""

    def __init__(self, algorithm: BaseAlgorithm, opponents: list[Agent]) -> None:
        super().__init__(algorithm, opponents)
        self._tree = tree_of(self._config.full_rules)
        self._plans = [self._plan_of(opponent) for opponent in opponents]
        self.every *= -(-algorithm.steps_between_validations(self._tree) // self.every)

    def measure(self, agent: Agent) -> dict[str, float]:
        plan = plan_of(self._tree, agent)
        found = [
            self._play(agent, opponent).by(MARGIN) if other is None else self._margin(plan, other)
            for opponent, other in zip(self._opponents, self._plans, strict=True)
        ]
        return _cells(found) | {EXPLOITABILITY: exploitability(self._tree, plan)}

    def _plan_of(self, opponent: Agent) -> Array | None:
        is_quick = all(map(acts_on_batches, players_in(opponent)))
        return plan_of(self._tree, opponent) if is_quick else None

    def _margin(self, plan: Array, other: Array) -> Margin:
        leading, dealing = margins(self._tree, plan, other)
        margin = (leading + dealing) / 2
        return margin, (margin, margin)


def validation_of(algorithm: BaseAlgorithm, opponents: list[Agent]) -> Validation:
    is_exact = algorithm.config.objective == EXPLOITABILITY
    return (ExactValidation if is_exact else Validation)(algorithm, opponents)


def _cells(found: list[Margin]) -> dict[str, float]:
    first, *others = found
    columns = other_margins(len(others))
    named = {column: margin for column, (margin, _) in zip(columns, others, strict=True)}
    return estimate_cells(VALIDATION, *first) | named
