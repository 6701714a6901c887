"""Draws a run's learning curve, and a self-play run's ratings."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from tablanette_env import TablanetteError
from tablanette_env.envs.self_play import SELF
from tablanette_env.game.rules import title_of
from tablanette_env.jit.arrays import Array

from ...io.figures import as_bytes, as_text, draw_matrix
from ...io.files import write_atomically
from ...nn.model_file import read_model
from ...players.names import brief, short_names
from ..config.run_config import RunConfig
from .pool_ratings import BOTS, PoolRatings
from .progress_file import (
    CPU_SECONDS,
    EXPLOITABILITY,
    RATING,
    VALIDATION,
    WINS,
    Point,
    other_margins,
    own_columns,
    read_columns,
    read_points,
    read_progress,
)
from .run_folder import RunFolder

_TRAINING_POINTS = 100  # one update's margin is noisy, so updates are averaged down to this many
_MOST_METRICS = 12  # of an algorithm's own, each with a small panel
_METRICS_ACROSS = 3


def draw_curve(folder: RunFolder, config: RunConfig, trained_against: str) -> None:
    write_atomically(folder.curve, as_bytes(curve_figure(folder, config, trained_against)))


def draw_ratings(folder: RunFolder, pool: PoolRatings) -> None:
    write_atomically(folder.ratings_picture, as_bytes(ratings_figure(folder, pool)))


def run_figures(folder: RunFolder) -> dict[str, Figure]:
    """Of a stored run. It imports no code that the run names."""
    if (checkpoint := folder.read_checkpoint()) is None:
        raise TablanetteError(f"{folder.path} has not saved anything yet, so it has no figures.")
    config = checkpoint[0].common_config()
    figures = {"curve": curve_figure(folder, config, read_model(folder.path)[0].trained_against)}
    if folder.ratings.exists():
        figures["ratings"] = ratings_figure(folder, PoolRatings.load(folder.ratings))
    return figures


def curve_figure(folder: RunFolder, config: RunConfig, trained_against: str) -> Figure:
    rows = read_progress(folder.progress)
    training = read_columns(rows, "steps", "train_margin")
    validation = read_points(rows, VALIDATION)
    exploitability = read_columns(rows, "steps", EXPLOITABILITY)
    is_exact = len(exploitability) > 0
    wins = read_points(rows, WINS)
    has_two_panels = is_exact or bool(wins)

    metrics = own_columns(rows)[:_MOST_METRICS]
    heights = [4.5] + [2.0] * math.ceil(len(metrics) / _METRICS_ACROSS)
    width = 12 if has_two_panels else 8
    figure = Figure(figsize=(width, sum(heights)), dpi=120, layout="constrained")
    grid = figure.add_gridspec(len(heights), height_ratios=heights)
    top, *below = (grid[row] for row in range(len(heights)))
    *left, axes = top.subgridspec(1, 1 + has_two_panels).subplots(squeeze=False)[0]
    strips = [row.subgridspec(1, _METRICS_ACROSS) for row in below]
    places = [strip[column] for strip in strips for column in range(_METRICS_ACROSS)]
    for name, place in zip(metrics, places, strict=False):
        _draw_metric(figure.add_subplot(place), name, read_columns(rows, "steps", name))
    if is_exact:
        left[0].plot(*exploitability.T, marker="o", markersize=4)
        label_exploitability(left[0], "steps", title_of(config.full_rules))
    if len(training) and trained_against != SELF:  # against itself, the margin is 0 and noise
        label = f"training games against {as_text(brief(trained_against))}, actions sampled"
        axes.plot(*_averaged(training).T, color="0.65", label=label)
    label = f"against {as_text(brief(config.validation.opponent))}"
    if not all(ends and ends[0] == ends[1] for _, _, ends in validation):
        label = f"validation decks {label}, 95% interval"
    if wins:
        _draw_band(left[0], wins, label)
        left[0].set(title=title_of(config.full_rules), ylabel="share won, less the share lost")
    others = config.validation.others
    for number, (name, column) in enumerate(zip(others, other_margins(len(others)), strict=True)):
        points = read_columns(rows, "steps", column).T
        axes.plot(*points, ".-", color=f"C{1 + number % 9}", label=f"against {as_text(name)}")
    _draw_band(axes, validation, label)
    if others:
        axes.autoscale(axis="y")
    axes.set(title=title_of(config.full_rules), ylabel="margin, points per deal")
    return figure


def exploitability_figure(folders: Sequence[RunFolder]) -> Figure:
    """Of several runs in one short game, against the CPU time that they took."""
    figure = Figure(figsize=(8, 4.5), dpi=120, layout="constrained")
    axes = figure.subplots()
    labels = short_names([str(folder.path) for folder in folders])
    titles = set()
    for folder in folders:
        points = read_columns(read_progress(folder.progress), CPU_SECONDS, EXPLOITABILITY)
        if len(points) < 2:
            raise TablanetteError(
                f"{folder.path} has no curve of exploitability. Runs are plotted together only in "
                "a short game, such as game=tablic-small. Plot this one alone."
            )
        titles.add(title_of(read_model(folder.path)[0].rules))
        axes.plot(*points[1:].T, marker="o", markersize=4, label=as_text(labels[str(folder.path)]))
    if len(titles) > 1:
        raise TablanetteError(f"These runs are of different games: {'; '.join(sorted(titles))}.")
    label_exploitability(axes, CPU_SECONDS, titles.pop())
    axes.legend()
    return figure


def label_exploitability(axes: Axes, unit: str, title: str, is_log: bool = True) -> None:
    """Methods differ in it, and in their time, by orders of magnitude."""
    axes.set(xlabel=unit, ylabel="exact exploitability, points per deal", title=title)
    if is_log:
        axes.set_yscale("log")
        _plain_log_ticks(axes.yaxis)
    if unit == CPU_SECONDS:
        axes.set(xscale="log", xlabel="CPU-seconds")
        _plain_log_ticks(axes.xaxis)
    else:
        axes.xaxis.set_major_formatter(EngFormatter())
    axes.grid(alpha=0.3)


def _plain_log_ticks(axis: Axis) -> None:
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(NullFormatter())


def ratings_figure(folder: RunFolder, pool: PoolRatings) -> Figure:
    figure = Figure(figsize=(12, 5), dpi=110, layout="constrained")
    figure.suptitle(f"{title_of(pool.rules)}: {pool.deals:,} validation decks for each pairing")
    curve, table = figure.subplots(1, 2)
    points = read_points(read_progress(folder.progress), RATING)
    _draw_band(curve, points, "each snapshot when it was taken, 95% interval")
    curve.set(title="Rating", ylabel="points per deal above counter")
    _draw_cross_table(table, pool)
    return figure


def _averaged(points: Array) -> Array:
    parts = np.array_split(points, min(len(points), _TRAINING_POINTS))
    return np.array([part.mean(axis=0) for part in parts])


def _draw_metric(axes: Axes, name: str, points: Array) -> None:
    axes.plot(*_averaged(points).T, ".-", markersize=3)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.set(title=as_text(name), xlabel="steps")
    axes.grid(alpha=0.3)


def _draw_band(axes: Axes, points: list[Point], label: str) -> None:
    rows = [(steps, value, *(ends or (np.nan, np.nan))) for steps, value, ends in points]
    steps, values, low, high = np.reshape(rows, (-1, 4)).T
    axes.axhline(0, color="black", linewidth=0.8)
    axes.plot(steps, values, marker="o", markersize=4, color="tab:blue", label=label)
    axes.fill_between(steps, low, high, color="tab:blue", alpha=0.2, linewidth=0)
    if len(steps) > 3:  # the untrained start lies far below, and would flatten all the rest
        bottom = min(0, np.fmin(low, values)[1:].min())
        top = max(0, np.fmax(high, values).max())
        if top > bottom:
            axes.set_ylim(bottom - 0.3 * (top - bottom), top + 0.1 * (top - bottom))
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.set(xlabel="steps")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")


def _draw_cross_table(axes: Axes, pool: PoolRatings) -> None:
    names = [rating.agent for rating in pool.ratings]
    cells = {
        (names.index(r.agent), names.index(r.opponent)): (r.margin, r.margin_ci)
        for r in pool.results
    }
    labels = [name if name in BOTS else EngFormatter(places=1, sep="")(int(name)) for name in names]
    draw_matrix(axes, labels if len(set(labels)) == len(names) else names, cells)
    axes.set(title="The row's margin over the column; snapshots by their steps")
