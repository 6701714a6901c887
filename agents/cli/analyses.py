"""The modes of `evaluate.py` that analyse: sweeps, partners, reviews, differences and plots."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tablanette_env import TablanetteError
from tablanette_env.errors import shown
from tablanette_env.game.rules import HOUSE_RULES

from ..analysis.differences import Differences, difference
from ..analysis.losses import Review
from ..analysis.partners import CrossPlay, cross_play
from ..analysis.review import review
from ..analysis.sweeps import Sweep, sweep
from ..io.files import user_path
from ..io.folders import is_occupied, locked_folder, set_aside
from ..io.numbers import read_house_rule, read_scalar
from ..io.results import RESULTS_FILE
from ..io.tables import write_csv

_CSV_FILE = "results.csv"
_WORST_FILE = "worst.jsonl"


def run_sweep(names: list[Any], options: dict[str, Any]) -> Sweep:
    if not names:
        raise TablanetteError("--sweep needs an agent, as in: search --sweep worlds=8,32,128")
    parameter, values = _read_sweep(options.pop("sweep"))
    with _own_folder(options.pop("out", None), Sweep) as folder:
        result = sweep(names[0], parameter, values, names[1:] or None, progress=True, **options)
        _report(result, result.points, folder)
    return result


def run_partners(names: list[Any], options: dict[str, Any]) -> CrossPlay:
    opponent, *more = options.pop("against", ["counter"])
    if more or options.pop("players", 4) != 4:
        raise TablanetteError("--partners plays at a table of four, against one opponent.")
    with _own_folder(options.pop("out", None), CrossPlay) as folder:
        result = cross_play(names, opponent, progress=True, **options)
        _report(result, result.results, folder)
    return result


def run_review(names: list[Any], options: dict[str, Any]) -> Review:
    if len(names) not in (1, 2):
        raise TablanetteError("--review needs an agent, and may have one opponent.")
    with _own_folder(options.pop("out", None), Review) as folder:
        result = review(*names, records=options.pop("from", None), progress=True, **options)
        _report(result, result.situations, folder)
        result.save_worst(folder / _WORST_FILE)
    print(f'To step through the worst, run play.py and "Open a record": {folder / _WORST_FILE}')
    return result


def run_difference(names: list[Any], options: dict[str, Any]) -> Differences:
    if len(names) not in (1, 2):
        raise TablanetteError(
            "--difference needs two results: files from --json, or tournaments' folders. For two "
            "entrants of one tournament, give its folder, --agent A and --agent B."
        )
    result = difference(*names, opponent=options.pop("against", None), **options)
    print(result)
    return result


def run_plot(names: list[Any], options: dict[str, Any]) -> None:
    if not names:
        raise TablanetteError("--plot needs a file or folder of results, or runs' folders.")
    from ..plots.plot import FORMATS, plot

    source = user_path(names[0])
    beside = source / "figures" if source.is_dir() else source.with_name(f"{source.stem}-figures")
    folder = user_path(options.get("out", beside))
    formats = options.get("format", FORMATS)
    figures = plot(names if len(names) > 1 else source, folder, formats)
    print(f"Wrote {', '.join(figures)} in {folder}, as {', '.join(formats)}.")


def _read_sweep(text: str) -> tuple[str, list[Any]]:
    parameter, equals, listed = (part.strip() for part in text.partition("="))
    if not equals or re.search(r"[0-9],0[0-9]{2}(,|$)", listed):
        raise TablanetteError(
            f"Cannot read {shown(text)}. Write a sweep as KEY=A,B,C, with commas only between the "
            "values, as in work=500,1000,2000."
        )
    values = [
        read_scalar(value.strip()) for value in listed.strip("[]").split(",") if value.strip()
    ]
    if (rule := parameter.lower().removeprefix("rules.")) in HOUSE_RULES:
        return rule, [read_house_rule(rule, value) for value in values]
    return parameter, values


@contextlib.contextmanager
def _own_folder(out: str | None, kind: Any) -> Iterator[Path]:
    """Held from before the play. `out` may hold earlier results of this kind."""
    folder = None if out is None else user_path(out)
    if folder and is_occupied(folder) and not _holds(folder, kind):
        raise TablanetteError(
            f"{folder} is neither empty nor the folder of a {kind._kind}. Choose another --out."
        )
    with locked_folder(folder, kind._kind, f"making a {kind._kind}") as held:
        yield held


def _holds(folder: Path, kind: Any) -> bool:
    with contextlib.suppress(TablanetteError, OSError):
        return bool(kind.load(folder / RESULTS_FILE))
    return False


def _report(result: Any, rows: list[Any], folder: Path) -> None:
    from ..io.figures import write_figure
    from ..plots.plot import FORMATS, plot

    print(result)
    ((name, figure),) = plot(result).items()
    pictures = [f"{name}.{form}" for form in FORMATS]
    if earlier := set_aside(folder, [RESULTS_FILE, _CSV_FILE, _WORST_FILE, *pictures]):
        print(f"\nThe earlier results in {folder} have moved to {earlier}.")
    result.save(folder / RESULTS_FILE)
    write_csv(folder / _CSV_FILE, rows)
    write_figure(figure, folder / name, FORMATS)
    print(f"\nThe figure: {folder / name}.png, and as PDF and SVG.")
