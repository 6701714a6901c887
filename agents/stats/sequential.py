"""An anytime-valid sequential test on the margins of mirrored decks, from two e-processes.

This is "testing by betting". One e-process is evidence that the margin is above 0, and the other
that it is below the smallest margin of interest. Each starts at 1, and a deck multiplies it by
1 + bet * difference, with a bet so small that it stays positive. Under its null hypothesis it is a
supermartingale, so by Ville's inequality it ever reaches 1 / p with a chance of at most p. That
holds whatever the margins' distribution, where a test that estimates a normal variance fails for
agents that differ seldom but by much.
"""

import math

import numpy as np

from tablanette_env.jit.arrays import Array

from .intervals import Interval

BETTER = "better"
NOT_BETTER = "not better"
UNDECIDED = "undecided"
LOOK_EVERY = 25  # decks
_MOST_AT_RISK = 0.95  # the share of an e-value that one deck can take away


class SequentialTest:
    """It says BETTER of a margin of 0 or less with a chance of at most `alpha`, and NOT_BETTER of
    one of `min_margin` or more with a chance of at most `beta`. Between the two, either is right.
    """

    def __init__(
        self, min_margin: float, alpha: float, beta: float, bound: float, cap: int
    ) -> None:
        self._min_margin = min_margin
        self._alpha = alpha
        self._beta = beta
        self._bound = bound
        self._cap = cap
        self.decks = 0
        self.total = 0.0
        self._squares = 0.0
        self.verdict = UNDECIDED
        self._log_above = self._log_below = 0.0  # the logs of the two e-values
        self._bet = self._next_bet()
        self._seen: list[tuple[float, Array]] = []  # each bet, and the margins that it was on

    def add(self, margins: Array) -> None:
        """In the order of their decks, and none beyond ± `bound`. The chunks do not matter."""
        while len(margins) and self.verdict == UNDECIDED:
            room = LOOK_EVERY - self.decks % LOOK_EVERY
            part = margins[:room]
            margins = margins[room:]
            self._log_above += float(np.log1p(self._bet * part).sum())
            self._log_below += float(np.log1p(self._bet * (self._min_margin - part)).sum())
            self._seen.append((self._bet, part))
            self.decks += len(part)
            self.total += float(part.sum())
            self._squares += float(part @ part)
            if self.decks % LOOK_EVERY == 0 or self.decks == self._cap:
                self._look()

    def interval(self) -> Interval:
        """A confidence sequence: the margins that the same bets, made about them, do not refute.

        Wherever the test stops, it misses the true margin with a chance of at most alpha + beta.
        """
        from scipy.optimize import brentq

        margins = np.concatenate([part for _, part in self._seen])
        bets = np.concatenate([np.full(len(part), bet) for bet, part in self._seen])
        lowest = -0.999 * self._bound
        highest = self._bound

        def lower_end(values: Array, rate: float) -> float:
            def excess(margin: float) -> float:
                safe = np.minimum(bets, _MOST_AT_RISK / (self._bound + margin))
                return float(np.log1p(safe * (values - margin)).sum()) + math.log(rate)

            return float(brentq(excess, lowest, highest) if excess(lowest) > 0 else -self._bound)

        return lower_end(margins, self._alpha), -lower_end(-margins, self._beta)

    def _look(self) -> None:
        if self._log_above >= -math.log(self._alpha):
            self.verdict = BETTER
        elif self._log_below >= -math.log(self._beta):
            self.verdict = NOT_BETTER
        self._bet = self._next_bet()

    def _next_bet(self) -> float:
        """From earlier decks alone: the Kelly bet for a true margin at the other null."""
        spread = self._squares - self.total**2 / max(self.decks, 1)
        variance = (spread + (self._bound / 10) ** 2) / (self.decks + 1)  # with a prior of one deck
        edge = self._min_margin
        return min(1 / (variance / edge + edge), _MOST_AT_RISK / self._bound)
