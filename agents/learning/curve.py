"""Draws a run's learning curve."""

import io

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from tablanette_env.engine.state import Array

from ..files import write_atomically
from .config import Config
from .progress_file import read_progress
from .run_folder import RunFolder

_TRAINING_POINTS = 100  # one update's margin is noisy, so updates are averaged down to this many


def draw_curve(folder: RunFolder, config: Config, trained_against: str) -> None:
    rows = read_progress(folder.progress)
    training = _columns(rows, "steps", "train_margin")
    steps, margin, low, high = _columns(
        rows, "steps", "validation_margin", "validation_low", "validation_high"
    ).T

    figure = Figure(figsize=(8, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.axhline(0, color="black", linewidth=0.8)
    if len(training):
        parts = np.array_split(training, min(len(training), _TRAINING_POINTS))
        label = f"training games against {_as_text(trained_against)}, actions sampled"
        axes.plot(*np.transpose([part.mean(axis=0) for part in parts]), color="0.65", label=label)
    label = f"validation decks against {_as_text(config.validation.opponent)}, 95% interval"
    axes.plot(steps, margin, marker="o", markersize=4, color="tab:blue", label=label)
    axes.fill_between(steps, low, high, color="tab:blue", alpha=0.2, linewidth=0)
    if len(steps) > 3:  # the untrained start lies far below, and would flatten all the rest
        bottom, top = min(0, low[1:].min()), max(0, high.max())
        axes.set_ylim(bottom - 0.3 * (top - bottom), top + 0.1 * (top - bottom))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.set(title=str(config.full_rules), xlabel="steps", ylabel="margin, points per deal")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")

    picture = io.BytesIO()
    figure.savefig(picture, format="png")
    write_atomically(folder.curve, picture.getvalue())


def _columns(rows: list[dict[str, str]], *names: str) -> Array:
    """(rows, names) float64, of the rows that have them all."""
    values = [[float(row[name]) for name in names] for row in rows if all(map(row.get, names))]
    return np.reshape(values, (-1, len(names)))


def _as_text(name: str) -> str:
    """Short, and with no dollar sign for Matplotlib to read as mathematics."""
    return (name if len(name) <= 40 else "..." + name[-37:]).replace("$", r"\$")
