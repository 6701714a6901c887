"""95% intervals. The unit is a deck or a match, played from each side; or a training seed."""

import math
from typing import Any

import numpy as np

from tablanette_env.jit.arrays import Array

Interval = tuple[float, float]

_Z = 1.959963984540054


def t_quantile(units: float) -> float:
    """Standard errors from the mean of this many units to an end of its interval."""
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, 0.975))


def mean_interval(values: Array) -> Interval | None:
    """Student's t interval for the mean. One value gives none."""
    if len(values) < 2:
        return None
    half = t_quantile(len(values)) * np.std(values, ddof=1) / math.sqrt(len(values))
    return float(np.mean(values) - half), float(np.mean(values) + half)


def ratio_interval(sums: Array, counts: Array) -> Interval | None:
    """For a mean over things that come in independent groups, such as the moves of each deck.

    Each group has its sum and its count. This is the delta method, with Student's t.
    """
    if np.count_nonzero(counts) < 2:
        return None
    mean = sums.sum() / counts.sum()
    return mean_interval(mean + (sums - mean * counts) / counts.mean())


def difference_interval(first: Array, second: Array) -> Interval | None:
    """Welch's interval for the difference of two means. One value on either side gives none."""
    if min(len(first), len(second)) < 2:
        return None
    difference, half = float(np.mean(first) - np.mean(second)), 0.0
    parts = np.array([np.var(values, ddof=1) / len(values) for values in (first, second)])
    if parts.any():
        freedom = parts.sum() ** 2 / (parts**2 / [len(first) - 1, len(second) - 1]).sum()
        half = t_quantile(freedom + 1) * math.sqrt(parts.sum())
    return difference - half, difference + half


def share_interval(share: float, units: float) -> Interval:
    """Wilson's interval, which stays wide when every unit was won.

    A unit may be won in part. It then varies less than a coin does, so this errs on the wide side.
    """
    prior = _Z**2 / units
    centre = (share + prior / 2) / (1 + prior)
    half = math.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


def match_record(matches: int, sides: int, won: int, abandoned: int) -> dict[str, Any]:
    """A result's fields for matches, each played from each side. Shares are of the decided ones."""
    decided = matches * sides - abandoned
    return {
        "matches": matches,
        "matches_won": won / decided if decided else None,
        "matches_won_ci": share_interval(won / decided, decided / sides) if decided else None,
        "matches_abandoned": abandoned,
    }
