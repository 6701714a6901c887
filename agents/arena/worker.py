"""A worker process: it reads jobs on its standard input, and answers on its standard output."""

import os
import pickle
import signal
import sys
from pathlib import Path
from typing import Any, NamedTuple

from tablanette_env import Agent

from ..identity import identify
from ..learning.tensor_file import Tensors
from ..loading import load
from .blocks import Block, Setting, play_block
from .entrants import Entrant, warm_up
from .faults import NO_SEED, Fault, Forfeit
from .watch import Watch, watched

_LOADING_PATIENCE = 30  # times the limit for a move


class Job(NamedTuple):
    block: Block
    agent: Entrant
    opponent: Entrant
    singly: bool = False


class Outcome(NamedTuple):
    """A block's arrays, or else the faults that spoiled it."""

    arrays: Tensors
    faults: list[Fault]
    worker_died: bool = False


def run_job(setting: Setting, job: Job, watch: Watch) -> Outcome:
    """Entrants are loaded afresh for each block, so that nothing depends on earlier ones."""
    try:
        agent = _seat(job.agent, job.block.agent, setting, watch, job.singly)
        opponent = _seat(job.opponent, job.block.opponent, setting, watch, job.singly)
    except Forfeit as forfeit:
        return Outcome({}, [forfeit.fault])
    arrays, forfeits = play_block(setting, job.block, agent, opponent)
    return Outcome(arrays, [forfeit.fault for forfeit in forfeits])


def _seat(entrant: Entrant, number: int, setting: Setting, watch: Watch, singly: bool) -> Agent:
    with watch.call(number, None, NO_SEED, _LOADING_PATIENCE):
        source = entrant.source
        agent = load(source, seed=0) if isinstance(source, str) else pickle.loads(source)
        if identify(agent).key != entrant.key:
            raise RuntimeError("It has changed since the tournament began.")
    warm_up(agent, setting.rules)
    return watched(agent, number, watch, singly) if entrant.is_own else agent


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    # The pipes move aside, so that an agent's own printing and reading cannot disturb them.
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    first: Any = pickle.load(jobs)
    setting, stem = first
    watch = Watch(Path(stem), setting.time_limit)
    watch.attach()
    try:
        while True:
            pickle.dump(run_job(setting, pickle.load(jobs), watch), answers)
            answers.flush()
    except (EOFError, BrokenPipeError):  # the parent has gone
        os._exit(0)
