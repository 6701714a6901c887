"""The figures of any result, run or study, as Matplotlib objects and as PNG, PDF or SVG files."""

from __future__ import annotations

import os
from collections.abc import Sequence

from matplotlib.figure import Figure

from tablanette_env import TablanetteError
from tablanette_env.errors import one_of, shown

from ..io.figures import write_figure
from ..io.files import user_path
from ..io.results import StoredResult, load_any
from ..studies.report import study_figures
from ..studies.results import Study
from ..training.runs.curve import exploitability_figure, run_figures
from ..training.runs.run_folder import RunFolder
from .results import FIGURES

FORMATS = ("png", "pdf", "svg")

Source = StoredResult | str | os.PathLike[str]


def plot(
    source: Source | Sequence[str | os.PathLike[str]],
    out: str | os.PathLike[str] | None = None,
    formats: str | Sequence[str] = FORMATS,
) -> dict[str, Figure]:
    """The figures of a result, of its file or folder, or of a run's folder, by name.

    A list of runs in one short game gives one figure: their exploitability against time.
    With `out`, a folder, each is also written there in each of `formats`.
    """
    formats = [formats] if isinstance(formats, str) else formats
    formats = [one_of("format", form, FORMATS) for form in formats]
    if isinstance(source, Sequence) and not isinstance(source, str):
        figures = {"exploitability": exploitability_figure(_runs_in(source))}
    else:
        figures = _figures_of(source)
    if out is not None:
        (folder := user_path(out)).mkdir(parents=True, exist_ok=True)
        for name, figure in figures.items():
            write_figure(figure, folder / name, formats)
    return figures


def _figures_of(source: Source) -> dict[str, Figure]:
    path = user_path(source) if isinstance(source, str | os.PathLike) else None
    if path is not None and RunFolder(path).config.is_file():
        return run_figures(RunFolder(path))
    result = source if path is None else load_any(path, [*FIGURES, Study])
    if isinstance(result, Study):
        return study_figures(result, path and (path if path.is_dir() else path.parent))
    if type(result) not in FIGURES:
        raise TablanetteError(f"A {type(result).__name__} has no figure.")
    return FIGURES[type(result)](result)


def _runs_in(listed: Sequence[object]) -> list[RunFolder]:
    paths = [user_path(each) for each in listed if isinstance(each, str | os.PathLike)]
    runs = [RunFolder(path) for path in paths if RunFolder(path).config.is_file()]
    if not runs or len(runs) < len(listed):
        raise TablanetteError(f"Only runs' folders can be plotted together, not {shown(listed)}.")
    return runs
