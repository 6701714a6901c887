"""Expectimax over the responder's information states, against opponents whose policy is known.

It is a local best response (Lisý and Bowling, arXiv 1612.07547) that plans its own later moves too.
The tree is grown on particles, a whole level at a time, to the end of the batch. Particles in which
the responder has seen the same moves share one choice, so no plan depends on a hidden card.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tablanette_env import View
from tablanette_env.engine.api import NOBODY
from tablanette_env.jit.arrays import Array

from ..distribution import Distribution, joined, move_distribution
from ..posterior import OpponentModel
from .baselines import Baseline
from .particles import Particles, resampled, starts_of

Models: TypeAlias = Mapping[int, Sequence[OpponentModel]]  # by seat: who may sit there

# In the baseline's unit. A move is tried if it would lead after a gain of this much in each draw.
_PLAUSIBLE_GAIN = 0.4
_ROOT_DEFICIT = 0.6  # behind the baseline's best, within which a first move is always tried
_TIE_BREAK = 1e-9  # draws that the baseline always counts as


class Widths(NamedTuple):
    """The particles at one level of the tree, beyond which it stops branching."""

    own: int  # on the responder's moves
    replies: int  # on an opponent's


class Options(NamedTuple):
    """The moves that the responder tries, one information state's after another's."""

    states: Array  # (moves,)
    moves: Array  # MOVE records. A state's best comes first, and values are less that one's
    prior_draws: Array  # (states,) that those values count as


class ResponseTree:
    def __init__(
        self, view: View, models: Models, baseline: Baseline, widths: Widths, key: int
    ) -> None:
        self._view = view
        self._models = models
        self._baseline = baseline
        self._widths = widths
        self._rng = np.random.default_rng(key)

    def best_move(self, particles: Particles) -> Any:
        """A MOVE record."""
        options = self._options(particles, _ROOT_DEFICIT)
        if len(options.moves) == 1:
            return options.moves[0]
        parents, tried, values = self._try(particles, options)
        return options.moves[_scores(options, tried, particles.weights[parents] * values).argmax()]

    def _values(self, particles: Particles) -> Array:
        """Each particle's final margin under the plan."""
        view = self._view
        seat = particles.games.state_with_hidden_cards["to_move"][0]
        if seat == NOBODY:
            return self._baseline.margins(particles.games, view.side)
        if seat == view.seat:
            return self._own_turn(particles)
        if seat % view.rules.sides == view.side:
            return self._partners_turn(particles)
        return self._opponents_turn(particles, seat)

    def _own_turn(self, particles: Particles) -> Array:
        """A particle has the value of the move that would be chosen without one draw of its guess.

        That is leave-one-out cross-validation. The plain maximum would credit a state that few
        particles reach with knowing their hands.
        """
        options = self._options(particles)
        parents, tried, values = self._try(particles, options)
        weighted = particles.weights[parents] * values
        scores = _scores(options, tried, weighted)[tried] - weighted / particles.draws[parents]
        return values[_best_of_each(parents, scores)]

    def _partners_turn(self, particles: Particles) -> Array:
        parents, moves = self._baseline.valued_moves(particles.games)
        best = _best_of_each(parents, moves["value"])
        return self._values(particles.after(parents[best], moves[best], particles.weights))

    def _opponents_turn(self, particles: Particles, seat: int) -> Array:
        parents, moves = self._replies(particles, seat)
        shares = self._thinned(particles, parents, moves["value"])
        kept = np.flatnonzero(shares)
        parents = parents[kept]
        children = particles.after(parents, moves[kept], particles.weights[parents] * shares[kept])
        return np.bincount(parents, shares[kept] * self._values(children))

    def _replies(self, particles: Particles, seat: int) -> Distribution:
        parts = []
        for member, model in enumerate(self._models[seat]):
            if len(picked := np.flatnonzero(particles.members[:, seat] == member)):
                found = move_distribution(model.agent, particles.games.fork(picked))
                parts.append(found._replace(games=picked[found.games]))
        return joined(parts)

    def _thinned(self, particles: Particles, parents: Array, probabilities: Array) -> Array:
        """Each reply's share of its particle's draws, with as many draws as the width allows.

        Particles of one guess share their random number, so that moves are compared on equal luck.
        """
        uniforms = self._rng.random(particles.guesses.max() + 1)[particles.guesses]
        draws = np.ceil(particles.weights)
        while True:
            shares = resampled(parents, probabilities, draws, uniforms)
            if np.count_nonzero(shares) <= max(self._widths.replies, len(draws)):
                return shares
            draws = np.ceil(draws / 2)

    def _try(self, particles: Particles, options: Options) -> tuple[Array, Array, Array]:
        """For each particle and option of its state: their numbers, and the value that follows."""
        counts = np.bincount(options.states)
        parents = particles.games.indices.repeat(counts[particles.states])
        places = np.arange(len(parents)) - starts_of(counts[particles.states])[parents]
        tried = starts_of(counts)[particles.states[parents]] + places
        children = particles.after(parents, options.moves[tried], particles.weights[parents])
        return parents, tried, self._values(children)

    def _options(self, particles: Particles, always_within: float = 0) -> Options:
        """Those that the particles could prefer to the baseline's, as far as the width allows."""
        _, firsts, sizes = np.unique(particles.states, return_index=True, return_counts=True)
        weights = np.bincount(particles.states, particles.weights)
        missed = _share_drawn_once(particles, weights)
        prior_draws = self._baseline.prior_draws * missed
        games = particles.games.fork(firsts)
        if not prior_draws.any():  # the baseline's values would only break ties
            states, moves = self._baseline.listed_moves(games)
            if sizes[states].sum() <= self._widths.own:
                return Options(*_best_first(states, moves), prior_draws)

        states, moves = _best_first(*self._baseline.valued_moves(games))
        deficits = -moves["value"] / self._baseline.unit
        evidence = weights - missed
        is_plausible = prior_draws[states] * deficits < _PLAUSIBLE_GAIN * evidence[states]
        is_plausible |= deficits < always_within
        promise = np.log(weights / sizes)[states] - deficits / _PLAUSIBLE_GAIN
        promise[~is_plausible] = -np.inf
        promise[starts_of(np.bincount(states))] = np.inf
        order = np.argsort(-promise, kind="stable")[: np.count_nonzero(promise > -np.inf)]
        fitting = np.count_nonzero(sizes[states[order]].cumsum() <= self._widths.own)
        kept = np.sort(order[: max(fitting, len(sizes))])
        return Options(states[kept], moves[kept], prior_draws)


def _share_drawn_once(particles: Particles, weights: Array) -> Array:
    """Of each state. It is the Good-Turing estimate of how much of its posterior was missed."""
    return np.bincount(particles.states, particles.weights * (particles.draws == 1)) / weights


def _scores(options: Options, tried: Array, weighted_values: Array) -> Array:
    prior = (options.prior_draws[options.states] + _TIE_BREAK) * options.moves["value"]
    return np.bincount(tried, weighted_values) + prior


def _best_first(owners: Array, moves: Array) -> tuple[Array, Array]:
    moves = moves[np.lexsort((-moves["value"], owners))]
    moves["value"] -= moves["value"][starts_of(np.bincount(owners))][owners]
    return owners, moves


def _best_of_each(owners: Array, scores: Array) -> Array:
    """The place of each owner's highest score, the first among equals."""
    return np.lexsort((-scores, owners))[starts_of(np.bincount(owners))]
