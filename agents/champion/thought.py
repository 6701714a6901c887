"""One view, as a brain sees it: its moves' ratings, worlds from its belief, and lines in them."""

import collections
import functools
from typing import NamedTuple

import numpy as np

from tablanette_env import KINDS, Card, View
from tablanette_env.engine.state import Array
from tablanette_env.engine.workspace import workspace

from .brain import Brain
from .compiled import lookahead
from .compiled.state import POSITION, one_net_mind
from .guesses import TRUST, Guesses

HORIZON, TRACE = 8, 0.9  # moves in a line, and the share of its weight that each passes on


class Line(NamedTuple):
    moves: int
    trace: float
    unplayed: float  # moves of the deal that are left to the value network, on average


class Thought:
    """Of the seat to move. It uses this thread's scratch, so finish one before the next."""

    def __init__(self, brain: Brain, view: View, believes: bool, sample: bool, key: int) -> None:
        self._brain = brain
        self._view = view
        self._mind = one_net_mind(believes and brain.header.believes)
        self._mind["temperature"] = brain.header.temperature * sample
        self._position = np.empty(1, POSITION)
        listed, pick = lookahead.look(
            brain.packed.net, view._games, key, self._position, self._mind, workspace()
        )
        self.moves = self._mind["moves"][0, :listed].copy()  # MOVE records, rated in units
        self.pick = self.moves[pick]

    @functools.cached_property
    def line(self) -> Line:
        """The all-seeing critic judges a line, unless the deal's end is as near.

        A brain with no critic can judge only the batch's end.
        """
        in_hands, stock = sum(self._view.hand_sizes), self._view.stock_size
        left = in_hands + stock
        if left <= HORIZON or not self._brain.header.has_critic:
            return Line(in_hands, 1.0, stock)
        return Line(HORIZON, TRACE, left - (1 - TRACE**HORIZON) / (1 - TRACE))

    @property
    def beliefs(self) -> Array:
        """(seats, BELIEF_SIZE) log-weights."""
        beliefs: Array = self._position["beliefs"][0, 0]
        return beliefs

    @functools.cached_property
    def guesses(self) -> Guesses:
        return Guesses(self._brain.nets, self._position, self._mind)

    def try_moves(self, worlds: Array, moves: Array, key: int) -> Array:
        """(worlds, moves, sides): the forecast of the deal's scores after each move."""
        points = np.zeros((len(worlds), len(moves), self._view.rules.sides))
        scratch = np.empty(2, POSITION), self._mind, workspace()
        line = self.line.moves, self.line.trace
        lookahead.try_moves(
            self._brain.nets, self._position, worlds, moves, *line, key, points, *scratch
        )
        return points


def holdings(brain: Brain, view: View) -> dict[int, dict[Card, float]]:
    """For each other seat that has cards: the chance that it holds each unseen card."""
    mind, players = one_net_mind(brain.header.believes), view.rules.players
    position = np.empty(1, POSITION)
    copies, unseen = np.zeros((players, len(KINDS))), view.unseen
    lookahead.believe(
        brain.packed.net, view._games, view.seat, TRUST, copies, position, mind, workspace()
    )
    alike = collections.Counter(card.kind for card in unseen)
    return {
        seat: {card: float(copies[seat, card.kind]) / alike[card.kind] for card in unseen}
        for seat in range(players)
        if seat != view.seat and view.hand_sizes[seat]
    }
