"""Episodes in which the learner holds several seats, or meets its own past."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tablanette_env import Agent
from tablanette_env.agent import BatchAgent
from tablanette_env.engine import episodes as engine
from tablanette_env.engine.state import Array
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.rewards import RewardFunction, own_rewards
from tablanette_env.lineup import VACANT
from tablanette_env.observations import Observation

from .compiled.seats import SEAT, settle_seats


class StandIn(BatchAgent):
    """Holds a place in a mix of opponents for whoever is then seated instead."""

    def act(self, observations: Observation, masks: Array, uniforms: Array) -> Array:
        raise AssertionError("A stand-in is never seated.")


STAND_INS = {"self": StandIn(0), "pool": StandIn(0)}


class SelfPlayEpisodes(Episodes):
    """`opponent` and `partner` may name the STAND_INS.

    A step is taken by whichever of the learner's seats is to move. Each seat is paid exactly what
    the environment would pay a learner that sat there alone.
    """

    def __init__(self, game: str, size: int, pool_size: int, **options: Any) -> None:
        super().__init__(game, size, **options)
        self._first_snapshot = len(self._lineup.agents)
        self._lineup.add_batch_agents([STAND_INS["pool"]] * pool_size)
        self._snapshot = 0
        self._seats = np.zeros((size, self.rules.players), SEAT)
        self._seats_reported = np.zeros((self.rules.players, *self._reported.shape), np.int32)

    def set_pool(self, snapshots: Sequence[Agent], drawn: int) -> None:
        """Episodes that begin from now on meet `snapshots[drawn]` at every seat of the pool's."""
        first = self._first_snapshot
        self._lineup.agents[first : first + len(snapshots)] = snapshots
        self._snapshot = drawn

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array]:
        """As in `Episodes`, but the rewards are (size, players), and no episode may be over."""
        records, movers = self._records, self.games.to_move
        records["moves"] += self.games.step(actions)
        self._seats["is_owed"][self.all, movers] = 1
        self._lineup.advance()

        rewards, is_due = np.zeros(self._seats.shape), np.zeros(self._seats.shape, np.bool_)
        scheme = self._whole_match, self._reward
        settle_seats(self.games._games, records, self._seats, *scheme, rewards, is_due)
        done, abandoned = records["status"] != engine.RUNNING, records["status"] == engine.ABANDONED
        if self._own_reward is not None:
            self._pay_seats(self._own_reward, is_due, done, rewards)
        return rewards, done & ~abandoned, abandoned, self.all[done]

    def _pay_seats(self, pay: RewardFunction, is_due: Array, done: Array, rewards: Array) -> None:
        tally, sides = self.games._games["match_tally"], self.rules.sides
        for seat, (due, reported) in enumerate(zip(is_due.T, self._seats_reported, strict=True)):
            if due.any():
                gained = (tally - reported)[..., :sides].astype(np.int64)
                side = np.full(len(due), seat % sides)
                rewards[due, seat] = own_rewards(pay, gained, side, done)[due]
                reported[due] = tally[due]

    def _seat_everybody(self, where: Array, seat: int | None) -> None:
        super()._seat_everybody(where, seat)
        seated = self._lineup.seated[where]
        for number, agent in enumerate(self._opponents.agents):
            if agent is STAND_INS["self"]:
                seated[seated == number] = VACANT
            elif agent is STAND_INS["pool"]:
                seated[seated == number] = self._first_snapshot + self._snapshot
        self._lineup.seated[where] = seated
        self._seats[where], self._seats_reported[:, where] = np.zeros(1, SEAT), 0

    def _arrays(self) -> dict[str, Array]:
        own = {f"seat.{name}": self._seats[name] for name in SEAT.names or ()}
        return super()._arrays() | own | {"seat.reported": self._seats_reported}
