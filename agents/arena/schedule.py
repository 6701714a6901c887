"""Gets blocks played: from the store if it has them, and otherwise by the workers."""

import collections
import contextlib
import itertools
from collections.abc import Generator, Iterable, Iterator

from tqdm import tqdm

from tablanette_env import Rules

from ..cluster.dispatch import Dispatch
from ..io.tensor_file import Tensors
from .blocks import Block, Setting
from .cluster_pool import ClusterPool
from .entrants import Entrant
from .faults import AgentError, Fault, explain
from .store import Store
from .worker import Job, Outcome
from .worker_pool import WorkerPool

# Decks in a block, by (matches?, both entrants act on batches?). They are part of the stored
# format: other sizes would find none of the old blocks.
_SIZES = {(False, True): 500, (False, False): 25, (True, True): 100, (True, False): 3}


def pairs_to_play(field: list[Entrant], rules: Rules) -> list[tuple[int, int]]:
    """With three players, one against two is another pairing than two against one."""
    if rules.sides == 3:
        return list(itertools.permutations(range(len(field)), 2))
    # An order of their own, so that listing entrants otherwise finds the same stored blocks
    order = sorted(range(len(field)), key=lambda n: field[n].key or field[n].name)
    return list(itertools.combinations(order, 2))


def blocks_of(
    entrants: list[Entrant], agent: int, opponent: int, decks: int, whole_match: bool = False
) -> Iterator[Block]:
    size = _SIZES[whole_match, entrants[agent].is_batched and entrants[opponent].is_batched]
    for first in range(0, decks, size):
        yield Block(agent, opponent, first, min(size, decks - first), whole_match)


class Schedule:
    def __init__(
        self, setting: Setting, entrants: list[Entrant], store: Store | None, jobs: int | Dispatch
    ) -> None:
        """`jobs` is a number of processes here, or a cluster."""
        self._setting, self._entrants, self._store, self._jobs = setting, entrants, store, jobs
        self.faults: dict[tuple[int, int], list[Fault]] = collections.defaultdict(list)
        self.played = self.reused = 0  # blocks
        self._first_outcomes: dict[Block, Outcome] = {}  # of blocks that are being played again
        self._given_up: set[tuple[int, int]] = set()

    def run(
        self, blocks: Iterable[Block], bar: tqdm
    ) -> Generator[tuple[Block, Tensors], None, None]:
        """Finished blocks, in any order. One in which somebody forfeited is left out."""
        setting, jobs = self._setting, self._jobs
        pool = WorkerPool(setting, jobs) if isinstance(jobs, int) else ClusterPool(setting, jobs)
        with contextlib.closing(pool):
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
                    agent, opponent = self._entrants[block.agent], self._entrants[block.opponent]
                    pool.submit(Job(block, agent, opponent))
            while pool.is_busy:
                yield from self._collect(pool, bar)

    def _collect(
        self, pool: WorkerPool | ClusterPool, bar: tqdm
    ) -> Iterator[tuple[Block, Tensors]]:
        if (ended := pool.poll()) is None:
            return
        job, outcome = ended
        if job.singly:  # a fault that only whole batches bring on is still a fault
            in_batches = self._first_outcomes.pop(job.block)
            outcome = outcome if outcome.faults else in_batches
        if not outcome.faults:
            self.played += 1
            bar.update(job.block.decks)
            if self._store is not None:
                self._store.write(job.block, outcome.arrays)
            yield job.block, outcome.arrays
            return

        fault, pairing = outcome.faults[0], (job.block.agent, job.block.opponent)
        culprit = self._entrants[fault.entrant]
        if culprit.is_own and culprit.is_batched and not job.singly:
            self._first_outcomes[job.block] = outcome
            pool.submit(job._replace(singly=True))  # to find the position
        elif self._setting.keep_going:
            bar.update(job.block.decks)
            self.faults[pairing] += outcome.faults
            if outcome.worker_died:  # each further game might cost the whole time limit
                self._given_up.add(pairing)
        else:
            message = (
                f"{culprit.name} {fault.problem}. Finished blocks are kept, and --keep-going would "
                f"go on.\n\n{explain(fault)}"
            )
            raise AgentError(message, fault.view, fault.seed)
