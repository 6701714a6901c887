"""A worker process: it reads jobs on its standard input, and answers on its standard output."""

import contextlib
import os
import pickle
import queue
import shutil
import signal
import sys
import threading
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tablanette_env import Agent

from ..io.tensor_file import Tensors
from ..players.fingerprints import fingerprint_of
from ..players.groups import map_players
from ..players.identity import is_user_code
from ..players.loading import load
from .blocks import ArenaConfig, Block, play_block
from .entrants import Entrant, describe_agent, warm_up
from .faults import NO_SEED, Fault, Forfeit
from .watchdog import Watchdog, watched

_LOADING_LIMIT_FACTOR = 30  # times the limit for a move
_CHECKED: set[str] = set()  # entrants


class Job(NamedTuple):
    block: Block
    agent: Entrant
    opponent: Entrant
    singly: bool = False


class JobResult(NamedTuple):
    """A block's arrays, or else the faults that spoiled it."""

    arrays: Tensors
    faults: list[Fault]
    worker_died: bool = False


def run_job(config: ArenaConfig, job: Job, watchdog: Watchdog) -> JobResult:
    """Entrants are loaded afresh for each block, so that nothing depends on earlier ones."""
    players = []
    for number, entrant in ((job.block.agent, job.agent), (job.block.opponent, job.opponent)):
        try:
            with watchdog.call(number, None, NO_SEED, _LOADING_LIMIT_FACTOR):
                source = entrant.source
                agent = load(source, seed=0) if isinstance(source, str) else pickle.loads(source)
                _require_same_code(entrant, agent)
                if describe_agent(agent) != entrant.described:
                    raise RuntimeError("It has changed since the tournament began.")
        except Forfeit as forfeit:
            return JobResult({}, [forfeit.fault])
        warm_up(agent, config.rules)
        players.append(_with_watchdog(agent, number, watchdog, job.singly))
    return JobResult(*play_block(config, job.block, *players))


def _require_same_code(entrant: Entrant, agent: Agent) -> None:
    """Asked once. After that the code is imported, and its files may be edited."""
    if not entrant.code or entrant.name in _CHECKED:
        return
    spec = entrant.source if isinstance(entrant.source, str) else agent
    here = fingerprint_of(entrant.name, spec, agent)
    if parts := [part for part, digest in entrant.code.items() if here.get(part, digest) != digest]:
        raise RuntimeError(
            f"A worker imports {' and '.join(parts)} afresh, and finds other code than the "
            "tournament began with. If the file has been edited, reload it or restart Python. If "
            "a script sets a variable of the module, make that an argument of the agent."
        )
    _CHECKED.add(entrant.name)


def _with_watchdog(agent: Agent, entrant: int, watchdog: Watchdog, singly: bool) -> Agent:
    def guarded(player: Agent) -> Agent:
        return watched(player, entrant, watchdog, singly) if is_user_code(player) else player

    return map_players(guarded, agent)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    jobs, answers = take_pipes()
    config, stem = pickle.load(jobs)
    watchdog = Watchdog(stem, config)
    watchdog.start()
    waiting: queue.SimpleQueue[Job] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(jobs, waiting, stem.parent), daemon=True).start()
    while True:
        pickle.dump(run_job(config, waiting.get(), watchdog), answers)
        answers.flush()


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes aside, where neither an agent's printing nor its child processes reach."""
    pipes, nowhere = (os.dup(0), os.dup(1)), os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: [os.dup2(nowhere, pipe) for pipe in pipes])
    return os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")


def _listen(jobs: BinaryIO, waiting: "queue.SimpleQueue[Job]", folder: Path) -> None:
    """Pass jobs on. The pipe closes if the parent is killed, and then the worker goes at once."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            waiting.put(pickle.load(jobs))
    shutil.rmtree(folder, ignore_errors=True)
    kill_with_children(os.getpid())


def kill_with_children(worker: int) -> None:
    """A worker leads a process group, where the system has those."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(worker, signal.SIGTERM)
        else:
            os.killpg(worker, signal.SIGKILL)
