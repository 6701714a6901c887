"""Turns a deal's predicted scores into the probability of winning the match.

Leads are modelled as a Gaussian random walk, whose step was measured in training.
"""

import math

import numpy as np

from tablanette_env import Rules, View
from tablanette_env.engine.api import DEAL_LENGTH, POINTS_FOR_CARDS, VALUES
from tablanette_env.game.cards import from_set
from tablanette_env.jit.arrays import Array

from ..nn.model_file import ModelHeader
from ..nn.search_settings import DealScores

NEAR = 2.0  # deals of mean score from the target, within which the match is what counts
_MARGIN_SHARE = 0.02  # of the deal's margin, which settles moves that the match does not
_MOST_EXTRA_POINTS = POINTS_FOR_CARDS + 2  # beyond 1 a card: the 10♦ and the 2♣ may have 2
_MIN_STD = 0.05  # points, for a deal that has ended, so that a tie counts half
# In the self-play of the shipped champions, by table
_SCORES = {
    ("tablic", 2): DealScores(mean=13.4, spread=8.8),
    ("tablic", 3): DealScores(mean=9.2, spread=6.9),
    ("tablic", 4): DealScores(mean=13.7, spread=8.7),
    ("tablanette", 2): DealScores(mean=20.1, spread=22.3),
    ("tablanette", 3): DealScores(mean=13.1, spread=17.6),
    ("tablanette", 4): DealScores(mean=19.4, spread=21.7),
}


def deal_scores(header: ModelHeader, rules: Rules) -> DealScores:
    """The model's own if it is at its own table, or else the usual ones of this table."""
    table = rules.game, rules.players
    is_at_home = table == (header.rules.game, header.rules.players)
    return header.search.scores if is_at_home and header.search.scores else _SCORES[table]


def is_near_the_end(view: View, scores: DealScores) -> bool:
    return max(view.totals) + NEAR * scores.mean + scores.spread >= view.rules.target


def margins(points: Array, side: int) -> Array:
    """`points` has the sides last."""
    sides = points.shape[-1]
    return (sides * points[..., side] - points.sum(axis=-1)) / (sides - 1)


def leading_chance(totals: Array, side: int, std: float | Array) -> Array:
    """`totals` are predicted for the deal's end, sides last. `std` is that of a lead's error."""
    leads = totals[..., side, None] - np.delete(totals, side, axis=-1)
    return _normal_cdf(leads / np.maximum(std, _MIN_STD)[..., None]).prod(axis=-1)


def winning_chance(
    totals: Array, side: int, target: float, std: float | Array, scores: DealScores
) -> Array:
    """Of the match. The arguments are as for `leading_chance`."""
    std = np.maximum(std, _MIN_STD)
    short = math.ceil(target) - 0.5 - totals.max(axis=-1)
    goes_on = _normal_cdf(short / (0.6 * std))
    deals_left = np.maximum(1, 0.5 + short / scores.mean)
    now = leading_chance(totals, side, std)
    later = leading_chance(totals, side, np.sqrt(std**2 + scores.spread**2 * deals_left))
    return now + goes_on * (later - now)


def match_values(view: View, points: Array, unplayed: float, scores: DealScores) -> Array:
    """Of predictions made `unplayed` moves before the deal's end, on a scale like points."""
    std = scores.spread * math.sqrt(unplayed / DEAL_LENGTH)
    return _values(np.array(view.totals), points, view.side, view.rules.target, std, scores)


def _values(
    totals: Array, points: Array, side: int, target: float, std: float, scores: DealScores
) -> Array:
    chance = winning_chance(totals + points, side, target, std, scores)
    return 2.5 * scores.spread * (chance - 0.5) + _MARGIN_SHARE * margins(points, side)


def final_payoffs(view: View, scores: DealScores) -> Array:
    """For the solver: side 0's payoff, by both sides' scores. Only those in reach are filled."""
    cards = [*view.table, *view.hand, *view.unseen, *from_set(view.state["buried"][0])]
    is_tablic = view.rules.game == "tablic"
    sweeps = len(cards) // 2 if is_tablic else sum(VALUES[card.kind] for card in cards)
    lowest = np.maximum(0, np.array(view.scores) - view.state["last_sweep"][0])
    ends = np.array(view.scores) + sweeps + len(cards) + _MOST_EXTRA_POINTS + 1
    points = np.indices(tuple(ends - lowest)).transpose(1, 2, 0) + lowest
    values = _values(np.array(view.totals), points, 0, view.rules.target, 0, scores)
    payoffs = np.zeros((ends.max(), ends.max()), np.int16)
    rounded = np.rint(values / _MARGIN_SHARE).clip(-30_000, 30_000)
    payoffs[lowest[0] : ends[0], lowest[1] : ends[1]] = rounded
    return payoffs


def _normal_cdf(x: Array) -> Array:
    """Within 0.02."""
    return 0.5 + 0.5 * np.tanh(0.85 * x)
