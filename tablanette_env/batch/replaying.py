"""Whole deals as decks and actions, from which a batch of games can be played again."""

import numpy as np

from ..engine import replaying
from ..engine.replaying import ENDED
from ..errors import IllegalMoveError
from ..game.descriptions import workspace_of
from ..game.rules import Rules, blank_game
from ..jit.arrays import Array
from ..jit.threads import Threads
from .games import Games

__all__ = ["ENDED", "dealt_from", "replay", "retrace", "shuffled_decks"]


def shuffled_decks(games: Games) -> Array:
    """(games, cards) uint8: the card numbers from which their seeds dealt the current deals."""
    decks = np.empty((len(games), len(games.rules.pack)), np.uint8)
    replaying.write_decks(games._games, decks)
    return decks


def dealt_from(rules: Rules, decks: Array) -> Games:
    """First deals of these (games, cards) card numbers."""
    games = Games.from_state(rules, blank_game(rules), True, Threads(None))
    games = games.fork(np.zeros(len(decks), np.int64))
    games._open(games.indices, np.array(decks, np.uint8), new_match=True)
    return games


def retrace(games: Games, finished: Games, kept_seats: Array, actions: Array, kept: Array) -> None:
    """Let `games` catch up with `finished`, and add the actions that takes to each row's.

    `actions` is (games, steps) int8, with ENDED after each row's last. `kept` has that shape, and
    gets the entry of (games, players) `kept_seats` for each action's seat.
    """
    work = workspace_of(games._games)
    replaying.retrace(games._games, finished._games, kept_seats, actions, kept, work)


def replay(games: Games, actions: Array, kept: Array) -> tuple[Games, Array]:
    """Take the actions. Returns the position before each kept one, and whether it made a move."""
    positions = np.empty(np.count_nonzero(kept), games._games.dtype)
    moved = np.empty(len(positions), np.bool_)
    if replaying.replay(games._games, actions, kept, positions, moved) != len(positions):
        raise IllegalMoveError("The stored actions do not fit their decks.")
    return games._around(positions), moved
