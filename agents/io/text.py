"""How numbers and tables are written out for people."""

import math
from collections.abc import Iterable

STAR_NOTE = "A * marks a figure whose 95% interval excludes 0."


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("h") else "s"
    return f"{number:,} {noun}{ending}"


def span(interval: tuple[float, float] | None) -> str:
    if interval is None:
        return "none"
    return " to ".join(shown_as("+.2f", end, interval) for end in interval)


def shown_as(form: str, value: float | None, interval: tuple[float, float] | None = None) -> str:
    """Two decimals become more where they would hide the width of the figure's `interval`."""
    if value is None:
        return "-"
    if interval and 0 < (half := (interval[1] - interval[0]) / 2) < 0.01:
        form = form.replace(".2f", f".{-math.floor(math.log10(half))}f")
    return format(value, form)


def half_width(interval: tuple[float, float]) -> str:
    return "± " + shown_as(".2f", (interval[1] - interval[0]) / 2, interval)


def plus_minus(value: float | None, interval: tuple[float, float] | None, sign: str = "+") -> str:
    """A figure with the half-width of its interval."""
    figure = shown_as(f"{sign}.2f", value, interval)
    return figure if value is None or interval is None else f"{figure} {half_width(interval)}"


def interval_notes(intervals: Iterable[object], units: str = "decks") -> list[str]:
    """A line that says why, if any of these is missing."""
    if all(intervals):
        return []
    return [f"A figure has no interval if too few {units} differ in it to tell its error."]


def share(value: float | None, interval: tuple[float, float] | None) -> str:
    ends = " ({:.1%} to {:.1%})".format(*interval) if interval else ""
    return shown_as(".1%", value) + ends


def excludes_zero(interval: tuple[float, float] | None) -> bool:
    return interval is not None and (interval[0] > 0 or interval[1] < 0)


def starred(value: float | None, interval: tuple[float, float] | None) -> str:
    """As `plus_minus`, with a star if the interval excludes 0."""
    return plus_minus(value, interval) + ("*" if excludes_zero(interval) else " ")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def aligned(rows: list[dict[str, str]]) -> list[str]:
    """The lines of a table, headed by the rows' keys."""
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in table
    ]
