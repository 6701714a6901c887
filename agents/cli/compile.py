"""The `tablanette-compile` command."""

import argparse
import multiprocessing
import signal
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed

from tablanette_env.errors import one_of, whole_number
from tablanette_env.jit.threads import Threads

from ..io.console import plain_errors, say, whole
from ..training.warm_up import PARTS


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with plain_errors():
        chosen = [one_of("part", name, tuple(PARTS)) for name in options.parts] or PARTS
        parts = [name for name in PARTS if name in chosen]
        jobs = Threads(None).count if options.jobs is None else options.jobs
        pool = ProcessPoolExecutor(
            min(whole_number("--jobs", jobs, 1, 1024), len(parts)),
            multiprocessing.get_context("spawn"),
            signal.signal,
            (signal.SIGINT, signal.SIG_DFL),  # so that Ctrl-C ends a worker without a traceback
        )
        with pool:
            futures = {pool.submit(PARTS[name]): name for name in parts}
            for future in as_completed(futures):
                future.result()
                say(f"Ready: {futures[future]}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Fill the compile cache for this computer, so that no command has to.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("parts", metavar="PART", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    add("--jobs", metavar="N", type=whole, help="processes at once (default: one for each core)")
    return parser
