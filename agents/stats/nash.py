"""Nash averaging (Balduzzi et al., 2018): each entrant's margin over the field's unbeatable mix.

Choosing an entrant is a symmetric zero-sum game, whose payoffs are the margins. Its equilibrium of
highest entropy is unique. Unlike a rating, a margin over that mix allows for cycles, and does not
move when an entrant is entered twice.

With three players a pairing's two directions are different games, and the payoff is half the
difference of their margins.
"""

import math
from typing import NamedTuple

import numpy as np

from tablanette_env.jit.arrays import Array

from .intervals import Interval, Z, mean_interval, t_quantile

RESAMPLES = 200
_TINY = 1e-9


class NashAverage(NamedTuple):
    weight: float  # in the mix
    weight_ci: Interval | None
    average: float  # the margin over the mix: 0 for those in it, and below 0 for the rest
    average_ci: Interval | None


class _Game(NamedTuple):
    """The matrices are (entrants, entrants)."""

    by_deck: dict[tuple[int, int], Array]  # (decks,) payoffs, for one direction of each pairing
    decks: int
    payoffs: Array
    half_widths: Array  # of the payoffs' intervals; NaN for one that has none


def nash_averages(size: int, margins: dict[tuple[int, int], Array]) -> list[NashAverage]:
    """From (decks,) margins by pairing. One that is missing in both directions is a draw.

    An entrant has intervals if its margin has one against each other that may be in the mix.
    """
    game = _game_of(size, margins)
    weights, averages = found = _solve(game.payoffs)
    rivals = _possible_winners(game)
    may_be_in_mix = [*rivals, *np.flatnonzero(weights)]
    is_known = np.isnan(game.half_widths[:, may_be_in_mix]).sum(axis=1) == 0
    ends = [found, *(end for rival in rivals for end in _ends_if_it_wins(game, rival))]
    if is_known.any() and not _has_clear_winner(game):
        ends += _resampled_ends(game)
    lows = np.min(ends, axis=0).T.tolist()
    highs = np.max(ends, axis=0).T.tolist()

    results = []
    for n in range(size):
        intervals = zip(lows[n], highs[n], strict=True)
        weight_ci, average_ci = intervals if is_known[n] else (None, None)
        results.append(NashAverage(float(weights[n]), weight_ci, float(averages[n]), average_ci))
    return results


def _game_of(size: int, margins: dict[tuple[int, int], Array]) -> _Game:
    """With three players the two directions are different games, and their mean counts."""
    by_deck = {
        (a, b): (values - margins[b, a]) / 2 if (b, a) in margins else values
        for (a, b), values in margins.items()
        if a < b or (b, a) not in margins
    }
    payoffs = np.zeros((size, size))
    half_widths = np.where(np.eye(size), 0.0, np.nan)
    for (a, b), values in by_deck.items():
        payoffs[a, b] = values.mean()
        if interval := mean_interval(values):
            half_widths[a, b] = half_widths[b, a] = (interval[1] - interval[0]) / 2
    decks = len(next(iter(margins.values()), [0]))
    return _Game(by_deck, decks, payoffs - payoffs.T, half_widths)


def _solve(payoffs: Array) -> Array:
    """(2, entrants): the weights and the averages."""
    weights = max_entropy_nash(payoffs)
    return np.array([weights, _averages(payoffs, weights)])


def _has_clear_winner(game: _Game) -> bool:
    return bool(((game.payoffs > game.half_widths).sum(axis=1) == len(game.payoffs) - 1).any())


def _possible_winners(game: _Game) -> list[int]:
    """Those that may in truth beat all the others. Among near equals, few resamples show that.

    Each of an entrant's pairings could rule it out by chance, hence Bonferroni's correction.
    """
    if _has_clear_winner(game):
        return [int(game.payoffs.min(axis=1).argmax())]
    tail = 0.05 / max(2, len(game.payoffs) - 1)
    noise = game.half_widths * t_quantile(game.decks, tail) / t_quantile(game.decks)
    return np.flatnonzero(~(game.payoffs < -noise).any(axis=1)).tolist()


def _ends_if_it_wins(game: _Game, winner: int) -> list[Array]:
    """As `_solve` gives them. Each average is then the margin over the winner."""
    weights = np.eye(len(game.payoffs))[winner]
    margins = game.payoffs[:, winner]
    half_widths = game.half_widths[:, winner]
    ends = margins - half_widths, margins + half_widths
    return [np.array([weights, np.minimum(end, 0)]) for end in ends]


def _resampled_ends(game: _Game) -> list[Array]:
    """Percentiles over resamples of whole decks, which find the mixes of a field with cycles.

    Resampled payoffs scatter too little for few decks, so each is stretched to fit its interval.
    """
    stretch = np.ones_like(game.payoffs)
    for pair, values in game.by_deck.items():
        if not np.isnan(game.half_widths[pair]):
            stretch[pair] = game.half_widths[pair] / (Z * values.std() / math.sqrt(game.decks))
    rng = np.random.default_rng(0)
    solved = []
    for _ in range(RESAMPLES):
        counts = np.bincount(rng.integers(game.decks, size=game.decks), minlength=game.decks)
        shifts = np.zeros_like(game.payoffs)
        for pair, values in game.by_deck.items():
            shifts[pair] = stretch[pair] * (values @ (counts - 1)) / game.decks
        solved.append(_solve(game.payoffs + shifts - shifts.T))
    return list(np.percentile(solved, [2.5, 97.5], axis=0, method="weibull"))


def _averages(payoffs: Array, weights: Array) -> Array:
    return np.where(weights > 0, 0, np.minimum(payoffs @ weights, 0))


def max_entropy_nash(payoffs: Array) -> Array:
    """The mix that no row of an antisymmetric matrix beats, and of those the most even."""
    beats_all = (payoffs > 0).sum(axis=1) == len(payoffs) - 1
    if beats_all.any():  # the usual case, which needs no solver
        return beats_all.astype(float)

    from scipy.linalg import null_space
    from scipy.optimize import minimize
    from scipy.special import entr

    payoffs = payoffs / (np.abs(payoffs).max() or 1)
    start = _widest_equilibrium(payoffs)
    is_used = start > -payoffs @ start
    start = start[is_used]
    # Every equilibrium holds all these rows to a draw, which as a rule leaves no freedom.
    free = null_space(np.vstack([payoffs[is_used][:, is_used], np.ones(len(start))]), _TINY)
    if free.size:
        bounds = np.vstack([np.eye(len(start)), -payoffs[~is_used][:, is_used]])
        at_least_0 = {"fun": lambda x: bounds @ (start + free @ x), "jac": lambda _: bounds @ free}
        best = minimize(
            lambda x: -entr((start + free @ x).clip(0)).sum(),
            np.zeros(free.shape[1]),
            jac=lambda x: free.T @ np.log((start + free @ x).clip(_TINY)),
            method="SLSQP",
            constraints={"type": "ineq"} | at_least_0,
            options={"ftol": 1e-14, "maxiter": 500},
        )
        start = (start + free @ best.x).clip(0)
    weights = np.zeros(len(payoffs))
    weights[is_used] = start / start.sum()
    return weights


def _widest_equilibrium(payoffs: Array) -> Array:
    """One that each row is either in or loses to. Tucker's theorem says that there is one."""
    from scipy.optimize import linprog

    size = len(payoffs)
    # The last variable is the least of weight plus loss over the rows, which is maximised.
    limits = np.block(
        [[payoffs, np.zeros((size, 1))], [payoffs - np.eye(size), np.ones((size, 1))]]
    )
    is_weight = np.append(np.ones(size), 0)
    return linprog(is_weight - 1, limits, np.zeros(2 * size), is_weight[None], [1]).x[:size]
