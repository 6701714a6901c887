"""Results as tables: CSV files, and pandas."""

import csv
import dataclasses
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tablanette_env.system.extras import needs_extra

from .files import write_atomically

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def flat_rows(entries: Iterable[Any]) -> list[dict[str, Any]]:
    """Dataclasses or dicts, with a column for each end of an interval and each part of a list."""
    return [_cells(e if isinstance(e, dict) else dataclasses.asdict(e)) for e in entries]


def write_csv(path: Path, entries: Iterable[Any]) -> None:
    """With a BOM, by which spreadsheets know UTF-8."""
    rows = flat_rows(entries)
    text = io.StringIO()
    fullest_first = sorted(rows, key=len, reverse=True)
    writer = csv.DictWriter(text, list({key: None for row in fullest_first for key in row}))
    writer.writeheader()
    writer.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)
    write_atomically(path, text.getvalue().encode("utf-8-sig"))


def import_pandas() -> Any:
    with needs_extra("pandas", "pandas"):
        import pandas
    return pandas


def as_frame(entries: Iterable[Any]) -> Any:
    return import_pandas().DataFrame(flat_rows(entries))


def _cells(entry: dict[str, Any]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in entry.items():
        if key.startswith("by_"):
            part, _, ending = key[3:].partition("_")
            first = part == "batch"  # batches count from 1, and seats from 0
            numbered = enumerate(value or (), first)
            cells |= _cells({f"{part}_{n}_{ending}".rstrip("_"): each for n, each in numbered})
        elif key.endswith("_ci"):
            low, high = value or (None, None)
            cells |= {f"{key[:-3]}_low": low, f"{key[:-3]}_high": high}
        else:
            cells[key] = value
    return cells


def _as_text(value: Any) -> Any:
    """Or a spreadsheet would run it as a formula."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value
