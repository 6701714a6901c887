"""Writes a tournament's files: the JSON, two CSV tables and the HTML page."""

import contextlib
import warnings
from pathlib import Path

from tablanette_env import TablanetteError

from ..io.files import write_atomically
from ..io.folders import set_aside
from ..io.html import render
from ..io.results import RESULTS_FILE
from ..io.tables import write_csv
from .blocks import SOLVED_DECKS
from .records import RECORDS_FILE
from .results import labels_of, seat_names
from .standings import Standing, Tournament, describe_setup, ladder_rows, nash_rows, notes

_REPORT = (RESULTS_FILE, "ladder.csv", "pairings.csv", "report.html")


def keep_earlier_report(result: Tournament, folder: Path) -> None:
    """That of another tournament moves to earlier/N, with any records that would pass for these."""
    with contextlib.suppress(TablanetteError, OSError):
        before = Tournament.load(folder)
        if _pairings_of(before) <= _pairings_of(result):
            if _pairings_of(before) < _pairings_of(result) or before.matches != result.matches:
                set_aside(folder, _REPORT)
            return
    if earlier := set_aside(folder, [*_REPORT, RECORDS_FILE]):
        warnings.warn(f"The files of an earlier tournament have moved to {earlier}.", stacklevel=1)


def _pairings_of(result: Tournament) -> set[object]:
    """The margin tells of an agent that has changed under the same name."""
    config = result.rules, result.seed, result.decks, result.deals
    return {(*config, p.agent, p.opponent, p.margin) for p in result.results if p.valid}


def write_report(result: Tournament, folder: Path) -> None:
    result.save(folder / RESULTS_FILE)
    write_csv(folder / "ladder.csv", result.ladder)
    write_csv(folder / "pairings.csv", result.results)
    write_atomically(folder / "report.html", _page(result))


def _page(result: Tournament) -> bytes:
    return render(
        "arena/report.html",
        result=result,
        setup=describe_setup(result),
        notes=notes(result),
        ladder=ladder_rows(result),
        nash=nash_rows(result),
        labels=labels_of(result.agents),
        seats=seat_names(result.rules.sides),
        bars=_bars(result.ladder),
        batches=[f"batch {number}" for number, _ in enumerate(result.rules.batch_sizes, 1)],
        solved_decks=SOLVED_DECKS,
    )


def _bars(ladder: list[Standing]) -> list[list[float]]:
    """For each entrant with a rating, in pixels: 0, the rating, and the ends of its interval."""
    marks = [
        [] if s.rating is None else [0, s.rating, *(s.rating_ci or [s.rating] * 2)] for s in ladder
    ]
    low, high = (end((mark for own in marks for mark in own), default=0) for end in (min, max))
    return [[round(4 + 232 * (mark - low) / (high - low or 1), 1) for mark in own] for own in marks]
