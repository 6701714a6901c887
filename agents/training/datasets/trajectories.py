"""Whole deals as decks and actions: a few hundred bytes each, from which observations follow."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from tablanette_env import Card, Deal, Games, Move, Rules, Turn
from tablanette_env.game.cards import CARD, card_numbers
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array

ENDED = -1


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
    def of_decks(cls, rules: Rules, decks: Sequence[Sequence[Card]]) -> "Trajectories":
        """Before any move. A move can have a first and a last action, beside one for each card."""
        game = describe(rules)
        shape = len(decks), 2 * game.deal_length + len(game.pack)
        numbers = np.stack([card_numbers(deck) for deck in decks])
        blanks = np.zeros(shape, np.bool_), np.zeros((*shape, 0), np.uint8)
        return cls(numbers, np.full(shape, ENDED, np.int8), *blanks)

    def write(self, row: int, deal: Deal, moves: Sequence[Move], is_kept: Sequence[bool]) -> None:
        """Add `moves` to a row, and play them in `deal`, which stands where that row ends."""
        step = int((self.actions[row] != ENDED).sum())
        for move in moves:
            seat = deal.to_move or 0
            actions = Turn(deal.view(seat)).actions(move)
            steps = slice(step, step := step + len(actions))
            self.actions[row, steps], self.kept[row, steps] = actions, is_kept[seat]
            deal.play(move)

    def deal(self, rules: Rules) -> Games:
        games = Games(rules, len(self.decks), seed=0)
        games.reset(decks=[[CARD[number] for number in deck] for deck in self.decks.tolist()])
        return games

    @classmethod
    def join(cls, parts: Sequence["Trajectories"]) -> "Trajectories":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def split(self, size: int) -> list["Trajectories"]:
        firsts = range(0, len(self.decks), size)
        return [Trajectories(*(part[first : first + size] for part in self)) for first in firsts]

    def replay(self, rules: Rules, look: Callable[[Games, Array, Array], None]) -> Labels:
        """Calls `look(games, where, rows)` before the kept steps, with their rows in `Labels`."""
        games = self.deal(rules)
        rows = self.kept.cumsum().reshape(self.kept.shape) - 1
        deals = self.kept.nonzero()[0]
        seats = np.empty_like(deals)
        before = np.empty(len(deals))
        moved = np.zeros_like(self.kept)
        for step in range((self.actions != ENDED).sum(axis=1).max()):
            if len(where := np.flatnonzero(self.kept[:, step])):
                own = rows[where, step]
                seats[own] = games.to_move[where]
                before[own] = _margins(games)[where, seats[own] % rules.sides]
                look(games, where, own)
            playing = np.flatnonzero(self.actions[:, step] != ENDED)
            moved[playing, step] = games.step(self.actions[playing, step], playing)
        returns = (_margins(games)[deals, seats % rules.sides] - before).astype(np.float32)
        actions = self.actions[self.kept].astype(np.int64)
        return Labels(actions, returns, seats, moved[self.kept])


def expected_steps(rules: Rules, deals: int, every_seat: bool, endings: int = 0) -> int:
    """A little more than most agents take, for checking the memory before any play."""
    moves = describe(rules).deal_length + endings * rules.batch_sizes[-1] * rules.players
    return deals * moves * 5 // 4 // (1 if every_seat else rules.sides)


def _margins(games: Games) -> Array:
    """(games, sides): each side's points, less the mean of the others'."""
    scores = games.scores
    return scores - (scores.sum(axis=1, keepdims=True) - scores) / (games.rules.sides - 1)
