"""The weighted guesses at the hidden hands on which a best response is planned."""

from typing import NamedTuple

import numpy as np

from tablanette_env import Games
from tablanette_env.jit.arrays import Array

from ..compiled.batches import count_hands, make_moves
from ..posterior import Posterior


class Particles(NamedTuple):
    """Games with the same seat to move. Each array has a row for each game."""

    games: Games
    weights: Array  # in draws from the posterior
    members: Array  # (particles, players): which of its models sits at each seat
    guesses: Array  # the number of the guess at the hands that it descends from
    draws: Array  # that guess's weight at the root, and 1 if it was drawn by chance
    states: Array  # the responder's information state, numbered from 0

    def after(self, parents: Array, moves: Array, weights: Array) -> "Particles":
        """The children in which these particles have had these MOVE records made."""
        games = self.games.fork(parents)
        make_moves(games.state_with_hidden_cards, moves)
        states = number_rows(self.states[parents], moves["kind"], moves["taken"])
        return Particles(
            games,
            weights,
            self.members[parents],
            self.guesses[parents],
            self.draws[parents],
            states,
        )


def draw_particles(posterior: Posterior, samples: int, key: int) -> Particles:
    """One particle for each distinct guess, as cards of one kind play alike.

    More draws than the effective sample size would overstate the evidence of a few proposals.
    """
    games = posterior.games
    hands = np.empty((games.rules.players, len(games)), np.int64)
    for seat, hands_of_seat in enumerate(hands):
        count_hands(games.state_with_hidden_cards, seat, hands_of_seat)
    guesses = number_rows(*hands, *posterior.members.T)
    _, firsts = np.unique(guesses, return_index=True)
    draws = min(samples, 1 / np.square(posterior.weights).sum())
    expected = draws * np.bincount(guesses, posterior.weights)
    is_rare = (expected > 0) & (expected < 1)
    weights = expected.copy()
    if is_rare.any():
        weights[is_rare] = _some_of(expected[is_rare], key)
    kept = np.flatnonzero(weights)
    return Particles(
        games=games.fork(firsts[kept]),
        weights=weights[kept],
        members=posterior.members[firsts[kept]],
        guesses=np.arange(len(kept)),
        draws=np.maximum(expected[kept], 1),
        states=np.zeros_like(kept),
    )


def _some_of(weights: Array, key: int) -> Array:
    """The same total weight, on as many of them as it is worth in draws."""
    total = weights.sum(keepdims=True)
    uniform = np.random.default_rng(key).random(1)
    return total * resampled(np.zeros(len(weights), np.int64), weights, np.ceil(total), uniform)


def resampled(parents: Array, probabilities: Array, draws: Array, uniforms: Array) -> Array:
    """Systematic resampling, for each parent apart. Its shares sum to 1."""
    lasts = np.bincount(parents).cumsum() - 1
    totals = probabilities.cumsum()
    summed = totals - np.append(0, totals[lasts])[parents]
    summed /= summed[lasts][parents]  # on a crowded table, the unlikeliest moves are not listed
    reached = np.floor(summed * draws[parents] + uniforms[parents]) + starts_of(draws)[parents]
    return np.diff(reached, prepend=0) / draws[parents]


def number_rows(*columns: Array) -> Array:
    """Numbers from 0, which are equal for equal rows and rise with the first column."""
    order = np.lexsort(columns[::-1])
    is_new = np.zeros(len(order), np.bool_)
    for column in columns:
        in_order = column[order]
        is_new[1:] |= in_order[1:] != in_order[:-1]
    numbers = np.empty(len(order), np.int64)
    numbers[order] = is_new.cumsum()
    return numbers


def starts_of(counts: Array) -> Array:
    return counts.cumsum() - counts
