"""The columns of progress.csv, and reading it back."""

import csv
import io
import re
from pathlib import Path

import numpy as np

from tablanette_env import TablanetteError
from tablanette_env.jit.arrays import Array

from ...arena.objectives import DEAL_WINS, MATCH_WINS
from ...stats.intervals import Interval

# Later releases may add columns at the end. They never rename or remove one.
COLUMNS = (
    *("steps", "moves", "deals", "seconds", "steps_per_second", "train_margin"),
    *("validation_margin", "validation_low", "validation_high", "learning_rate"),
    *("entropy_loss", "policy_gradient_loss", "value_loss", "approx_kl", "explained_variance"),
    *("ent_coef", "rating", "rating_low", "rating_high", "policy_loss", "belief_loss"),
    *("anchor_kl", "exploitability", "cpu_seconds"),
    *("validation_wins", "validation_wins_low", "validation_wins_high"),
)
EXPLOITABILITY = "exploitability"
CPU_SECONDS = "cpu_seconds"
_OTHER_MARGIN = re.compile(r"validation_margin_\d+")
# A figure's column, and those of its interval's ends
VALIDATION = ("validation_margin", "validation_low", "validation_high")
WINS = ("validation_wins", "validation_wins_low", "validation_wins_high")
RATING = ("rating", "rating_low", "rating_high")

Point = tuple[int, float, Interval | None]  # the steps, a figure, and its interval


def validation_columns(objective: str | None) -> tuple[str, str, str]:
    return WINS if objective in (DEAL_WINS, MATCH_WINS) else VALIDATION


def estimate_cells(
    columns: tuple[str, str, str], value: float, interval: Interval | None
) -> dict[str, float]:
    """A missing interval leaves its columns blank."""
    return dict(zip(columns, (value, *(interval or ())), strict=False))


def other_margins(count: int) -> list[str]:
    """The columns that follow those, for a run with `count` more validation opponents."""
    return [f"validation_margin_{number + 2}" for number in range(count)]


def own_columns(rows: list[dict[str, str]]) -> list[str]:
    """Those that come last: the algorithm's own metrics, as far as these rows have figures."""
    names = [name for name in (rows[0] if rows else ()) if name and name not in COLUMNS]
    return [n for n in names if not _OTHER_MARGIN.fullmatch(n) and _has_figures(rows, n)]


def _has_figures(rows: list[dict[str, str]], column: str) -> bool:
    """Somebody may have added a column of notes."""
    try:
        return len(read_columns(rows, column)) > 0
    except ValueError:
        return False


def read_progress(path: Path) -> list[dict[str, str]]:
    """The whole rows of a progress file. A kill can leave part of one at its end."""
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    reader = csv.DictReader(io.StringIO(text[: text.rfind("\n") + 1]))
    try:
        rows = [row for row in reader if any(row.values())]
        for row in rows:
            int(row["steps"])
            [float(row.get(column) or 0) for column in COLUMNS]
    except (csv.Error, KeyError, ValueError):
        raise TablanetteError(
            f"{path}, line {reader.line_num}: this is not as the run wrote it, perhaps after a "
            "spreadsheet saved it. Restore its commas and decimal points, or move the file away."
        ) from None
    return rows


def read_columns(rows: list[dict[str, str]], *names: str) -> Array:
    """(rows, names) float64, of the rows that have them all."""
    values = [[float(row[name]) for name in names] for row in rows if all(map(row.get, names))]
    return np.reshape(values, (-1, len(names)))


def read_points(rows: list[dict[str, str]], columns: tuple[str, str, str]) -> list[Point]:
    """Of the rows that have the figure."""
    figure, low, high = columns
    points = []
    for row in rows:
        if row.get(figure):
            interval = (float(row[low]), float(row[high])) if row.get(low) else None
            points.append((int(row["steps"]), float(row[figure]), interval))
    return points
