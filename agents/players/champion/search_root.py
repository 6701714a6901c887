"""One view, as a model sees it: its moves' ratings, worlds from its belief, and lines in them."""

import collections
import functools
from typing import NamedTuple

import numpy as np

from tablanette_env import KINDS, Card, View
from tablanette_env.engine.api import workspace
from tablanette_env.jit.arrays import Array

from .belief_sampler import TRUST, BeliefSampler
from .compiled import search
from .compiled.state import POSITION, one_net_mind
from .model import ChampionModel

HORIZON, TRACE = 8, 0.9  # moves in a line, and the share of its weight that each passes on


class Line(NamedTuple):
    moves: int
    trace: float
    unplayed: float  # moves of the deal that are left to the value network, on average


class SearchRoot:
    """Of the seat to move. It uses this thread's scratch, so finish one before the next."""

    def __init__(
        self, model: ChampionModel, view: View, believes: bool, sample: bool, key: int
    ) -> None:
        self._model = model
        self._view = view
        self._mind = one_net_mind(believes and model.header.believes)
        self._mind["temperature"] = model.header.temperature * sample
        self._position = np.empty(1, POSITION)
        listed, pick = search.look(
            model.packed.net, view._games, key, self._position, self._mind, workspace()
        )
        self.moves = self._mind["moves"][0, :listed].copy()  # MOVE records, rated in units
        self.pick = self.moves[pick]

    @functools.cached_property
    def line(self) -> Line:
        """The all-seeing critic judges a line, unless the deal's end is as near.

        A model with no critic can judge only the batch's end.
        """
        in_hands, stock = sum(self._view.hand_sizes), self._view.stock_size
        left = in_hands + stock
        if left <= HORIZON or not self._model.header.has_critic:
            return Line(in_hands, 1.0, stock)
        return Line(HORIZON, TRACE, left - (1 - TRACE**HORIZON) / (1 - TRACE))

    @property
    def beliefs(self) -> Array:
        """(seats, BELIEF_SIZE) log-weights."""
        beliefs: Array = self._position["beliefs"][0, 0]
        return beliefs

    @functools.cached_property
    def guesses(self) -> BeliefSampler:
        return BeliefSampler(self._model.nets, self._position, self._mind)

    def try_moves(self, worlds: Array, moves: Array, key: int) -> Array:
        """(worlds, moves, sides): the forecast of the deal's scores after each move."""
        points = np.zeros((len(worlds), len(moves), self._view.rules.sides))
        scratch = np.empty(2, POSITION), self._mind, workspace()
        line = self.line.moves, self.line.trace
        search.try_moves(
            self._model.nets, self._position, worlds, moves, *line, key, points, *scratch
        )
        return points


def holdings(model: ChampionModel, view: View) -> dict[int, dict[Card, float]]:
    """For each other seat that has cards: the chance that it holds each unseen card."""
    mind, players = one_net_mind(model.header.believes), view.rules.players
    position = np.empty(1, POSITION)
    copies, unseen = np.zeros((players, len(KINDS))), view.unseen
    search.believe(
        model.packed.net, view._games, view.seat, TRUST, copies, position, mind, workspace()
    )
    alike = collections.Counter(card.kind for card in unseen)
    return {
        seat: {card: float(copies[seat, card.kind]) / alike[card.kind] for card in unseen}
        for seat in range(players)
        if seat != view.seat and view.hand_sizes[seat]
    }
