"""Where the learning rate and the temperature stand, over one call of `learn` or several."""

import copy
from collections.abc import Callable

import numpy as np

from .settings import PolicyIterationSettings

RateSchedule = Callable[[float], float]  # SB3's: from the share of training that remains

_HELD_AT = 0.9  # of the way. At its very end the rate is 0 by default, and nothing is learned.
_STORED_POINTS = 101


class Schedule:
    """A call that starts afresh moves both to their final values.

    One that goes on cannot know whether it is the last. It follows the schedule that there is, and
    begins none.
    """

    def __init__(self) -> None:
        self.end: int | None = 0  # in steps. 0 before any schedule, and None if it is not known.
        self.held_rate: float | None = None  # one that the user has set since it began
        self.own_rates: RateSchedule | None = None
        self._total = 0

    def begin_call(self, total: int, is_fresh: bool) -> None:
        self._total = total
        if is_fresh:
            self.held_rate = None
        if is_fresh or self.end is None:
            self.end = total

    def progress(self, steps: int) -> float:
        if not self.end:
            return 0.0
        return steps / self.end if self._total <= self.end else min(steps / self.end, _HELD_AT)

    def rate(self, settings: PolicyIterationSettings, progress: float, remaining: float) -> float:
        """`remaining` is SB3's own measure, which a user's function is written for."""
        if self.own_rates is not None:
            return float(self.own_rates(remaining))
        if self.held_rate is not None:
            return self.held_rate
        return _between(settings.learning_rate, settings.final_learning_rate, progress)

    def as_function(self, settings: PolicyIterationSettings) -> RateSchedule:
        """It stays as the schedule is now, so a user's new function can call it."""
        frozen = copy.copy(self)
        return lambda remaining: frozen.rate(settings, 1 - remaining, remaining)

    def stored_rates(self) -> list[float] | None:
        """A file holds no code, so it holds the function's values."""
        if self.own_rates is None:
            return None
        return [float(self.own_rates(each)) for each in np.linspace(0, 1, _STORED_POINTS).tolist()]

    def restore_rates(self, rates: list[float]) -> None:
        points = np.linspace(0, 1, len(rates))
        self.own_rates = lambda remaining: float(np.interp(remaining, points, rates))


def temperature_at(settings: PolicyIterationSettings, progress: float) -> float:
    return _between(settings.temperature, settings.final_temperature, progress)


def _between(first: float, last: float, progress: float) -> float:
    return float(np.interp(progress, (0, 1), (first, last)))
