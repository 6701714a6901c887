"""The kinds of Matplotlib figure that several results share, and figures as files."""

import collections
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .files import write_atomically
from .text import excludes_zero, half_width, shown_as

Estimate = tuple[float, tuple[float, float] | None]  # a figure, and its interval

_MOST_NUMBERED = 22  # rows of a matrix; a larger one has colours alone


def as_bytes(figure: Figure, form: str = "png") -> bytes:
    """A PDF has TrueType fonts, as many publishers refuse Matplotlib's default, Type 3."""
    picture = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):
        figure.savefig(picture, format=form)
    return picture.getvalue()


def write_figure(figure: Figure, stem: Path, formats: Iterable[str]) -> None:
    for form in formats:
        write_atomically(stem.with_name(f"{stem.name}.{form}"), as_bytes(figure, form))


def new_figure(width: float, height: float) -> Figure:
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def error_bars(estimates: Sequence[Estimate]) -> tuple[list[float], np.ndarray]:
    """The values, and (2, n) distances to their intervals' ends. NaN draws no bar and no caps."""
    ends = [np.abs(np.subtract(interval or [np.nan] * 2, value)) for value, interval in estimates]
    return [value for value, _ in estimates], np.reshape(ends, (-1, 2)).T


def intervals_caption(estimates: Iterable[Estimate]) -> str:
    has_all = all(interval for _, interval in estimates)
    return "with 95% intervals" + ("" if has_all else " where enough decks differ")


def draw_intervals(rows: dict[str, Estimate], label: str, title: str) -> Figure:
    """A dot and a bar for each name, the first on top."""
    figure = new_figure(8, 1.3 + 0.32 * len(rows))
    axes = figure.subplots()
    (values, errors) = error_bars(list(rows.values()))
    axes.axvline(0, color="black", linewidth=0.8)
    axes.errorbar(values, range(len(rows)), xerr=errors, fmt="o", markersize=5, capsize=3)
    axes.set_yticks(range(len(rows)), as_texts(rows, 60))
    axes.set(
        xlabel=f"{as_text(label, 80)}, {intervals_caption(rows.values())}",
        ylim=(max(1, len(rows)) - 0.5, -0.5),
    )
    axes.grid(axis="x", alpha=0.3)
    figure.suptitle(as_text(title, 90))
    return figure


def draw_matrix(axes: Axes, names: list[str], cells: dict[tuple[int, int], Estimate]) -> None:
    """Blue above 0 and red below. A cell whose interval holds 0 has no colour and no star."""
    sure = np.full((len(names), len(names)), np.nan)
    size = min(9, 130 / max(1, len(names)))
    for (row, column), (value, interval) in cells.items():
        is_sure = excludes_zero(interval)
        sure[row, column] = value if is_sure else 0
        if len(names) <= _MOST_NUMBERED:
            text = shown_as("+.2f", value, interval) if len(names) <= 10 else f"{value:+.1f}"
            text += "*" * is_sure
            if interval and len(names) <= 10:
                text += f"\n{half_width(interval)}"
            colour = "black" if is_sure else "0.5"
            axes.text(column, row, text, ha="center", va="center", size=size, color=colour)
    # The root keeps small margins visible beside large ones.
    shades = np.sign(sure) * np.sqrt(np.abs(sure))
    scale = 1.7 * np.nanmax(np.abs(shades), initial=0) or 1.0
    axes.imshow(shades, cmap="RdBu", vmin=-scale, vmax=scale, aspect="auto")
    labels = as_texts(names, 30)
    axes.set_xticks(range(len(names)), labels, rotation=45, ha="right", size=size + 1)
    axes.set_yticks(range(len(names)), labels, size=size + 1)
    axes.set(xlabel="* and a colour: the 95% interval excludes 0")


def matrix_figure(names: list[str], cells: dict[tuple[int, int], Estimate], title: str) -> Figure:
    side = min(4.5 + 0.35 * len(names), 14)
    figure = new_figure(side + 1.5, side)
    draw_matrix(figure.subplots(), names, cells)
    figure.suptitle(as_text(title, 90))
    return figure


def as_text(name: str, longest: int = 40) -> str:
    """Short, and with no dollar sign for Matplotlib to read as mathematics."""
    return (name if len(name) <= longest else "..." + name[3 - longest :]).replace("$", r"\$")


def as_texts(names: Iterable[str], longest: int = 40) -> list[str]:
    """As `as_text`, but names stay whole if they would be cut to the same text."""
    texts = [(name, as_text(name, longest)) for name in names]
    uses = collections.Counter(text for _, text in texts)
    return [text if uses[text] == 1 else as_text(name, len(name)) for name, text in texts]
