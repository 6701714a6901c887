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
        self.moves = np.zeros(made, MOVE)
        positions = _replayed(now, self.moves)[0]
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


def own_turns(games: Games) -> Games:
    """For each game in turn, the position at the start of each turn of its seat to move.

    The last is that of the present turn. The games must have made as many moves.
    """
    now = games.state_with_hidden_cards
    made = int(now["moves_made"][0])
    positions = Games.from_state(games.rules, _replayed(now, np.zeros(made, MOVE)).ravel())
    own = np.arange(made, -1, -games.rules.players)[::-1]
    return positions.fork((games.indices[:, None] * (made + 1) + own).ravel())


def _replayed(now: Array, moves: Array) -> Array:
    """(games, moves + 1) records: before each move, and after the last. It fills `moves` too."""
    positions = np.empty((len(now), len(moves) + 1), now.dtype)
    as_bytes = positions.view(np.uint8)  # far faster to copy than by field
    as_bytes[:, : now.itemsize] = now.view(np.uint8).reshape(len(now), -1)
    for own in positions:
        batches.take_back_moves(own)
    for index in np.flatnonzero(now["buried"]).tolist():
        _bury_again(positions[index, :1])
    for game, own in zip(now[:, None], positions, strict=True):
        batches.replay_moves(game, own, moves)
    for tally in ("tally", "match_tally"):  # the replay began with the present scores
        positions[tally] -= (positions[tally][:, -1] - now[tally])[:, None]
    return positions


def _bury_again(first: Array) -> None:
    """The dealer is yet to play any of the buried cards."""
    shown = int(first["shown"][0])
    first["jacks_due"] = (int(first["buried"][0]) & ~shown).bit_count()
    first["shown_due"] = family.counts_of(first, shown)
