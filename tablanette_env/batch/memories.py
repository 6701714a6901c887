"""The hidden states of recurrent policies, one for each seat of each game.

A state reads the observation with which each of its seat's turns begins, and then serves all the
actions of that move. So it depends on the moves that were made, and not on the order of a
capture's actions, and a deal's record is enough to work it out again.
"""

from typing import NamedTuple

import numpy as np

from ..engine.state import NO_KIND
from ..jit.arrays import Array
from .games import Games

_NEVER = -1


class Recalled(NamedTuple):
    """For the seats to move in some games. The flags are (games,) bool."""

    states: Array  # (games, size) float32
    is_due: Array  # a turn begins, which the state has yet to read
    is_blank: Array  # this is its first turn, and the state is all 0
    is_behind: Array  # the state is as the deal began, and has missed turns since


class Memories:
    """It tells from the games when a deal or a match has begun, so nobody has to reset it."""

    def __init__(self, games: int, players: int) -> None:
        self._latest = np.zeros((games, players, 0), np.float32)
        self._at_deal_start = self._latest.copy()
        # Of the turn that each state read last
        self._deal = np.full((games, players), _NEVER)
        self._move = np.full((games, players), _NEVER)

    def make_room(self, size: int) -> None:
        """For states of so many numbers. Any that are shorter use the first places."""
        if (more := size - self._latest.shape[2]) > 0:
            padding = (0, 0), (0, 0), (0, more)
            self._latest = np.pad(self._latest, padding)
            self._at_deal_start = np.pad(self._at_deal_start, padding)

    def recall(self, games: Games, where: Array, size: int, across_deals: bool) -> Recalled:
        records = games.state_with_hidden_cards
        seats = where, records["to_move"][where]
        deal = records["deal_number"][where]
        move = records["moves_made"][where]
        players = games.rules.players
        is_due = records["playing"][where] == NO_KIND
        is_first = is_due & (move < players)
        is_same_deal = self._deal[seats] == deal
        is_in_step = is_same_deal & ~is_first & (self._move[seats] == move - players * is_due)
        is_carried = across_deals & (deal > 0) & (self._deal[seats] <= deal)

        latest = self._latest[seats][:, :size]
        start = np.where(is_same_deal[:, None], self._at_deal_start[seats][:, :size], latest)
        start[~is_carried] = 0
        states = np.where(is_in_step[:, None], latest, start)
        return Recalled(states, is_due, is_first & ~is_carried, ~is_in_step & ~is_first)

    def keep(self, games: Games, where: Array, recalled: Recalled, states: Array) -> None:
        """`states` are the recalled ones, once they have read all their turns up to now."""
        records = games.state_with_hidden_cards
        seats = records["to_move"][where]
        size = states.shape[1]
        deal = records["deal_number"][where]
        is_new = self._deal[where, seats] != deal
        self._at_deal_start[where[is_new], seats[is_new], :size] = recalled.states[is_new]
        self._latest[where, seats, :size] = states
        self._deal[where, seats] = deal
        self._move[where, seats] = records["moves_made"][where]

    def lose_track(self, games: Games) -> None:
        """Where a turn begins, it may not follow the last one. What earlier deals left is kept."""
        self._move[games.state_with_hidden_cards["playing"] == NO_KIND] = _NEVER

    def arrays(self) -> dict[str, Array]:
        """For a snapshot, by game. There are none where nobody has a memory."""
        arrays = {
            "memory.latest": self._latest,
            "memory.at_deal_start": self._at_deal_start,
            "memory.deal": self._deal,
            "memory.move": self._move,
        }
        return arrays if self._latest.size else {}
