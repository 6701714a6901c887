"""What a search may spend on a move, and the plainest way to spend it."""

import dataclasses
import math
from collections.abc import Mapping
from time import perf_counter
from typing import Any, NamedTuple

from tablanette_env.errors import TablanetteError, positive_number, whole_number

from .loop import Budget

ROUND = 32  # determinizations between checks of the clock and rounds of elimination
DEFAULT_WORK = 10_000  # for one move
MAX_WORK = 100_000_000


def read_budget(name: str, work: object, ms: object) -> dict[str, Any]:
    """The one option that a search with a network keeps."""
    if work is not None and ms is not None:
        raise TablanetteError(f"Give {name} a budget in work or in ms, not both.")
    if ms is not None:
        return {"ms": positive_number("ms", ms)}
    return {"work": whole_number("work", DEFAULT_WORK if work is None else work, 1, MAX_WORK)}


class Limits(NamedTuple):
    """One of the two is finite."""

    work: float = math.inf  # moves simulated or evaluated
    deadline: float = math.inf  # by `perf_counter`

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Limits":
        """From now, under what `read_budget` gave."""
        seconds = options.get("ms", math.inf) / 1000
        return cls(options.get("work", math.inf), perf_counter() + seconds)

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
