"""Writes a tournament's files: the JSON, two CSV tables and the HTML page."""

import csv
import dataclasses
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..files import write_atomically, write_json
from .page import render_page
from .standings import Tournament

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write_report(result: Tournament, folder: Path) -> None:
    write_json(folder / "results.json", result.to_dict())
    write_atomically(folder / "ladder.csv", _csv(result.ladder))
    write_atomically(folder / "pairings.csv", _csv(result.results))
    write_atomically(folder / "report.html", render_page(result).encode())


def _csv(entries: Sequence[Any]) -> bytes:
    """With a BOM, by which spreadsheets know UTF-8."""
    rows = [_cells(dataclasses.asdict(entry)) for entry in entries]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(sorted(rows, key=len)[-1]))  # invalid rows have fewer
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode("utf-8-sig")


def _cells(entry: dict[str, Any]) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in entry.items():
        if key.endswith("_ci"):
            low, high = value or (None, None)
            cells |= {f"{key[:-3]}_low": low, f"{key[:-3]}_high": high}
        elif key.startswith("by_"):
            first = key == "by_batch"  # batches count from 1, and seats from 0
            cells |= {f"{key[3:]}_{n}": part for n, part in enumerate(value or (), first)}
        elif isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS):
            cells[key] = f"'{value}"  # or a spreadsheet would run it as a formula
        else:
            cells[key] = value
    return cells
