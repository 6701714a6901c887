"""Whole deals as decks and actions: a few hundred bytes each, from which observations follow."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tablanette_env import Games, Rules
from tablanette_env.batch.replaying import ENDED, dealt_from, replay, retrace
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array

_AT_ONCE = 64  # deals that are replayed together, so that their positions stay in the cache


class Labels(NamedTuple):
    """Each has an entry for every step that is kept, by deal and then in the order of play."""

    actions: Array  # int64
    returns: Array  # float32: the margin that the mover's side makes in the rest of the deal
    seats: Array  # int64
    moved: Array  # bool: the action completes a move


class Trajectories(NamedTuple):
    decks: Array  # (deals, cards) uint8
    actions: Array  # (deals, most steps) int8: of every seat, and then ENDED
    kept: Array  # (deals, most steps) bool: the steps to learn from
    regrets: Array  # (deals, most steps, 0 or max_legal_actions) uint8: see `regrets.py`

    @classmethod
    def of_decks(cls, rules: Rules, decks: Array) -> "Trajectories":
        """Before any move. A move can have a first and a last action, beside one for each card."""
        game = describe(rules)
        shape = len(decks), 2 * game.deal_length + len(game.pack)
        blanks = np.zeros(shape, np.bool_), np.zeros((*shape, 0), np.uint8)
        return cls(decks, np.full(shape, ENDED, np.int8), *blanks)

    def write(self, games: Games, finished: Games, kept_seats: Array) -> None:
        """Add the later moves of `finished` to the rows. `games` stand where the rows end."""
        retrace(games, finished, kept_seats, self.actions, self.kept)

    def deal(self, rules: Rules) -> Games:
        return dealt_from(rules, self.decks)

    @classmethod
    def join(cls, parts: Sequence["Trajectories"]) -> "Trajectories":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def split(self, size: int) -> list["Trajectories"]:
        firsts = range(0, len(self.decks), size)
        return [Trajectories(*(part[first : first + size] for part in self)) for first in firsts]

    def replay(self, rules: Rules, look: Callable[[Games, slice], None]) -> Labels:
        """Calls `look(positions, rows)` for the kept steps, in order. `rows` are of `Labels`."""
        parts = []
        row = 0
        for part in self.split(_AT_ONCE):
            games = part.deal(rules)
            positions, moved = replay(games, part.actions, part.kept)
            look(positions, slice(row, row := row + len(positions)))
            seats = positions.to_move
            sides = seats % rules.sides
            final = _margins(games)[part.kept.nonzero()[0], sides]
            returns = final - _margins(positions)[positions.indices, sides]
            actions = part.actions[part.kept].astype(np.int64)
            parts.append(Labels(actions, returns.astype(np.float32), seats, moved))
        return Labels(*map(np.concatenate, zip(*parts, strict=True)))


def expected_steps(rules: Rules, deals: int, every_seat: bool, endings: int = 0) -> int:
    """A little more than most agents take, for checking the memory before any play."""
    moves = describe(rules).deal_length + endings * rules.batch_sizes[-1] * rules.players
    return deals * moves * 5 // 4 // (1 if every_seat else rules.sides)


def _margins(games: Games) -> Array:
    """(games, sides): each side's points, less the mean of the others'."""
    scores = games.scores
    everybody = scores @ np.ones((games.rules.sides, 1))  # NumPy is slow to sum short rows
    return scores - (everybody - scores) / (games.rules.sides - 1)
