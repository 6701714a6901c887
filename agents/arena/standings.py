"""The results of a tournament: the ladder, the pairings and the failures."""

import dataclasses
from typing import Any

import numpy as np

from tablanette_env import Rules
from tablanette_env.printing import printable
from tablanette_env.rules import title_of

from ..io.results import StoredResult
from ..io.text import aligned, counted, duration, shown_as, span
from ..stats.intervals import Interval
from .pairings import Pairing
from .results import ABANDONED_NOTE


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


def make_standing(
    name: str, rating: tuple[float, Interval | None] | None, own: list[Pairing]
) -> Standing:
    means = {}
    for field in dataclasses.fields(Standing)[4:-1]:
        values = [value for p in own if (value := getattr(p, field.name)) is not None]
        means[field.name] = np.mean(values, axis=0).tolist() if values else None
    value, interval = rating or (None, None)
    forfeits = sum(pairing.forfeits for pairing in own)
    abandoned = sum(pairing.matches_abandoned for pairing in own)
    return Standing(name, value, interval, forfeits, **means, matches_abandoned=abandoned)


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
    _kind = "tournament"

    def __repr__(self) -> str:
        lines = [describe_setup(self), "", *aligned(ladder_rows(self)), "", *notes(self)]
        return printable("\n".join(lines))


def describe_setup(result: Tournament) -> str:
    played = counted(result.deals, f"{result.decks} deck")
    if result.matches:
        played += f" and {counted(result.matches, 'match')}"
    return (
        f"{title_of(result.rules)}: {played} of seed {result.seed} for each pairing, from each side"
    )


def ladder_rows(result: Tournament) -> list[dict[str, str]]:
    rows = []
    for standing in result.ladder:
        row = {
            "agent": standing.name,
            "rating": shown_as("+.2f", standing.rating),
            "95% interval": "-" if standing.name == result.anchor else span(standing.rating_ci),
            "deals won": shown_as(".1%", standing.deals_won),
            "matches won": shown_as(".1%", standing.matches_won),
            "time per move": duration(standing.seconds_per_move),
        }
        if any(each.matches_abandoned for each in result.ladder):
            row["abandoned"] = f"{standing.matches_abandoned:,}"
        rows.append(row | ({"forfeits": f"{standing.forfeits:,}"} if result.failures else {}))
    return rows


def notes(result: Tournament) -> list[str]:
    lines = [f"Ratings are in points per deal above {result.anchor or 'the mean entrant'}."]
    for name, agent in result.agents.items():
        if agent.get("trained_against"):
            lines.append(f"{name} was trained against {agent['trained_against']}.")
    if any(standing.matches_abandoned for standing in result.ladder):
        lines.append(ABANDONED_NOTE)
    for a, b, c in result.cycles:
        lines.append(f"{a} beats {b} beats {c} beats {a}, which no ratings can express.")
    for failure in result.failures:
        lines.append(f"{failure.agent} {failure.problem}. Pairings with a forfeit are invalid.")
    return lines
