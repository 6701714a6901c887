"""What a search may spend on a move, and the plainest way to spend it."""

import dataclasses
import math
from time import perf_counter
from typing import NamedTuple

from .loop import Budget

ROUND = 32  # determinizations between checks of the clock and rounds of elimination


class Limits(NamedTuple):
    """One of the two is finite."""

    work: float = math.inf  # moves simulated or evaluated
    deadline: float = math.inf  # by `perf_counter`

    @classmethod
    def from_now(cls, work: float = math.inf, ms: float = math.inf) -> "Limits":
        return cls(work, perf_counter() + ms / 1000)

    @property
    def is_timed(self) -> bool:
        return math.isfinite(self.deadline)

    def has_time(self) -> bool:
        return perf_counter() < self.deadline


@dataclasses.dataclass
class SampleBudget(Budget):
    """A number of determinizations. A deadline can end it sooner, after the first round."""

    samples: int
    round_size: int
    standard_errors: float
    min_samples: int = Budget.min_samples
    deadline: float = math.inf

    def next_round(self, drawn: int, moves: int) -> int:
        if drawn and perf_counter() >= self.deadline:
            return 0
        return min(self.round_size, self.samples - drawn)
