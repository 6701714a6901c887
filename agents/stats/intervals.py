"""95% intervals. The unit is a deck or a match, played from each side; or a training seed."""

import math
from typing import Any

import numpy as np

from tablanette_env.jit.arrays import Array

Interval = tuple[float, float]

Z = 1.959963984540054
_FEWEST_DIFFERING = 3
_ROUNDING = 1e-5  # values that are closer count as equal; some were stored as float32
# The Edgeworth expansion of t asks for 1.08, given the true skewness. A sample that has missed the
# tail understates that, and 3 kept the coverage on real play.
_SKEWNESS_WEIGHT = 3
_UNSEEN_BLUNDERS = 4  # over the decks, it widens a loss enough for Tablanette's last batch
_POISSON_LIMIT = 3  # units won or lost, up to which Wilson's interval is too short at that end


def t_quantile(units: float, tail: float = 0.025) -> float:
    """Student's t for the mean of this many units, by default to an end of its 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, 1 - tail))


def critical_value(values: Array) -> float | None:
    """Standard errors from the mean of these values to an end of its interval.

    It is Student's t, raised for skewed values, as where two agents differ on few decks. Values
    that are nearly all equal say nothing of how large a difference can be, and give none.
    """
    values = np.asarray(values, np.float64)
    if not _enough_differ(values):
        return None
    deviations = values - values.mean()
    squares = deviations * deviations
    skewness_of_mean = (squares * deviations).sum() / squares.sum() ** 1.5
    return t_quantile(len(values)) * (1 + _SKEWNESS_WEIGHT * float(skewness_of_mean) ** 2)


def _enough_differ(values: Array) -> bool:
    """From the commonest value. If too few do, it is among the first."""
    candidates = values[:_FEWEST_DIFFERING]
    differing = (np.count_nonzero(np.abs(values - each) > _ROUNDING) for each in candidates)
    return bool(min(differing, default=0) >= _FEWEST_DIFFERING)


def mean_interval(values: Array) -> Interval | None:
    """For the mean over decks, or other units of any distribution. See `critical_value`."""
    errors = critical_value(values)
    return None if errors is None else _around_mean(values, errors)


def ratio_interval(sums: Array, counts: Array) -> Interval | None:
    """For a mean over things that come in independent groups, such as the moves of each deck.

    Each group has its sum and its count. This is the delta method, over the groups that have any.
    """
    sums = sums[counts > 0]
    counts = counts[counts > 0]
    if not _enough_differ(sums / counts):
        return None
    mean = sums.sum() / counts.sum()
    return mean_interval(mean + (sums - mean * counts) / counts.mean())


def loss_interval(sums: Array, counts: Array) -> Interval | None:
    """As `ratio_interval`, for points lost. It is wider for few decks, which often hold none of
    the rare blunders that make up much of the mean.
    """
    if (interval := ratio_interval(sums, counts)) is None:
        return None
    low, high = interval
    extra = (high - low) / 2 * _UNSEEN_BLUNDERS / int(np.count_nonzero(counts))
    return low - extra, high + extra


def student_interval(values: Array) -> Interval | None:
    """For the mean of values that scatter about normally, as those of training seeds do."""
    if not _scatter(values):
        return None
    return _around_mean(values, t_quantile(len(values)))


def difference_interval(first: Array, second: Array) -> Interval | None:
    """Welch's interval for the difference of two such means. Each side needs two values."""
    if min(len(first), len(second)) < 2 or not (_scatter(first) or _scatter(second)):
        return None
    difference = float(np.mean(first) - np.mean(second))
    parts = np.array([np.var(values, ddof=1) / len(values) for values in (first, second)])
    freedom = parts.sum() ** 2 / (parts**2 / [len(first) - 1, len(second) - 1]).sum()
    half = t_quantile(freedom + 1) * math.sqrt(parts.sum())
    return difference - half, difference + half


def _scatter(values: Array) -> bool:
    return len(values) > 1 and np.ptp(values) > _ROUNDING


def _around_mean(values: Array, errors: float) -> Interval:
    half = errors * np.std(values, ddof=1) / math.sqrt(len(values))
    return float(np.mean(values) - half), float(np.mean(values) + half)


def share_interval(share: float, units: float) -> Interval:
    """Wilson's interval, which stays wide when every unit was won.

    A unit may be won in part. It then varies less than a coin does, so this errs on the wide side.
    """
    return _lowest_share(share, units), 1 - _lowest_share(1 - share, units)


def _lowest_share(share: float, units: float) -> float:
    """With the Poisson bound for a few wins, as in Brown, Cai and DasGupta (2001)."""
    from scipy.special import gammaincinv

    prior = Z**2 / units
    centre = (share + prior / 2) / (1 + prior)
    lowest = centre - math.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    if 0 < share * units <= _POISSON_LIMIT:
        lowest = min(lowest, float(gammaincinv(share * units, 0.05)) / units)
    return max(0.0, min(share, lowest))


def match_record(matches: int, sides: int, won: int, abandoned: int) -> dict[str, Any]:
    """A result's fields for matches, each played from each side. Shares are of the decided ones."""
    decided = matches * sides - abandoned
    return {
        "matches": matches,
        "matches_won": won / decided if decided else None,
        "matches_won_ci": share_interval(won / decided, decided / sides) if decided else None,
        "matches_abandoned": abandoned,
    }
