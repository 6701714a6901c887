"""The `tablanette-compile` command."""

import argparse
import contextlib
import functools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from tablanette_env import Rules
from tablanette_env.errors import TablanetteError, one_of, whole_number
from tablanette_env.jit.cache import UNSAVED
from tablanette_env.jit.threads import Threads

from ..io.console import MISTAKE, plain_errors, say, whole
from ..processes.pool import Death, Pool
from .warm_up import PARTS


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with plain_errors():
        named = Rules.preset(options.game)
        usual = [name for name in PARTS if name != "exact" or named.is_short]
        chosen = [one_of("part", name, tuple(PARTS)) for name in options.parts] or usual
        parts = [name for name in PARTS if name in chosen]
        # A short game has its full game's kernels.
        rules = Rules.preset(named.game, show_bottom=options.show_bottom)
        jobs = Threads(None).count if options.jobs is None else options.jobs
        at_once = whole_number("--jobs", jobs, 1, 1024)
        pool: Pool[str] = Pool(functools.partial(_set_up_worker, rules), at_once)
        with contextlib.closing(pool):
            for part, answer in pool.run(parts):
                if isinstance(answer, Death):
                    _fail(answer.status)
                say(f"Ready: {part}")


def _fail(status: int) -> None:
    if status == MISTAKE:  # which the worker has explained
        sys.exit(MISTAKE)
    raise TablanetteError(
        f"A worker ended with status {status}, perhaps for lack of memory. Try --jobs 1."
    )


def _set_up_worker(rules: Rules, _folder: Path) -> Callable[[str], None]:
    return functools.partial(_compile, rules=rules)


def _compile(part: str, rules: Rules) -> None:
    PARTS[part](rules)
    if UNSAVED:
        raise TablanetteError(
            "The compiled code could not be stored. Set NUMBA_CACHE_DIR to a writable folder with "
            "free space, here and wherever the code is to run."
        )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Fill the compile cache for this computer, so that no command has to.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    parts = f"any of {', '.join(PARTS)} (default: all that the game has)"
    add("parts", metavar="PART", nargs="*", help=parts)
    add("--game", default="tablic", help="default: tablic, which serves tablanette too")
    add("--show-bottom", action="store_true", help="for that house rule, which has its own kernels")
    add("--jobs", metavar="N", type=whole, help="processes at once (default: one for each core)")
    return parser
