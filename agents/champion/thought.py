"""One view, as a brain sees it: its moves' ratings, worlds from its belief, and lines in them."""

import collections
import functools
from typing import NamedTuple

import numpy as np

from tablanette_env import KINDS, Card, View
from tablanette_env.engine.cardsets import PACK_SIZE
from tablanette_env.engine.state import MAX_SEATS, Array
from tablanette_env.engine.workspace import workspace

from ..search.players import WEIGHTS
from .brain import Brain
from .compiled import lookahead
from .compiled.state import POSITION, one_net_mind

# In the belief's log-weights. It learned from its own play, and other players differ from that.
TRUST = 0.75
HORIZON, TRACE = 6, 0.9  # moves in a line, and the share of its weight that each passes on


class Line(NamedTuple):
    moves: int
    trace: float
    unplayed: float  # moves of the batch that are left to the critic, on average


class Thought:
    """Of the seat to move. It uses this thread's scratch, so finish one before the next."""

    def __init__(self, brain: Brain, view: View, believes: bool, sample: bool, key: int) -> None:
        self._brain = brain
        self._net, self._view = brain.packed.net, view
        self._mind = one_net_mind(believes and brain.header.believes)
        temperatures = self._mind["temperature"][0]
        temperatures[:] = brain.header.temperature
        temperatures[view.seat] *= sample
        self._position = np.empty(1, POSITION)
        listed, pick = lookahead.look(
            self._net, view._games, key, self._position, self._mind, workspace()
        )
        self.moves = self._mind["moves"][0, :listed].copy()  # MOVE records, rated in units
        self.pick = self.moves[pick]

    @functools.cached_property
    def line(self) -> Line:
        """The all-seeing critic judges a line, unless the batch's end is as near."""
        left = sum(self._view.hand_sizes)
        if left <= HORIZON or not self._brain.header.has_critic:
            return Line(left, 1.0, 0.0)
        return Line(HORIZON, TRACE, left - (1 - TRACE**HORIZON) / (1 - TRACE))

    @property
    def beliefs(self) -> Array:
        """(seats, BELIEF_SIZE) log-weights."""
        beliefs: Array = self._position["beliefs"][0, 0]
        return beliefs

    def worlds(self, number: int, key: int) -> Array:
        worlds = np.empty(number, POSITION)
        scratch = np.empty(PACK_SIZE, np.uint8), np.empty(PACK_SIZE + MAX_SEATS, np.int64)
        lookahead.draw_worlds(self._position, TRUST, key, worlds, *scratch)
        return worlds

    def try_moves(self, worlds: Array, moves: Array, key: int) -> Array:
        """(worlds, moves, sides): the forecast of the deal's scores after each move."""
        points = np.zeros((len(worlds), len(moves), self._view.rules.sides))
        scratch = np.empty(1, POSITION), self._mind, workspace()
        style = self.line.moves, self.line.trace, WEIGHTS[self._view.rules.game]
        lookahead.try_moves(self._net, worlds, moves, *style, key, points, *scratch)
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
