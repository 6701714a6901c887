"""Episodes in which the learner holds several seats, or meets its own past."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import Agent
from ..batch.agent import BatchAgent
from ..engine import episodes as engine
from ..engine.episodes import SEAT, settle_seats
from ..engine.seating import NO_BOT, VACANT
from ..errors import TablanetteError
from ..jit.arrays import Array
from ..observations.arrays import Observation, ObservationBuffer
from .episodes import Episodes
from .rewards import RewardFunction, own_rewards

SELF, POOL = "self", "pool"  # as opponents: the learner as it is now, and as it was


class Placeholder(BatchAgent):
    """Holds a place in a mix of opponents for whoever is then seated instead."""

    def act(self, observations: Observation, masks: Array, uniforms: Array) -> Array:
        raise AssertionError("A placeholder is never seated.")


PLACEHOLDERS = {SELF: Placeholder(0), POOL: Placeholder(0)}


class SelfPlayEpisodes(Episodes):
    """`opponent` and `partner` may name the PLACEHOLDERS.

    A step is taken by whichever of the learner's seats is to move. Each seat is paid exactly what
    the environment would pay a learner that sat there alone.
    """

    def __init__(self, game: str, size: int, pool_size: int, **options: Any) -> None:
        super().__init__(game, size, **options)
        self.rewards = np.zeros((size, self.rules.players))  # of the latest step
        self._seats = np.zeros((size, self.rules.players), SEAT)
        self._seats_reported = np.zeros((self.rules.players, *self._reported.shape), np.int32)

        agents = self._opponents.agents
        is_self, is_pool = (
            np.array([a is PLACEHOLDERS[name] for a in agents]) for name in (SELF, POOL)
        )
        self._seating["seated_as"][is_self] = VACANT
        self._pool_placeholder = np.flatnonzero(is_pool)
        self._first_snapshot = len(agents)
        self._needs_lineup = NO_BOT in self._seating["bot"][~is_self]
        if is_pool.any():
            self.lineup.add_batch_agents([PLACEHOLDERS[POOL]] * pool_size)
            slots = np.zeros(pool_size, engine.OPPONENT)
            slots["bot"] = NO_BOT
            self._seating = np.concatenate([self._seating, slots])

    def set_opponent(self, opponent: Any) -> None:
        raise TablanetteError("A self-play run seats its own opponents. Set env.opponent instead.")

    def set_pool(self, snapshots: Sequence[Agent], drawn: int) -> None:
        """Episodes that begin from now on meet `snapshots[drawn]` at every seat of the pool's."""
        if len(self._pool_placeholder):
            first = self._first_snapshot
            self.lineup.agents[first : first + len(snapshots)] = snapshots
            self._seating["seated_as"][self._pool_placeholder] = first + drawn

    def step(self, actions: Array, then: int = 0, into: ObservationBuffer | None = None) -> None:
        """It fills `rewards` as well as `results`, and always restarts the episodes that end."""
        games = self.games._games
        lineup = self.lineup
        self._require_legal(actions)
        movers = self.games.to_move
        if self._needs_lineup:
            self._run(engine.ACT, actions)
            lineup.advance()
        self._run(engine.SETTLE if self._needs_lineup else engine.ACT | engine.SETTLE, actions)

        is_due = np.empty(self._seats.shape, np.bool_)
        settle_seats(games, self._records, self._seats, movers, self._reward, self.rewards, is_due)
        if self._own_reward is not None:
            self._pay_seats(self._own_reward, is_due)
        if lineup.asks_singly:
            self.reset(self.ended)
        else:
            self._run(engine.RESTART_ENDED, actions)
            if self._needs_lineup:
                lineup.advance()

    def _pay_seats(self, pay: RewardFunction, is_due: Array) -> None:
        done = self._records["status"] != engine.RUNNING
        tally = self.games._games["match_tally"]
        sides = self.rules.sides
        for seat, (due, reported) in enumerate(zip(is_due.T, self._seats_reported, strict=True)):
            if due.any():
                gained = (tally - reported)[..., :sides].astype(np.int64)
                side = np.full(len(due), seat % sides)
                self.rewards[due, seat] = own_rewards(pay, gained, side, done)[due]
                reported[due] = tally[due]
            reported[done] = 0

    def _arrays(self) -> dict[str, Array]:
        own = {f"seat.{name}": self._seats[name] for name in SEAT.names or ()}
        return super()._arrays() | own | {"seat.reported": self._seats_reported}
