"""The positions that a deal has been through, in any game, as far as one seat knows them."""

import numpy as np

from tablanette_env import Games, View
from tablanette_env.engine.api import MOVE, family
from tablanette_env.jit.arrays import Array

from .compiled import batches


class History:
    """Of the seat to move. The hands of earlier batches are known, as they have been played."""

    def __init__(self, view: View) -> None:
        now = view.state
        made = int(now["moves_made"][0])
        positions = np.empty(made + 1, now.dtype)
        positions[:1] = _first_position(now)
        self.moves = np.zeros(made, MOVE)
        batches.replay_moves(now, positions, self.moves)
        for tally in ("tally", "match_tally"):  # the replay began with the present scores
            positions[tally] -= positions[tally][-1] - now[tally][0]
        self.positions = Games.from_state(view.rules, positions)  # before each move, and now
        self._movers = positions["to_move"][:-1]
        self._is_in_batch = positions["stock_size"][:-1] == now["stock_size"]
        self._hands_now = now["hands"][0]

    def earlier_moves(self, seat: int) -> Array:
        """The numbers of its moves in the batches before this one."""
        return np.flatnonzero((self._movers == seat) & ~self._is_in_batch)

    def moves_in_batch(self, seat: int) -> Array:
        """The numbers of its moves in this batch."""
        return np.flatnonzero((self._movers == seat) & self._is_in_batch)

    def before(self, numbers: Array, guesses: Games) -> Games:
        """The position before each of these moves of this batch, for each guess in turn.

        A guess is the present position, with the unseen cards dealt in some way.
        """
        past = self.positions.fork(np.tile(numbers, len(guesses)))
        records = past.state_with_hidden_cards.reshape(len(guesses), len(numbers))
        guessed = guesses.state_with_hidden_cards[:, None]
        records["hands"] = records["hands"] & ~self._hands_now | guessed["hands"]
        records["stock"] = guessed["stock"]
        return past


def _first_position(now: Array) -> Array:
    first = now.copy()
    batches.take_back_moves(first)
    if buried := int(first["buried"][0]):  # the dealer is yet to play any of them
        shown = int(first["shown"][0])
        first["jacks_due"] = (buried & ~shown).bit_count()
        first["shown_due"] = family.counts_of(first, shown)
    return first
