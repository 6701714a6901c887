"""The `tablanette-compile` command."""

import argparse
import multiprocessing
import signal
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool

from tablanette_env import Rules
from tablanette_env.errors import TablanetteError, one_of, whole_number
from tablanette_env.jit.cache import UNSAVED
from tablanette_env.jit.threads import Threads

from ..io.console import plain_errors, say, whole
from ..training.warm_up import PARTS


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with plain_errors():
        chosen = [one_of("part", name, tuple(PARTS)) for name in options.parts] or PARTS
        parts = [name for name in PARTS if name in chosen]
        rules = Rules.preset(options.game, show_bottom=options.show_bottom)
        jobs = Threads(None).count if options.jobs is None else options.jobs
        others = set(multiprocessing.active_children())
        pool = ProcessPoolExecutor(
            min(whole_number("--jobs", jobs, 1, 1024), len(parts)),
            multiprocessing.get_context("spawn"),
            signal.signal,
            (signal.SIGINT, signal.SIG_DFL),  # so that Ctrl-C ends a worker without a traceback
        )
        try:
            futures = {pool.submit(_compile, name, rules): name for name in parts}
            for future in as_completed(futures):
                future.result()
                say(f"Ready: {futures[future]}")
        except BrokenProcessPool:
            raise TablanetteError(
                "A worker died, perhaps for lack of memory. Try --jobs 1."
            ) from None
        finally:  # the trainer puts off signals, and the pool would go on to the next part
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
            pool.shutdown(cancel_futures=True)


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
    add("parts", metavar="PART", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    add("--game", default="tablic", help="default: tablic, which serves tablanette too")
    add("--show-bottom", action="store_true", help="for that house rule, which has its own kernels")
    add("--jobs", metavar="N", type=whole, help="processes at once (default: one for each core)")
    return parser
