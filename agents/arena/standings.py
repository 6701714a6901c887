"""The results of a tournament: the ladder, the pairings and the failures."""

import collections
import dataclasses
from typing import Any

import yaml

from tablanette_env import Rules
from tablanette_env.game.rules import title_of
from tablanette_env.system.printing import printable

from ..io.results import StoredResult, optional
from ..io.text import aligned, counted, duration, interval_notes, plus_minus, share, shown_as, span
from ..players.specs import group_text
from ..stats.intervals import Interval
from .descriptions import as_no_description, description_of
from .outcomes import Outcomes, deal_frame
from .pairings import Pairing
from .results import ABANDONED_NOTE, labels_of


@dataclasses.dataclass(frozen=True)
class Standing:
    """One entrant. Apart from the rating, metrics are means over its valid pairings."""

    name: str
    rating: float | None  # points per deal above the anchor; None with no valid pairing
    rating_ci: Interval | None
    forfeits: int
    margin: float | None
    deals_won: float | None
    matches_won: float | None
    card_points: float | None
    sweep_points: float | None
    cards_bonus: float | None
    by_seat: list[float] | None
    by_batch: list[float] | None
    sweeps: float | None
    sweeps_given: float | None
    last_batch_loss: float | None
    seconds_per_move: float | None
    matches_abandoned: int = 0  # in all its pairings
    margin_ci: Interval | None = optional()
    matches_won_ci: Interval | None = optional()
    deals_won_ci: Interval | None = optional()
    card_points_ci: Interval | None = optional()
    sweep_points_ci: Interval | None = optional()
    cards_bonus_ci: Interval | None = optional()
    by_seat_ci: list[Interval | None] | None = optional()
    by_batch_ci: list[Interval | None] | None = optional()
    sweeps_ci: Interval | None = optional()
    sweeps_given_ci: Interval | None = optional()
    last_batch_loss_ci: Interval | None = optional()
    nash_weight: float | None = optional()  # its share of the mix that nobody beats
    nash_weight_ci: Interval | None = optional()
    nash_average: float | None = optional()  # its margin over that mix
    nash_average_ci: Interval | None = optional()


@dataclasses.dataclass(frozen=True)
class Forgetting:
    """A checkpoint that loses to an earlier one of its run, by more than all those pairs' noise."""

    later: str
    earlier: str
    margin: float
    margin_ci: Interval


@dataclasses.dataclass(frozen=True)
class Failure:
    """An example of an entrant's forfeits."""

    agent: str
    problem: str
    details: str  # the traceback, and code that reproduces it


@dataclasses.dataclass(frozen=True, repr=False)
class Tournament(StoredResult):
    """What `tournament` found. Printing it gives the ladder."""

    package_version: str
    rules: Rules
    seed: int
    decks: str
    deals: int
    matches: int
    anchor: str | None  # the entrant whose rating is 0; None if the mean is
    agents: dict[str, dict[str, Any]]
    ladder: list[Standing]
    results: list[Pairing]  # every entrant against every other, so each pair from both sides
    cycles: list[tuple[str, str, str]]
    failures: list[Failure]
    blocks_played: int
    blocks_reused: int
    forgetting: list[Forgetting] | None = optional()  # None unless a run's checkpoints entered
    outcomes: list[Outcomes] | None = optional()
    _kind = "tournament"

    @property
    def nash_mix(self) -> dict[str, float]:
        """The mix that no entrant beats, by description, to pass as an opponent.

        An object that has no description stands under its name in the ladder, which `load` refuses.
        """
        mix: dict[str, float] = collections.defaultdict(float)
        for standing in self.ladder:
            if weight := round(standing.nash_weight or 0, 3):
                for member, part in _members_of(standing.name, self.agents).items():
                    mix[member] += weight * part
        return dict(mix)

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each deal of each valid pairing, in both directions."""
        pairs = ((p.agent, p.opponent) for p in self.results if p.valid)
        return deal_frame(self.outcomes, self.rules, pairs)

    def __repr__(self) -> str:
        lines = [describe_setup(self), "", *aligned(ladder_rows(self)), ""]
        lines += [*aligned(rows), ""] if (rows := nash_rows(self)) else []
        lines += notes(self)
        return printable("\n".join(lines))


def _members_of(name: str, agents: dict[str, dict[str, Any]]) -> dict[str, float]:
    """An entrant as a mix, as one mix cannot hold another."""
    description = description_of(name, agents)
    if description is None:
        return {as_no_description(name): 1.0}
    return yaml.safe_load(description) if agents[name]["kind"] == "mix" else {description: 1.0}


def describe_setup(result: Tournament) -> str:
    played = counted(result.deals, f"{result.decks} deck")
    if result.matches:
        played += f" and {counted(result.matches, 'match')}"
    return (
        f"{title_of(result.rules)}: {played} of seed {result.seed} for each pairing, from each side"
    )


def ladder_rows(result: Tournament) -> list[dict[str, str]]:
    rows = []
    labels = labels_of(result.agents)
    for standing in result.ladder:
        row = {
            "agent": labels[standing.name],
            "rating": shown_as("+.2f", standing.rating, standing.rating_ci),
            "95% interval": "-" if standing.name == result.anchor else span(standing.rating_ci),
            "deals won": share(standing.deals_won, standing.deals_won_ci),
            "matches won": share(standing.matches_won, standing.matches_won_ci),
            "time per move": duration(standing.seconds_per_move),
        }
        if any(each.matches_abandoned for each in result.ladder):
            row["abandoned"] = f"{standing.matches_abandoned:,}"
        rows.append(row | ({"forfeits": f"{standing.forfeits:,}"} if result.failures else {}))
    return rows


def nash_rows(result: Tournament) -> list[dict[str, str]]:
    labels = labels_of(result.agents)
    rated = [standing for standing in result.ladder if standing.nash_average is not None]
    rated.sort(key=lambda standing: (standing.nash_average, standing.nash_weight), reverse=True)
    return [
        {
            "agent": labels[standing.name],
            "Nash average": shown_as("+.2f", standing.nash_average, standing.nash_average_ci),
            "95% interval": span(standing.nash_average_ci),
            "share of the Nash mix": share(standing.nash_weight, standing.nash_weight_ci),
        }
        for standing in rated
    ]


def notes(result: Tournament) -> list[str]:
    label = labels_of(result.agents)
    anchor = label[result.anchor] if result.anchor else "the mean entrant"
    lines = [f"Ratings are in points per deal above {anchor}."]
    if mix := result.nash_mix:
        lines.append(
            f"A Nash average is the margin over the mix that nobody here beats: {group_text(mix)}"
        )
    intervals = [each.rating_ci for each in result.ladder if each.rating is not None]
    intervals += [each.nash_average_ci for each in result.ladder if each.nash_average is not None]
    lines += interval_notes(intervals)
    trained = collections.defaultdict(list)
    for name, agent in result.agents.items():
        trained[agent.get("trained_against")].append(label[name])
    for opponents, names in trained.items():
        if opponents:
            verb = "was" if len(names) == 1 else "were"
            lines.append(f"{', '.join(names)} {verb} trained against {opponents}.")
    if any(standing.matches_abandoned for standing in result.ladder):
        lines.append(ABANDONED_NOTE)
    for a, b, c in ([label[name] for name in cycle] for cycle in result.cycles):
        lines.append(f"{a} beats {b} beats {c} beats {a}, which no ratings can express.")
    if result.forgetting == []:
        lines.append("No checkpoint loses to an earlier one of its run by more than noise.")
    for lapse in result.forgetting or ():
        lines.append(
            f"{label[lapse.later]} makes {plus_minus(lapse.margin, lapse.margin_ci)} against the "
            f"earlier {label[lapse.earlier]}, which is more than noise."
        )
    for failure in result.failures:
        lines.append(
            f"{label[failure.agent]} {failure.problem}. Pairings with a forfeit are invalid."
        )
    return lines
