"""95% intervals. The unit is always a deck, or a match's decks, played once from each side."""

import math

import numpy as np

from tablanette_env.engine.state import Array

Interval = tuple[float, float]

_Z = 1.959963984540054


def t_quantile(units: int) -> float:
    """Standard errors from the mean of this many units to an end of its interval."""
    from scipy.special import stdtrit

    return float(stdtrit(units - 1, 0.975))


def mean_interval(values: Array) -> Interval | None:
    """Student's t interval for the mean. One value gives none."""
    if len(values) < 2:
        return None
    half = t_quantile(len(values)) * np.std(values, ddof=1) / math.sqrt(len(values))
    return float(np.mean(values) - half), float(np.mean(values) + half)


def share_interval(share: float, units: int) -> Interval:
    """Wilson's interval, which stays wide when every unit was won.

    A unit may be won in part. It then varies less than a coin does, so this errs on the wide side.
    """
    prior = _Z**2 / units
    centre = (share + prior / 2) / (1 + prior)
    half = math.sqrt(prior * share * (1 - share) + prior**2 / 4) / (1 + prior)
    return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))
