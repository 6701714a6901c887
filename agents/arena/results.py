"""The results of an evaluation: as objects, as a table, and as a JSON file."""

import dataclasses
import os
from pathlib import Path
from typing import Any

from tablanette_env import Rules

from ..files import read_json, stamp, write_json
from .intervals import Interval
from .text import aligned, counted, duration, span

FORMAT_VERSION = 1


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
    matches_won: float | None = None
    matches_won_ci: Interval | None = None


@dataclasses.dataclass(frozen=True)
class Timing:
    """Wall time per move. It is kept apart from the results, which a seed fixes exactly."""

    agent: str
    opponent: str
    seconds_per_move: float
    opponent_seconds_per_move: float


@dataclasses.dataclass(frozen=True, repr=False)
class Evaluation:
    """What `evaluate` found. Printing it gives the table."""

    package_version: str
    rules: Rules
    seed: int
    decks: str
    agents: dict[str, dict[str, Any]]
    results: list[Result]
    timing: list[Timing]

    def to_dict(self) -> dict[str, Any]:
        return stamp("evaluation", FORMAT_VERSION) | dataclasses.asdict(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON file."""
        write_json(path, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Evaluation":
        """Read a JSON file that `save` or `evaluate.py --json` wrote."""
        return read_json(Path(path), "evaluation", FORMAT_VERSION, cls)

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
        return "\n".join([*heading, "", *aligned(rows), "", legend])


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
    if result.matches_won_ci:
        low, high = result.matches_won_ci
        cells["matches won"] = f"{result.matches_won:.1%} ({low:.1%} to {high:.1%})"
    return cells
