"""The columns of progress.csv, and reading it back."""

import csv
import io
from pathlib import Path

import numpy as np

from tablanette_env import TablanetteError
from tablanette_env.jit.arrays import Array

# Later releases may add columns at the end. They never rename or remove one.
COLUMNS = (
    *("steps", "moves", "deals", "seconds", "steps_per_second", "train_margin"),
    *("validation_margin", "validation_low", "validation_high", "learning_rate"),
    *("entropy_loss", "policy_gradient_loss", "value_loss", "approx_kl", "explained_variance"),
    *("ent_coef", "rating", "rating_low", "rating_high", "policy_loss", "belief_loss"),
    "anchor_kl",
)


def other_margins(count: int) -> list[str]:
    """The columns that follow those, for a run with `count` more validation opponents."""
    return [f"validation_margin_{number + 2}" for number in range(count)]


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
