"""The `tablanette-compile` command."""

import argparse
import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence

from tablanette_env import Rules
from tablanette_env.errors import TablanetteError, one_of, whole_number
from tablanette_env.jit.cache import UNSAVED
from tablanette_env.jit.threads import Threads
from tablanette_env.system.launch import collect_less_often

from ..io.children import start_python
from ..io.console import MISTAKE, plain_errors, say, whole
from .warm_up import PARTS

_START = f"from {__name__} import work; work()"


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with plain_errors():
        chosen = [one_of("part", name, tuple(PARTS)) for name in options.parts] or PARTS
        parts = [name for name in PARTS if name in chosen]
        rules = Rules.preset(options.game, show_bottom=options.show_bottom)
        jobs = Threads(None).count if options.jobs is None else options.jobs
        for part in _compile_in_workers(parts, rules, whole_number("--jobs", jobs, 1, 1024)):
            say(f"Ready: {part}")


def _compile_in_workers(parts: list[str], rules: Rules, at_once: int) -> Iterator[str]:
    """Each part as it is finished."""
    waiting = parts[::-1]
    running: dict[subprocess.Popen[bytes], str] = {}
    with contextlib.ExitStack() as stack:
        while waiting or running:
            if waiting and len(running) < at_once:
                worker = stack.enter_context(start_python(_START, 1))
                stack.callback(worker.kill)
                running[worker] = waiting.pop()
                assert worker.stdin
                pickle.dump((running[worker], rules), worker.stdin)
                worker.stdin.flush()
            elif ended := next((each for each in running if each.poll() is not None), None):
                _require_success(ended.returncode)
                yield running.pop(ended)
            else:
                time.sleep(0.05)


def _require_success(status: int) -> None:
    if status == MISTAKE:  # which the worker has explained
        sys.exit(MISTAKE)
    if status:
        raise TablanetteError(
            f"A worker ended with status {status}, perhaps for lack of memory. Try --jobs 1."
        )


def work() -> None:
    """Compile the part that comes on the standard input. That closes if the command is killed."""
    collect_less_often()
    part, rules = pickle.load(sys.stdin.buffer)
    parent_pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # on Windows, a DLL may wait for a pipe in use

    def end_with_the_parent() -> None:
        os.read(parent_pipe, 1)
        os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    with plain_errors():
        _compile(part, rules)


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
