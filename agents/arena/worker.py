"""What an arena's worker process does: it loads two entrants, and plays a block between them."""

import functools
import pickle
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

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


def set_up_worker(config: ArenaConfig, folder: Path) -> Callable[[Job], JobResult]:
    warnings.filterwarnings("ignore", ".*other house rules")  # the parent has said so
    return functools.partial(run_job, config, watchdog=Watchdog(folder, config))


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
