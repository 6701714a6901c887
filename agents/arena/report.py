"""Writes a tournament's files: the JSON, two CSV tables and the HTML page."""

import contextlib
import csv
import dataclasses
import io
import itertools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tablanette_env import TablanetteError
from tablanette_env.rules import batch_sizes

from ..io.files import write_atomically
from ..io.html import render
from ..io.results import RESULTS_FILE
from .blocks import SOLVED_DECKS
from .records import RECORDS_FILE
from .standings import Standing, Tournament, describe_setup, ladder_rows, notes

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def set_aside_other_records(result: Tournament, folder: Path) -> None:
    """Records of other deals than this report's would pass for its own."""
    records = folder / RECORDS_FILE
    if not records.exists():
        return
    with contextlib.suppress(TablanetteError, OSError):
        if _pairings_of(Tournament.load(folder)) <= _pairings_of(result):
            return
    names = (folder / "earlier" / f"records-{number}.jsonl" for number in itertools.count(1))
    target = next(name for name in names if not name.exists())
    target.parent.mkdir(exist_ok=True)
    records.rename(target)
    warnings.warn(f"The records of an earlier tournament have moved to {target}.", stacklevel=1)


def _pairings_of(result: Tournament) -> set[object]:
    """The margin tells of an agent that has changed under the same name."""
    config = result.rules, result.seed, result.decks, result.deals
    return {(*config, p.agent, p.opponent, p.margin) for p in result.results if p.valid}


def write_report(result: Tournament, folder: Path) -> None:
    result.save(folder / RESULTS_FILE)
    write_atomically(folder / "ladder.csv", _csv(result.ladder))
    write_atomically(folder / "pairings.csv", _csv(result.results))
    write_atomically(folder / "report.html", _page(result))


def _page(result: Tournament) -> bytes:
    return render(
        "arena/report.html",
        result=result,
        setup=describe_setup(result),
        notes=notes(result),
        ladder=ladder_rows(result),
        bars=_bars(result.ladder),
        batches=[f"batch {number}" for number, _ in enumerate(batch_sizes(result.rules), 1)],
        solved_decks=SOLVED_DECKS,
    )


def _bars(ladder: list[Standing]) -> list[list[float]]:
    """For each entrant with a rating, in pixels: 0, the rating, and the ends of its interval."""
    marks = [
        [] if s.rating is None else [0, s.rating, *(s.rating_ci or [s.rating] * 2)] for s in ladder
    ]
    low, high = (end((mark for own in marks for mark in own), default=0) for end in (min, max))
    return [[round(4 + 232 * (mark - low) / (high - low or 1), 1) for mark in own] for own in marks]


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
