"""The base class of a user's agent that plans on a batch of games, as a search does."""

from __future__ import annotations

from abc import abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ..engine import kernels, seating
from ..engine.seating import SEED_MASK
from ..game.descriptions import workspace_of
from ..game.record import FIRST
from ..game.rules import Rules
from ..jit.arrays import Array
from ..jit.threads import Threads
from .agent import CompiledAgent
from .games import Games


class GamesAgent(CompiledAgent):
    """Subclass this, and write `act`, for an agent that is handed many games at once.

    They are copies, in which all that the seat to move has not seen is dealt afresh. So the agent
    may fork them, step them and look at every hand, and cannot cheat. One object plays every seat
    and game, so it must keep no memory of one.
    """

    @abstractmethod
    def act(self, games: Games, seeds: Array) -> ArrayLike:
        """(games,) legal actions, for the seats to move. `seeds` has a whole number for each game.

        Where an action leaves a capture unfinished, that game comes again.
        """

    def play_in(
        self,
        rules: Rules,
        games: Array,
        where: Array,
        rng: Array,
        auto_batch: bool,
        threads: Threads,
    ) -> None:
        batch = Games.from_state(rules, games, auto_batch, threads)
        while len(where):
            uniforms = np.empty(len(where))
            seating.draw_uniforms(games, where, rng, uniforms)
            seeds = (uniforms * SEED_MASK).astype(np.int64)
            actions = self.act(_redealt(batch, where, seeds), seeds)
            where = where[~batch.step(actions, where)]


def _redealt(batch: Games, where: Array, seeds: Array) -> Games:
    """Each game's shuffle depends on its seed and its view, and not on the rest of the batch."""
    records = batch.fork(where).state_with_hidden_cards
    seats = records["to_move"].copy()
    work = workspace_of(records)
    for row, seed in enumerate(seeds.tolist()):
        kernels.determinize(records[row : row + 1], FIRST, seats[row : row + 1], seed, work)
    return Games.from_state(batch.rules, records, True, batch.threads)
