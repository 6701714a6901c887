"""The root of a search with a critic: a view's Q-values and beliefs, and rollouts from it."""

import collections
import functools
from typing import NamedTuple

import numpy as np

from tablanette_env import KINDS, Card, View
from tablanette_env.engine.api import workspace
from tablanette_env.jit.arrays import Array

from ..nn.compiled.positions import POSITION, Context, scratch_for_play
from ..nn.model import Model
from .belief_sampler import BeliefSampler
from .compiled import network_rollouts as search
from .opponent_types import type_table

HORIZON, TD_LAMBDA = 8, 0.9  # of a rollout: its moves, and the lambda of its return


class RolloutPlan(NamedTuple):
    horizon: int
    td_lambda: float
    unplayed: float  # moves of the deal that are left to the value network, on average


class SearchRoot:
    """Of the seat to move. It uses this thread's scratch, so finish one before the next."""

    def __init__(self, model: Model, view: View, believes: bool) -> None:
        self._model = model
        self._view = view
        self._scratch = scratch_for_play(believes and model.believes)
        self._scratch["moves_encoded"] = 0
        self._position = np.empty(1, POSITION)
        listed = search.evaluate_root(
            model.packed.net, view.state, self._position, self._scratch, workspace()
        )
        self.moves = self._scratch["moves"][0, :listed].copy()  # MOVE records, with Q-values

    @functools.cached_property
    def plan(self) -> RolloutPlan:
        """Rollouts bootstrap from the all-seeing critic, unless the deal's end is as near.

        A critic may have values only for the batch's end.
        """
        in_hands = sum(self._view.hand_sizes)
        stock = self._view.stock_size
        left = in_hands + stock
        if left <= HORIZON or not self._model.header.search.critic_within_batches:
            return RolloutPlan(in_hands, 1.0, stock)
        return RolloutPlan(HORIZON, TD_LAMBDA, left - (1 - TD_LAMBDA**HORIZON) / (1 - TD_LAMBDA))

    @property
    def moves_encoded(self) -> int:
        """For the Q-network, so far. A search's time is nearly in proportion to it."""
        return int(self._scratch["moves_encoded"][0])

    @property
    def beliefs(self) -> Array:
        """(seats, BELIEF_SIZE) log-weights."""
        return self._position["beliefs"][0]

    @functools.cached_property
    def sampler(self) -> BeliefSampler:
        types = type_table(self._model.header)
        self._scratch["type_prior"] = types[:, 0]
        self._scratch["type_weights"] = types[:, 1:]
        return BeliefSampler(Context(*self._model.nets, self._scratch, workspace()), self._position)

    def evaluate_moves(self, samples: Array, moves: Array, key: int) -> Array:
        """(determinizations, moves, sides): the deal's predicted scores after each move."""
        points = np.zeros((len(samples), len(moves), self._view.rules.sides))
        context = Context(*self._model.nets, self._scratch, workspace())
        positions = self._position, np.empty(2, POSITION)
        search.evaluate_moves(context, *positions, samples, moves, *self.plan[:2], key, points)
        return points


def expected_copies(model: Model, view: View, believes: bool = True) -> Array:
    """(seats, KINDS): how many of the view's unseen cards each other seat is expected to hold."""
    context = Context(*model.nets, scratch_for_play(believes and model.believes), workspace())
    copies = np.zeros((view.rules.players, len(KINDS)))
    search.expected_copies(context, view.state, view.seat, np.empty(1, POSITION), copies)
    return copies


def card_probabilities(model: Model, view: View) -> dict[int, dict[Card, float]]:
    """For each other seat that has cards: the probability that it holds each unseen card."""
    copies = expected_copies(model, view)
    unseen = view.unseen
    alike = collections.Counter(card.kind for card in unseen)
    return {
        seat: {card: float(copies[seat, card.kind]) / alike[card.kind] for card in unseen}
        for seat in range(view.rules.players)
        if seat != view.seat and view.hand_sizes[seat]
    }
