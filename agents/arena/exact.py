"""Exact margins and exploitability in a short game, from every deal and not from a sample."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import tablanette_env
from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.batch.bots import BOT_NAMES
from tablanette_env.jit.arrays import Array
from tablanette_env.system.printing import printable

from ..exact.best_response import margins, response_margins
from ..exact.plans import ask_for_plan
from ..exact.size import require_solvable
from ..exact.tree import GameTree, tree_of
from ..io.results import StoredResult, optional
from ..io.text import aligned
from ..players.groups import Mix, players_in
from ..players.loading import AgentLike, check_rules
from ..players.tabular import TabularAgent
from ..search.distribution import knows_probabilities
from ..stats.intervals import Interval
from .entrants import check_line_up, choose_rules, describe_agent, load_entrant, name_entrants
from .evaluation import read_opponents
from .faults import reporting_faults
from .objectives import MARGIN, MATCH_WINS, UNITS, as_stored_objective
from .results import labels_of, seat_names

BEST_RESPONSE = "best response"


@dataclasses.dataclass(frozen=True)
class ExactResult:
    """One pairing's expected margin a deal."""

    agent: str
    opponent: str
    margin: float
    margin_ci: Interval  # the margin twice, for code that also reads a sampled `Result`
    by_seat: list[float]  # when the agent leads, and when it deals. Their mean is `margin`

    @classmethod
    def of(cls, agent: str, opponent: str, by_seat: list[float]) -> ExactResult:
        margin = sum(by_seat) / len(by_seat)
        return cls(agent, opponent, margin, (margin, margin), by_seat)


@dataclasses.dataclass(frozen=True, repr=False)
class ExactEvaluation(StoredResult):
    """What `evaluate_exactly` found. Printing it gives the table."""

    package_version: str
    rules: Rules
    agents: dict[str, dict[str, Any]]
    results: list[ExactResult]
    asked_once: list[str]  # agents that gave no probabilities, and count as deterministic
    objective: str | None = optional()  # the margins' unit, if that is not points
    _kind = "exact-evaluation"

    def __repr__(self) -> str:
        labels = labels_of(self.agents)
        rows = [{"opponent": labels[each.opponent]} | _cells(each) for each in self.results]
        heading = f"{labels[self.results[0].agent]} in {self.rules}: exact margins a deal"
        return printable("\n".join([heading, "", *aligned(rows), *self._notes()]))

    def _notes(self) -> list[str]:
        labels = labels_of(self.agents)
        notes = [
            f"{labels[name]} gave no probabilities, so it was asked once in each information "
            "state. The figures are of that one deterministic policy."
            for name in self.asked_once
        ]
        return ["", *notes] if notes else []


@dataclasses.dataclass(frozen=True, repr=False)
class ExactExploit(ExactEvaluation):
    """The margin of a best response to an agent, which is that agent's exploitability."""

    _kind = "exact-exploit"

    def __repr__(self) -> str:
        (result,) = self.results
        target = labels_of(self.agents)[result.opponent]
        leading, dealing = result.by_seat
        amount = f"{result.margin:.6f} {UNITS[self.objective] if self.objective else 'a deal'}"
        lines = [
            f"In {self.rules}, the exact exploitability of {target} is {amount}.",
            f"A best response makes {leading:+.6f} as the leader and {dealing:+.6f} as the dealer.",
        ]
        return printable("\n".join([*lines, *self._notes()]))


def evaluate_exactly(
    agent: AgentLike,
    opponents: AgentLike | Sequence[AgentLike] | None = None,
    *,
    game: str | None = None,
    players: int | None = None,
    rules: Rules | Mapping[str, Any] | None = None,
    progress: bool = False,
) -> ExactEvaluation:
    """As `evaluate`, but the expected margins over all deals. The game must be a short one."""
    specs = [agent, *read_opponents(opponents, BOT_NAMES)]
    entrants = [load_entrant(spec) for spec in specs]
    names = name_entrants(specs, entrants)
    chosen = choose_rules(entrants, game, players, rules)
    require_solvable(chosen)
    check_line_up(entrants[0], entrants[1:], chosen)
    for entrant in entrants:
        check_rules(entrant, chosen)
    tree = tree_of(chosen)
    own = plan_of(tree, entrants[0], names[0], progress)
    results = []
    for name, opponent in zip(names[1:], entrants[1:], strict=True):
        other = own if name == names[0] else plan_of(tree, opponent, name, progress)
        results.append(ExactResult.of(names[0], name, margins(tree, own, other)))
    return _stored(ExactEvaluation, chosen, dict(zip(names, entrants, strict=True)), results)


def exploit_exactly(
    agent: Agent, name: str, rules: Rules, objective: str, progress: bool
) -> ExactExploit:
    if objective == MATCH_WINS:
        raise TablanetteError(
            "The exact probe solves one deal, and no match. Choose deal_wins, or another probe."
        )
    tree = tree_of(rules)
    plan = plan_of(tree, agent, name, progress)
    by_seat = response_margins(tree if objective == MARGIN else tree.for_wins(), plan)
    found = _stored(
        ExactExploit, rules, {name: agent}, [ExactResult.of(BEST_RESPONSE, name, by_seat)]
    )
    return dataclasses.replace(found, objective=as_stored_objective(objective))


def plan_of(tree: GameTree, agent: Agent, name: str | None = None, progress: bool = False) -> Array:
    """A mix draws its member once a deal, so its plan is the mean of theirs."""
    if isinstance(agent, TabularAgent):
        return agent.plan()
    if not isinstance(agent, Mix):
        with reporting_faults(lambda _: name or "The agent"):
            return ask_for_plan(tree, agent, name, progress)
    plan = 0 * tree.empty_plan()
    for member, share in zip(agent.members, agent.shares, strict=True):
        if share:
            plan += share * plan_of(tree, member, name and f"a member of {name}", progress)
    return plan


def _stored(kind: Any, rules: Rules, named: dict[str, Agent], results: list[ExactResult]) -> Any:
    described = {name: describe_agent(agent) for name, agent in named.items()}
    asked_once = [
        name
        for name, agent in named.items()
        if not all(map(knows_probabilities, players_in(agent)))
    ]
    return kind(tablanette_env.__version__, rules, described, results, asked_once)


def _cells(result: ExactResult) -> dict[str, str]:
    titles = ["margin", *(f"when {seat}" for seat in seat_names(len(result.by_seat)))]
    figures = [result.margin, *result.by_seat]
    return {title: f"{figure:+.6f}" for title, figure in zip(titles, figures, strict=True)}
