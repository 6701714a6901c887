"""Splits pairings into blocks, and gets each from the store or else from the workers."""

import collections
import contextlib
import itertools
from collections.abc import Generator, Iterable, Iterator, Sequence

from tqdm import tqdm

from tablanette_env import Rules
from tablanette_env.errors import positive_number, true_or_false, whole_number
from tablanette_env.jit.threads import usable_cores

from ..cluster.dispatch import Dispatcher
from ..io.tensor_file import Tensors
from ..players.groups import map_players
from ..players.loading import AgentLike, load
from ..processes.pool import Pool
from .blocks import ArenaConfig, Block, play_block
from .entrants import (
    Entrant,
    check_line_up,
    choose_rules,
    enter,
    load_entrant,
    name_entrants,
    warm_up,
)
from .evaluation import fresh_copy
from .faults import AgentError, Fault, explain
from .learned_decks import require_new_decks
from .mirror import read_decks
from .pairings import Pair
from .store import Store
from .worker import Job, JobResult
from .worker_pool import open_pool, play_on_cluster, result_of

DEFAULT_TIME_LIMIT = 10.0  # seconds for one move of a user's agent
MAX_JOBS = 1024
# Decks in a block, by (matches?, both entrants act on batches?). They are part of the stored
# format: other sizes would find none of the old blocks.
_SIZES = {(False, True): 500, (False, False): 25, (True, True): 100, (True, False): 3}

Workers = Pool[Job] | Dispatcher


def set_up(
    specs: Sequence[AgentLike],
    game: str | None,
    players: int | None,
    rules: object,
    seed: int,
    decks: str,
    deals: int,
    keep_going: bool,
    time_limit: float,
) -> tuple[ArenaConfig, list[Entrant]]:
    """What a tournament and a comparison both check and load before any play."""
    seed = whole_number("seed", seed, 0)
    decks = read_decks(decks)
    keep_going = true_or_false("keep_going", keep_going)
    time_limit = min(positive_number("time_limit", time_limit), 86_400)
    loaded = [load_entrant(spec) for spec in specs]
    names = name_entrants(specs, loaded, distinct=True)
    chosen = choose_rules(loaded, game, players, rules)
    for agent in loaded:  # each takes either role
        check_line_up(agent, [], chosen)
        map_players(fresh_copy, agent)  # which a worker could not refuse in plain words
    require_new_decks(dict(zip(names, loaded, strict=True)), chosen, seed, decks, deals)
    config = ArenaConfig(chosen, seed, decks, keep_going, time_limit)
    # Once here, so that the workers find everything compiled
    for agent in loaded:
        warm_up(agent, chosen)
    play_block(config, Block(0, 1, first=0, decks=1), load("greedy"), load("greedy"))
    return config, [enter(*entry) for entry in zip(names, specs, loaded, strict=True)]


def read_jobs(jobs: int | None) -> int:
    return usable_cores() if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS)


def pairs_to_play(entrants: list[Entrant], rules: Rules) -> list[Pair]:
    """With three players, one against two is another pairing than two against one."""
    if rules.sides == 3:
        return list(itertools.permutations(range(len(entrants)), 2))
    # An order of their own, so that listing entrants otherwise finds the same stored blocks
    order = sorted(range(len(entrants)), key=lambda n: entrants[n].key or entrants[n].name)
    return list(itertools.combinations(order, 2))


def blocks_of(
    entrants: list[Entrant],
    pairs: list[Pair],
    decks: int,
    store: Store | None,
    whole_match: bool = False,
) -> Iterator[Block]:
    """A pairing that was stored in small blocks, before its entrants were batched, keeps them."""
    small = _SIZES[whole_match, False]
    for agent, opponent in pairs:
        size = _SIZES[whole_match, entrants[agent].is_batched and entrants[opponent].is_batched]
        if store and store.has_any_from(Block(agent, opponent, small, small, whole_match)):
            size = small
        for first in range(0, decks, size):
            yield Block(agent, opponent, first, min(size, decks - first), whole_match)


class Scheduler:
    def __init__(self, config: ArenaConfig, entrants: list[Entrant], store: Store | None) -> None:
        self._config = config
        self._entrants = entrants
        self._store = store
        self.faults: dict[Pair, list[Fault]] = collections.defaultdict(list)
        self.played = self.reused = 0  # blocks
        self._first_results: dict[Block, JobResult] = {}  # of blocks that are being played again
        self._given_up: set[Pair] = set()

    def run(
        self, blocks: Iterable[Block], decks: int, jobs: int | Dispatcher, progress: bool
    ) -> Generator[tuple[Block, Tensors], None, None]:
        """Finished blocks, in any order. One in which somebody forfeited is left out.

        `decks` is their total, for the progress bar; `jobs` a number of processes, or a cluster.
        """
        bar = tqdm(total=decks, unit=" decks", leave=False, disable=None if progress else True)
        with bar, contextlib.ExitStack() as stack:
            pool = open_pool(self._config, jobs) if isinstance(jobs, int) else jobs
            if isinstance(pool, Pool):
                stack.callback(pool.close)
            for block in blocks:
                while pool.is_full:
                    yield from self._collect(pool, bar)
                if (block.agent, block.opponent) in self._given_up:
                    bar.update(block.decks)
                elif self._store is not None and (arrays := self._store.read(block)) is not None:
                    self.reused += 1
                    bar.update(block.decks)
                    yield block, arrays
                else:
                    agent = self._entrants[block.agent]
                    opponent = self._entrants[block.opponent]
                    self._submit(pool, Job(block, agent, opponent))
            while pool.is_busy:
                yield from self._collect(pool, bar)

    def _submit(self, pool: Workers, job: Job) -> None:
        if isinstance(pool, Pool):
            pool.submit(job)
        else:
            pool.submit(job, play_on_cluster, self._config, job)

    def _collect(self, pool: Workers, bar: tqdm) -> Iterator[tuple[Block, Tensors]]:
        if (ended := pool.poll()) is None:
            return
        job, answer = ended
        result = result_of(self._config, answer)
        if job.singly:  # a fault that only whole batches bring on is still a fault
            in_batches = self._first_results.pop(job.block)
            result = result if result.faults else in_batches
        if not result.faults:
            self.played += 1
            bar.update(job.block.decks)
            if self._store is not None:
                self._store.write(job.block, result.arrays)
            yield job.block, result.arrays
            return

        fault = result.faults[0]
        pairing = (job.block.agent, job.block.opponent)
        culprit = self._entrants[fault.entrant]
        if culprit.has_batched and not job.singly:
            self._first_results[job.block] = result
            self._submit(pool, job._replace(singly=True))  # to find the position
        elif self._config.keep_going:
            bar.update(job.block.decks)
            self.faults[pairing] += result.faults
            if result.worker_died:  # each further game might cost the whole time limit
                self._given_up.add(pairing)
        else:
            message = (
                f"{culprit.name} {fault.problem}. Finished blocks are kept, and --keep-going would "
                f"go on.\n\n{explain(fault)}"
            )
            raise AgentError(message, fault.view, fault.seed)
