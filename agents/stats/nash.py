"""Nash averaging (Balduzzi et al., 2018): each entrant's margin over the field's unbeatable mix.

Choosing an entrant is a symmetric zero-sum game, whose payoffs are the margins. Its equilibrium of
highest entropy is unique. Unlike a rating, a margin over that mix allows for cycles, and does not
move when an entrant is entered twice.
"""

from typing import NamedTuple

import numpy as np

from tablanette_env.jit.arrays import Array

from .intervals import Interval

RESAMPLES = 200
_TINY = 1e-9


class NashAverage(NamedTuple):
    weight: float  # in the mix
    weight_ci: Interval | None
    average: float  # the margin over the mix: 0 for those in it, and below 0 for the rest
    average_ci: Interval | None


def nash_averages(size: int, margins: dict[tuple[int, int], Array]) -> list[NashAverage]:
    """From (decks,) margins by pairing. One that is missing in both directions is a draw.

    The intervals are percentiles over resamples of whole decks.
    """
    decks = len(next(iter(margins.values()), [0]))
    payoffs = _payoffs(size, margins, np.full(decks, 1 / decks))
    weights = max_entropy_nash(payoffs)
    found = np.array([weights, _averages(payoffs, weights)])
    if decks < 2:
        return [NashAverage(weight, None, average, None) for weight, average in found.T.tolist()]

    rng, draws = np.random.default_rng(0), []
    for _ in range(RESAMPLES):
        counts = np.bincount(rng.integers(decks, size=decks), minlength=decks)
        weights = max_entropy_nash(payoffs := _payoffs(size, margins, counts / decks))
        draws.append([weights, _averages(payoffs, weights)])
    low, high = np.percentile(draws, [2.5, 97.5], axis=0)
    ends = np.stack([np.minimum(low, found), np.maximum(high, found)], axis=-1).tolist()
    return [
        NashAverage(weight, tuple(ends[0][n]), average, tuple(ends[1][n]))
        for n, (weight, average) in enumerate(found.T.tolist())
    ]


def _payoffs(size: int, margins: dict[tuple[int, int], Array], by_deck: Array) -> Array:
    """With three players the two directions are different games, and their mean counts."""
    payoffs = np.zeros((size, size))
    for (a, b), values in margins.items():
        payoffs[a, b] = values @ by_deck * (0.5 if (b, a) in margins else 1)
    return payoffs - payoffs.T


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
