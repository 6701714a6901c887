"""A sequential test on the margins of mirrored decks, by betting.

One gambler bets that the margin is above 0, and another that it is below the smallest margin of
interest. Each starts with 1, and stakes so little that no deck can ruin them. If a gambler is
wrong, the wealth cannot grow on average, so by Ville's inequality it ever reaches 1 / p with a
chance of at most p. That holds whatever the margins' distribution, where a test that estimates a
normal variance fails for agents that differ seldom but by much.
"""

import math
from typing import NamedTuple

import numpy as np

from tablanette_env.jit.arrays import Array

BETTER, NOT_BETTER, UNDECIDED = "better", "not better", "undecided"
LOOK_EVERY = 25  # decks
_MOST_AT_RISK = 0.95  # of a gambler's wealth, on one deck


class SequentialTest(NamedTuple):
    """It says BETTER of a margin of 0 or less with a chance of at most `alpha`, and NOT_BETTER of
    one of `min_margin` or more with a chance of at most `beta`. Between the two, either is right.
    """

    min_margin: float
    alpha: float
    beta: float


class Evidence:
    """Takes margins, none beyond ± `bound`, in the order of their decks.

    Its looks do not depend on how they arrive.
    """

    def __init__(self, test: SequentialTest, bound: float, cap: int) -> None:
        self._test, self._bound, self._cap = test, bound, cap
        self.decks, self.total, self._squares = 0, 0.0, 0.0
        self.verdict = UNDECIDED
        self._log_above = self._log_below = 0.0  # of the two gamblers' wealth
        self._stake = self._next_stake()

    def add(self, margins: Array) -> None:
        while len(margins) and self.verdict == UNDECIDED:
            room = LOOK_EVERY - self.decks % LOOK_EVERY
            part, margins = margins[:room], margins[room:]
            self._log_above += float(np.log1p(self._stake * part).sum())
            self._log_below += float(np.log1p(self._stake * (self._test.min_margin - part)).sum())
            self.decks += len(part)
            self.total += float(part.sum())
            self._squares += float(part @ part)
            if self.decks % LOOK_EVERY == 0 or self.decks == self._cap:
                self._look()

    def _look(self) -> None:
        if self._log_above >= -math.log(self._test.alpha):
            self.verdict = BETTER
        elif self._log_below >= -math.log(self._test.beta):
            self.verdict = NOT_BETTER
        self._stake = self._next_stake()

    def _next_stake(self) -> float:
        """From earlier decks alone: the stake that grows fastest if the other gambler is wrong."""
        spread = self._squares - self.total**2 / max(self.decks, 1)
        variance = (spread + (self._bound / 10) ** 2) / (self.decks + 1)  # with one deck of guess
        edge = self._test.min_margin
        return min(1 / (variance / edge + edge), _MOST_AT_RISK / self._bound)
