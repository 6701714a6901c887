"""A watchdog for a user's agent in a worker: it enforces the time limit and locates failures.

Before each call, the position goes into a file that outlives the process. The worker's `Clock`
ends a call that overruns, and writes the traceback of that or of a crash beside it.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tablanette_env import Agent, Games, IllegalMoveError, Move, Rules, View
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.batch.memories import Memories
from tablanette_env.game.deal import take_view
from tablanette_env.game.descriptions import describe
from tablanette_env.game.record import play_move
from tablanette_env.game.rules import copy_of
from tablanette_env.jit.arrays import Array

from ..players.policy import PolicyAgent
from ..processes.clock import TRACE_FILE, Clock
from ..processes.pool import Death
from .blocks import ArenaConfig
from .faults import NO_SEED, Fault, Forfeit, own_traceback

NO_ENTRANT = -1
_CALL_FILE = "call"


def _call_layout(rules: Rules) -> np.dtype:
    numbers = [(name, np.int64) for name in ("entrant", "seed", "has_view")]
    return np.dtype([*numbers, ("game", describe(rules).record)])


class Watchdog:
    """One for a worker, made in its folder."""

    def __init__(self, folder: Path, config: ArenaConfig) -> None:
        self._time_limit = config.time_limit
        mapped = np.memmap(folder / _CALL_FILE, _call_layout(config.rules), "w+", shape=1)
        self._call_record = np.asarray(mapped)
        self._call_record["entrant"] = NO_ENTRANT
        self._clock = Clock(folder)

    @contextlib.contextmanager
    def call(self, entrant: int, view: View | None, seed: int, factor: int = 1) -> Iterator[None]:
        """Run an entrant's code for `factor` time limits. What it raises becomes a `Forfeit`."""
        record = self._call_record
        record["seed"] = seed
        record["has_view"] = view is not None
        if view is not None:
            record["game"] = view.state
        record["entrant"] = entrant
        self._clock.start(factor * self._time_limit)
        try:
            yield
        except BaseException as error:
            problem = f"raised {type(error).__name__}"
            raise Forfeit(Fault(entrant, problem, own_traceback(error), view, seed)) from None
        finally:
            self._clock.stop()
            record["entrant"] = NO_ENTRANT


def read_fault(config: ArenaConfig, death: Death) -> Fault | None:
    """The fault, if the worker died during an entrant's call."""
    if TRACE_FILE not in death.files:  # it had not got as far as its watchdog
        return None
    record = np.frombuffer(death.files[_CALL_FILE], _call_layout(config.rules))
    if record["entrant"][0] == NO_ENTRANT:
        return None
    problem = f"ended its worker process, with status {death.status}"
    if death.overran:
        problem = f"overran the time limit of {config.time_limit:g} s a move"
    games = record["game"].copy()
    has_view = record["has_view"][0]
    view = take_view(config.rules, games, 0, games["to_move"][0]) if has_view else None
    return Fault(int(record["entrant"][0]), problem, death.trace, view, int(record["seed"][0]))


class _Watched:
    def __init__(self, agent: Agent, entrant: int, watchdog: Watchdog) -> None:
        self._agent = agent
        self._entrant = entrant
        self._seed = NO_SEED
        self._is_reset = True
        # A function, which the agent's deep copies share
        self._call = lambda view, seed: watchdog.call(entrant, view, seed)

    def reset(self, seed: int) -> None:
        self._is_reset = not hasattr(self._agent, "reset")
        self._seed = NO_SEED if self._is_reset else seed

    def choose(self, view: View) -> Move:
        with self._call(view, self._seed):
            # Put off until now, so that a failure in it ends one game, as a failure here does
            if not self._is_reset:
                self._is_reset = True
                self._agent.reset(self._seed)  # type: ignore[attr-defined]
            move = self._agent.choose(view)
        try:
            play_move(copy_of(view.state), 0, move)
        except IllegalMoveError as error:
            fault = Fault(self._entrant, "made an illegal move", f"{error}\n", view, self._seed)
            raise Forfeit(fault) from None
        return move


class _WatchedPolicy(PolicyAgent):
    def __init__(self, agent: PolicyAgent, entrant: int, watchdog: Watchdog) -> None:
        super().__init__(agent.policy, agent.previews, agent.sample, seed=0)
        self._agent = agent
        self._entrant = entrant
        self._watchdog = watchdog
        self._options = agent.observation_options

    def act(self, observations: Any, masks: Array, uniforms: Array) -> Array:
        with self._watchdog.call(self._entrant, None, NO_SEED):
            return self._agent.act(observations, masks, uniforms)

    def act_from(self, memories: Memories, games: Games, where: Array, uniforms: Array) -> Array:
        with self._watchdog.call(self._entrant, None, NO_SEED):
            return self._agent.act_from(memories, games, where, uniforms)


def watched(agent: Agent, entrant: int, watchdog: Watchdog, singly: bool) -> Agent:
    """With `singly`, a policy too is asked one game at a time, so that a failure has a position."""
    if isinstance(agent, PolicyAgent) and acts_on_batches(agent) and not singly:
        return _WatchedPolicy(agent, entrant, watchdog)
    return _Watched(agent, entrant, watchdog)
