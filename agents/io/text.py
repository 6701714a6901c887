"""How numbers and tables are written out for people."""


def counted(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("h") else "s"
    return f"{number:,} {noun}{ending}"


def span(interval: tuple[float, float] | None) -> str:
    return "none" if interval is None else "{:+.2f} to {:+.2f}".format(*interval)


def shown_as(form: str, value: float | None) -> str:
    return "-" if value is None else format(value, form)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.1f} ms"


def aligned(rows: list[dict[str, str]]) -> list[str]:
    """The lines of a table, headed by the rows' keys."""
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "   ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for name, *cells in table
    ]
