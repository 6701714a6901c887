"""Has an agent play training decks, in worker processes once that is worth their start."""

import collections
import functools
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import cloudpickle
import numpy as np

from tablanette_env import Agent, Games, Rules
from tablanette_env.batch.instances import separate_instance
from tablanette_env.batch.lineup import Lineup, acts_on_batches
from tablanette_env.batch.replaying import ENDED, shuffled_decks
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed

from ...processes.pool import Pool
from .regrets import with_regrets
from .trajectories import Trajectories

BLOCK = 8  # deals that are played together
_BATCHED_BLOCK = 256  # where every agent plays in batches
_WORTH_WORKERS = 5.0  # seconds of play


class Demonstrator(NamedTuple):
    """In deal n the agent has every seat of side `n % sides`, or with no opponent, every seat."""

    rules: Rules
    agent: Agent
    opponent: Agent | None
    seed: int
    endings: int = 0  # times that each deal's last batch is dealt afresh and played again
    with_regrets: bool = False

    @property
    def block_size(self) -> int:
        """Slow play goes in small blocks, which workers can share."""
        agents = [self.agent, self.opponent or self.agent]
        is_quick = all(map(acts_on_batches, agents)) and not self.with_regrets
        return _BATCHED_BLOCK if is_quick else BLOCK

    def play(self, block: range) -> Trajectories:
        """The deals with these numbers, and then their endings."""
        rules = self.rules
        numbers = np.array(block)
        first = derive_seed(self.seed, "training")
        games = Games(rules, len(block), first + block.start)
        played = Trajectories.of_decks(rules, shuffled_decks(games))
        self._finish(played, games, numbers, derive_seed(first, "agents") + numbers)
        if self.endings:
            buried = [len(games.view(index, 0).buried_jacks) for index in range(len(games))]
            played = Trajectories.join([played, self._play_endings(played, block, buried)])
        return with_regrets(played, rules) if self.with_regrets else played

    def _play_endings(self, played: Trajectories, block: range, buried: list[int]) -> Trajectories:
        """Nobody has seen the last batch's cards, so the moves before it fit any order of them."""
        rules = self.rules
        rng = np.random.default_rng([self.seed, block.start])
        last_batch = rules.batch_sizes[-1] * rules.players
        decks, actions, kept, regrets = (part.repeat(self.endings, axis=0) for part in played)
        for deck, jacks in zip(decks, np.repeat(buried, self.endings), strict=True):
            end = len(deck) - (rules.show_bottom and not jacks)  # the dealer's known cards stay
            rng.shuffle(deck[jacks - last_batch : end])
        endings = Trajectories(decks, np.full_like(actions, ENDED), np.zeros_like(kept), regrets)
        games = endings.deal(rules)
        moves = describe(rules).deal_length - last_batch
        for step in range(actions.shape[1]):
            if len(where := np.flatnonzero(games.moves_made < moves)):
                endings.actions[where, step] = actions[where, step]
                games.step(actions[where, step], where)
        numbers = np.repeat(block, self.endings)
        self._finish(endings, games, numbers, rng.integers(1 << 62, size=len(games)))
        return endings

    def _finish(self, played: Trajectories, games: Games, numbers: Array, keys: Array) -> None:
        """Play the games to their end, and add those moves to `played`."""
        starts = games.fork(games.indices)
        agents = [each for each in (self.agent, self.opponent) if each is not None]
        if self.opponent is self.agent and not acts_on_batches(self.agent):
            agents[1] = separate_instance(self.agent)
        lineup = Lineup(games, agents, whole_match=False)
        for number in range(len(agents)):
            lineup.prepare_copies(number, self.rules.players)
        lineup.seated[:] = ~self._own_seats(numbers)
        lineup.keys[:] = keys
        lineup.begin_deal(np.arange(len(games)))
        lineup.advance()
        played.write(starts, games, self._own_seats(numbers))

    def _own_seats(self, numbers: Array) -> Array:
        """(deals, players) bool."""
        is_own: Array = (np.arange(self.rules.players) - numbers[:, None]) % self.rules.sides == 0
        return is_own | (self.opponent is None)


class Demonstrations:
    """Plays the first `deals` deals, as they are asked for. `jobs` changes only the speed.

    Once a worker fails, the rest is played here, where an error is the agent's own.
    """

    def __init__(self, demonstrator: Demonstrator, deals: int, jobs: int) -> None:
        self._demonstrator = demonstrator
        self._deals = deals
        self._jobs = jobs
        self._pool: Pool[range] | None = None

    def blocks(self, first: int, count: int) -> Iterator[Trajectories]:
        """Those of up to `count` deals, in order."""
        end = min(first + count, self._deals)
        size = self._demonstrator.block_size
        starts = range(first, end, size)
        waiting = collections.deque(range(start, min(start + size, end)) for start in starts)
        while waiting:
            if self._pool is None:
                yield self._play_here(waiting.popleft())
            else:
                yield from self._play_in_workers(self._pool, waiting)

    def close(self) -> None:
        self._jobs = 1
        if self._pool is not None:
            self._pool.close()
            self._pool = None

    def _play_here(self, block: range) -> Trajectories:
        started = time.perf_counter()
        played = self._demonstrator.play(block)
        seconds_left = (self._deals - block.stop) / len(block) * (time.perf_counter() - started)
        if seconds_left > _WORTH_WORKERS and self._jobs > 1:
            self._open_pool()
        return played

    def _open_pool(self) -> None:
        try:
            pickled = cloudpickle.dumps(self._demonstrator)
        except Exception:  # pickling can raise anything
            self.close()
        else:
            self._pool = Pool(functools.partial(_set_up_worker, pickled), self._jobs)

    def _play_in_workers(
        self, pool: Pool[range], waiting: collections.deque[range]
    ) -> Iterator[Trajectories]:
        """A block leaves `waiting` when it is yielded."""
        finished = {}
        for block, played in pool.run(waiting):
            if not isinstance(played, Trajectories):
                self.close()
                return
            finished[block] = played
            while waiting and waiting[0] in finished:
                yield finished.pop(waiting.popleft())


def _set_up_worker(pickled: bytes, _folder: Path) -> Callable[[range], Trajectories | None]:
    warnings.simplefilter("ignore")  # the parent has played a block, and so has given them
    demonstrator = functools.cache(lambda: pickle.loads(pickled))

    def play(block: range) -> Trajectories | None:
        try:
            return demonstrator().play(block)
        except (Exception, SystemExit):
            return None

    return play
