"""A study's HTML report and CSV tables, and its figures."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from tablanette_env import TablanetteError
from tablanette_env.game.rules import title_of
from tablanette_env.jit.arrays import Array

from ..arena.objectives import MARGIN, UNITS
from ..io.figures import as_bytes, as_text, as_texts, matrix_figure
from ..io.files import slug, write_atomically
from ..io.html import render
from ..io.tables import write_csv
from ..players.names import short_names
from ..training.runs.curve import label_exploitability
from ..training.runs.progress_file import (
    CPU_SECONDS,
    read_columns,
    read_progress,
    validation_columns,
)
from ..training.runs.run_folder import RunFolder
from .baselines import exploitability_curve
from .design import format_settings
from .folder import StudyFolder
from .results import (
    Study,
    StudyRun,
    describe_setup,
    exploitability_rows,
    opponents_of,
    run_rows,
    summary_rows,
    without_seeds,
)

_COLOURS = list(TABLEAU_COLORS)
_STYLES = ("-", "--", ":", "-.")  # for when the colours run out


def write_report(study: Study, folder: StudyFolder) -> None:
    write_atomically(folder.report, render_page(study, folder.path))
    write_csv(folder.path / "variants.csv", map(without_seeds, study.results))
    if study.exploitability:
        write_csv(folder.path / "exploitability.csv", map(without_seeds, study.exploitability))
    write_csv(folder.path / "cross_play.csv", map(without_seeds, study.cross_play))
    write_csv(folder.path / "runs.csv", run_rows(study))


def study_figures(study: Study, folder: Path | None) -> dict[str, Figure]:
    """The learning curves are in the runs' logs, so they need the study's folder."""
    labels = short_names(opponents_of(study))
    figures = {}
    for number, (opponent, label) in enumerate(labels.items(), 1):
        figures[f"margins-{number}-{slug(label)}"] = draw_margins(study, opponent)
    names = list(study.variants)
    cells = {
        (names.index(m.variant), names.index(m.opponent)): (m.margin, m.margin_ci)
        for m in study.cross_play
        if m.margin is not None
    }
    if cells:
        figures["cross-play"] = matrix_figure(names, cells, "The row's margin over the column")
    if folder and study.exploitability:
        figures["exploitability"] = draw_exploitability(study, folder)
    return figures | ({"curves": draw_curves(study, folder)} if folder else {})


def render_page(study: Study, folder: Path) -> bytes:
    return render(
        "studies/report.html",
        result=study,
        setup=describe_setup(study),
        margins=[
            (label, summary_rows(study, o), as_bytes(draw_margins(study, o)))
            for o, label in short_names(opponents_of(study)).items()
        ],
        exploitability=exploitability_rows(study),
        exploitability_curves=study.exploitability and as_bytes(draw_exploitability(study, folder)),
        curves=as_bytes(draw_curves(study, folder)),
        base=yaml.safe_dump(study.base, sort_keys=False, allow_unicode=True),
        format_settings=format_settings,
    )


def draw_margins(study: Study, opponent: str) -> Figure:
    rows = [margins for margins in study.results if margins.opponent == opponent]
    figure = Figure(figsize=(9, 1.1 + 0.42 * len(rows)), dpi=110, layout="constrained")
    axes = figure.subplots()
    for place, margins in enumerate(rows):
        seeds = [margin for margin in margins.by_seed if margin is not None]
        colour = _COLOURS[place % len(_COLOURS)]
        if margins.margin_ci:
            axes.hlines(place, *margins.margin_ci, color=colour, linewidth=9, alpha=0.25)
        axes.plot(seeds, [place] * len(seeds), "o", color=colour, markersize=5)
        if margins.margin is not None:
            axes.plot(margins.margin, place, "|", color="black", markersize=16)
    axes.set_yticks(range(len(rows)), as_texts((margins.variant for margins in rows), 60))
    label = as_text(short_names(opponents_of(study))[opponent])
    axes.set(
        xlabel=f"margin over {label}, {study.unit}",
        ylim=(len(rows) - 0.5, -0.5),
    )
    axes.grid(axis="x", alpha=0.3)
    return figure


def draw_curves(study: Study, folder: Path) -> Figure:
    (unit,) = study.budget
    objective = study.objective or MARGIN
    column = validation_columns(objective)[0]
    if not all(len(_logged(folder / run.folder, column)) for run in study.runs if run.finished):
        objective = MARGIN  # which every run logs
        column = validation_columns(objective)[0]
    figure, axes = _draw_runs(study.runs, lambda run: _logged(folder / run.folder, unit, column))
    later = [value for line in axes.lines for value in np.asarray(line.get_ydata())[1:]]
    if later and (height := max(later) - min(later)):  # the untrained start would flatten the rest
        axes.set_ylim(min(later) - 0.15 * height, max(later) + 0.08 * height)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.set(xlabel=unit, ylabel=f"margin on validation decks, {UNITS[objective]}")
    axes.grid(alpha=0.3)
    return figure


def draw_exploitability(study: Study, folder: Path) -> Figure:
    runs = [*study.runs, *(study.baseline_runs or ())]
    figure, axes = _draw_runs(runs, lambda run: exploitability_curve(folder / run.folder)[1:])
    # On a log scale, CFR would squeeze the learners into a corner.
    label_exploitability(axes, CPU_SECONDS, title_of(study.rules), is_log=False)
    if lines := [line for line in axes.lines if np.size(line.get_ydata())]:
        best = min(lines, key=lambda line: np.asarray(line.get_ydata())[-1])
        axes.axhline(np.asarray(best.get_ydata())[-1], color="0.3", linestyle=":")  # to reach
    return figure


def _draw_runs(runs: list[StudyRun], curve_of: Callable[[StudyRun], Array]) -> tuple[Figure, Axes]:
    """For each variant: every seed's curve, and their mean."""
    variants = list(dict.fromkeys(run.variant for run in runs))
    figure = Figure(figsize=(9, 4.8 + 0.12 * len(variants)), dpi=110, layout="constrained")
    axes = figure.subplots()
    lines = {}
    labels = as_texts(variants, 60)
    for place, variant in enumerate(variants):
        found = (curve_of(run) for run in runs if run.variant == variant and not run.error)
        curves = [curve for curve in found if len(curve) and curve[-1, 0]]
        cycle, colour = divmod(place, len(_COLOURS))
        style: dict[str, Any] = {"color": _COLOURS[colour], "ls": _STYLES[cycle % len(_STYLES)]}
        for curve in curves:
            axes.plot(*curve.T, linewidth=0.7, alpha=0.45, **style)
        if curves:
            along = min(curves, key=lambda curve: curve[-1, 0])[:, 0]  # as far as all have come
            mean = np.mean([np.interp(along, *curve.T) for curve in curves], axis=0)
            style["marker"] = "o" if len(along) == 1 else None
            (lines[labels[place]],) = axes.plot(along, mean, linewidth=2.2, **style)
    if lines:
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=2, frameon=False)
    return figure, axes


def _logged(run: Path, *columns: str) -> Array:
    with contextlib.suppress(TablanetteError):  # a log that a spreadsheet has rewritten
        return read_columns(read_progress(RunFolder(run).progress), *columns)
    return np.zeros((0, 2))
