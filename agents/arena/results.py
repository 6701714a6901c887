"""The results of an evaluation: as objects, as a table, and as a JSON file."""

import dataclasses
from typing import Any

from tablanette_env import Rules
from tablanette_env.match import MAX_DEALS
from tablanette_env.printing import printable

from ..io.results import StoredResult
from ..io.text import aligned, counted, duration, span
from ..stats.intervals import Interval

ABANDONED_NOTE = (
    f"A match that nobody has won after {MAX_DEALS:,} deals is abandoned, and is not in the share "
    "won. Lower the target."
)


@dataclasses.dataclass(frozen=True)
class Result:
    """One pairing. Points and sweeps are per deal, and the intervals are 95% ones."""

    agent: str
    opponent: str
    deals: int  # decks, each played once from each side
    margin: float
    margin_ci: Interval | None  # None for a single deck
    deals_won: float  # the share in which the agent alone had the highest score
    points: float
    opponent_points: float
    sweeps: float
    opponent_sweeps: float
    matches: int = 0
    matches_won: float | None = None  # of those that were decided; None if none was
    matches_won_ci: Interval | None = None
    matches_abandoned: int = 0  # of the `matches` times sides that were played


@dataclasses.dataclass(frozen=True)
class Timing:
    """Wall time per move. It is kept apart from the results, which a seed fixes exactly."""

    agent: str
    opponent: str
    seconds_per_move: float
    opponent_seconds_per_move: float


@dataclasses.dataclass(frozen=True, repr=False)
class Evaluation(StoredResult):
    """What `evaluate` found. Printing it gives the table."""

    package_version: str
    rules: Rules
    seed: int
    decks: str
    agents: dict[str, dict[str, Any]]
    results: list[Result]
    timing: list[Timing]
    _kind = "evaluation"

    def __repr__(self) -> str:
        first = self.results[0]
        trained = self.agents[first.agent].get("trained_against")
        decks = counted(first.deals, f"{self.decks} deck")
        heading = [
            f"{first.agent}{f' (trained against {trained})' if trained else ''} in {self.rules}",
            f"{decks} of seed {self.seed}, each played from each side",
        ]
        if first.matches:
            heading[-1] += f"; {counted(first.matches, 'match')} to {self.rules.target} likewise"
        rows = [_cells(*pair) for pair in zip(self.results, self.timing, strict=True)]
        legend = "Margin, points and sweeps are per deal. Pairs are agent : opponent."
        if any(result.matches_abandoned for result in self.results):
            legend += f"\n{ABANDONED_NOTE}"
            for row, result in zip(rows, self.results, strict=True):
                row["abandoned"] = f"{result.matches_abandoned:,}"
        return printable("\n".join([*heading, "", *aligned(rows), "", legend]))


def _cells(result: Result, timing: Timing) -> dict[str, str]:
    times = timing.seconds_per_move, timing.opponent_seconds_per_move
    cells = {
        "opponent": result.opponent,
        "margin": f"{result.margin:+.2f}",
        "95% interval": span(result.margin_ci),
        "deals won": f"{result.deals_won:.1%}",
        "points": f"{result.points:.2f} : {result.opponent_points:.2f}",
        "sweeps": f"{result.sweeps:.2f} : {result.opponent_sweeps:.2f}",
        "time per move": " : ".join(map(duration, times)),
    }
    if result.matches:
        cells["matches won"] = "-"
    if result.matches_won_ci:
        low, high = result.matches_won_ci
        cells["matches won"] = f"{result.matches_won:.1%} ({low:.1%} to {high:.1%})"
    return cells
