"""A watchdog for a user's agent in a worker: it enforces the time limit and locates failures.

Before each call, the position goes into a file that outlives the process. `faulthandler` writes
the traceback of a crash beside it, and ends a call that overruns, even one that holds the GIL.
"""

import contextlib
import faulthandler
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numba.core import event

from tablanette_env import Agent, IllegalMoveError, Move, View
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.game.deal import take_view
from tablanette_env.game.descriptions import describe
from tablanette_env.game.record import play_move
from tablanette_env.jit.arrays import Array

from ..players.policy import PolicyAgent
from .blocks import ArenaConfig
from .faults import NO_SEED, Fault, Forfeit, own_traceback

NO_ENTRANT = -1
OVERRAN = "overran the time limit"


class Watchdog(event.Listener):
    """One worker's two files. The worker calls `start`, and its parent `read_fault`."""

    def __init__(self, stem: Path, config: ArenaConfig) -> None:
        self._rules = config.rules
        self._time_limit = config.time_limit
        numbers = [(name, np.int64) for name in ("entrant", "seed", "has_view")]
        self._layout = np.dtype([*numbers, ("game", describe(config.rules).record)])
        self._record_path = stem.with_suffix(".call")
        self._trace_path = stem.with_suffix(".trace")
        self._allowed = 0.0  # seconds, for the call in progress
        self._compiling = 0

    def start(self) -> None:
        self._call_record = np.asarray(np.memmap(self._record_path, self._layout, "w+", shape=1))
        self._call_record["entrant"] = NO_ENTRANT
        self._trace = self._trace_path.open("w", encoding="utf-8")
        faulthandler.enable(self._trace, all_threads=False)
        event.register("numba:compiler_lock", self)

    def on_start(self, _event: Any) -> None:
        """Numba has begun to compile, perhaps our own code, and that time is not the agent's."""
        self._compiling += 1
        faulthandler.cancel_dump_traceback_later()

    def on_end(self, _event: Any) -> None:
        self._compiling -= 1
        self._start_clock()

    def _start_clock(self) -> None:
        if self._allowed and not self._compiling:
            faulthandler.dump_traceback_later(self._allowed, exit=True, file=self._trace)

    @contextlib.contextmanager
    def call(self, entrant: int, view: View | None, seed: int, factor: int = 1) -> Iterator[None]:
        """Run an entrant's code for `factor` time limits. What it raises becomes a `Forfeit`."""
        record = self._call_record
        record["seed"] = seed
        record["has_view"] = view is not None
        if view is not None:
            record["game"] = view.state
        record["entrant"] = entrant
        self._allowed = factor * self._time_limit
        self._start_clock()
        try:
            yield
        except BaseException as error:
            problem = f"raised {type(error).__name__}"
            raise Forfeit(Fault(entrant, problem, own_traceback(error), view, seed)) from None
        finally:
            self._allowed = 0
            faulthandler.cancel_dump_traceback_later()
            record["entrant"] = NO_ENTRANT

    def read_fault(self, status: int) -> Fault | None:
        """After the worker has died: the fault, if that was during an entrant's call."""
        if not self._trace_path.exists():
            return None
        record = np.frombuffer(self._record_path.read_bytes(), self._layout)
        if record["entrant"][0] == NO_ENTRANT:
            return None
        trace = self._trace_path.read_text(encoding="utf-8", errors="replace")
        problem = f"ended its worker process, with status {status}"
        if trace.startswith("Timeout"):
            problem = f"{OVERRAN} of {self._time_limit:g} s a move"
        games = record["game"].copy()
        has_view = record["has_view"][0]
        view = take_view(self._rules, games, 0, games["to_move"][0]) if has_view else None
        return Fault(int(record["entrant"][0]), problem, trace, view, int(record["seed"][0]))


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
            play_move(view.state.copy(), 0, move)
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


def watched(agent: Agent, entrant: int, watchdog: Watchdog, singly: bool) -> Agent:
    """With `singly`, a policy too is asked one game at a time, so that a failure has a position."""
    if isinstance(agent, PolicyAgent) and acts_on_batches(agent) and not singly:
        return _WatchedPolicy(agent, entrant, watchdog)
    return _Watched(agent, entrant, watchdog)
