"""The results of an evaluation: as objects, as a table, and as a JSON file."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

import pydantic

from tablanette_env import Rules, TablanetteError

from ..files import check_stamp, stamp, write_atomically
from .intervals import Interval

FORMAT_VERSION = 1
MAX_BYTES = 10_000_000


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
        text = json.dumps(self.to_dict(), indent=2, ensure_ascii=False) + "\n"
        write_atomically(Path(path), text.encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Evaluation":
        """Read a JSON file that `save` or `evaluate.py --json` wrote."""
        path = Path(path)
        if path.stat().st_size > MAX_BYTES:
            raise TablanetteError(f"{path} is over the limit of {MAX_BYTES:,} bytes for results.")
        try:
            stored = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise TablanetteError(f"{path} is not valid JSON: {error}.") from None
        check_stamp(stored, "evaluation", FORMAT_VERSION, path)
        try:
            return pydantic.TypeAdapter(cls).validate_python(stored)
        except pydantic.ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise TablanetteError(f"{path} is damaged at {place}. Evaluate again.") from None

    def __repr__(self) -> str:
        first = self.results[0]
        trained = self.agents[first.agent].get("trained_against")
        heading = [
            f"{first.agent}{f' (trained against {trained})' if trained else ''} in {self.rules}",
            f"{first.deals:,} {self.decks} decks of seed {self.seed}, each played from each side",
        ]
        if first.matches:
            heading[-1] += f"; {first.matches:,} matches to {self.rules.target} likewise"
        rows = [_cells(*pair) for pair in zip(self.results, self.timing, strict=True)]
        legend = "Margin, points and sweeps are per deal. Pairs are agent : opponent."
        return "\n".join([*heading, "", *_aligned(rows), "", legend])


def _cells(result: Result, timing: Timing) -> dict[str, str]:
    interval = "{:+.2f} to {:+.2f}".format(*result.margin_ci) if result.margin_ci else "none"
    times = timing.seconds_per_move, timing.opponent_seconds_per_move
    cells = {
        "opponent": result.opponent,
        "margin": f"{result.margin:+.2f}",
        "95% interval": interval,
        "deals won": f"{result.deals_won:.1%}",
        "points": f"{result.points:.2f} : {result.opponent_points:.2f}",
        "sweeps": f"{result.sweeps:.2f} : {result.opponent_sweeps:.2f}",
        "time per move": " : ".join(map(_duration, times)),
    }
    if result.matches_won_ci:
        low, high = result.matches_won_ci
        cells["matches won"] = f"{result.matches_won:.1%} ({low:.1%} to {high:.1%})"
    return cells


def _duration(seconds: float) -> str:
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def _aligned(rows: list[dict[str, str]]) -> list[str]:
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in table
    ]
