"""A sequential probability ratio test on the margins of mirrored decks."""

import math
from typing import NamedTuple

import numpy as np

from tablanette_env.engine.state import Array

BETTER, NOT_BETTER, UNDECIDED = "better", "not better", "undecided"
FIRST_LOOK, LOOK_EVERY = 100, 25  # decks. Fewer would estimate the variance too roughly.
_LEAST_VARIANCE = 1.0  # agents that seldom differ can show none in their first decks


class SequentialTest(NamedTuple):
    """Between a margin of 0 and one of `min_margin`, with the variance estimated on the way.

    It says BETTER of a margin of 0 or less with a chance of at most `alpha`, and NOT_BETTER of
    one of `min_margin` or more with a chance of at most `beta`. Between the two, either is right.
    """

    min_margin: float
    alpha: float
    beta: float

    def verdict(self, decks: int, total: float, total_of_squares: float) -> str:
        if decks < FIRST_LOOK:
            return UNDECIDED
        mean = total / decks
        variance = max((total_of_squares - total * mean) / (decks - 1), _LEAST_VARIANCE)
        log_ratio = decks * self.min_margin * (mean - self.min_margin / 2) / variance
        # These bounds hold for any cap, unlike Wald's slightly nearer ones.
        if log_ratio >= -math.log(self.alpha):
            return BETTER
        return NOT_BETTER if log_ratio <= math.log(self.beta) else UNDECIDED


class Evidence:
    """Takes margins in the order of their decks. Its looks do not depend on how they arrive."""

    def __init__(self, test: SequentialTest, cap: int) -> None:
        self._test, self._cap = test, cap
        self.decks, self.total, self._squares = 0, 0.0, 0.0
        self.verdict = UNDECIDED

    def add(self, margins: Array) -> None:
        while len(margins) and self.verdict == UNDECIDED:
            part, margins = np.split(margins, [LOOK_EVERY - self.decks % LOOK_EVERY])
            self.decks += len(part)
            self.total += float(part.sum())
            self._squares += float(part @ part)
            if self.decks % LOOK_EVERY == 0 or self.decks == self._cap:
                self.verdict = self._test.verdict(self.decks, self.total, self._squares)
