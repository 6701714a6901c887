"""How a pool's snapshots stand against each other and the bots: ratings.json."""

import dataclasses
from typing import Any

import numpy as np

from tablanette_env import Rules
from tablanette_env.engine.state import Array

from ..arena.intervals import Interval, mean_interval
from ..files import stamp
from .config import Config

FORMAT_VERSION = 1
BOTS = ("greedy", "counter")


@dataclasses.dataclass(frozen=True)
class Rating:
    agent: str  # a bot's name, or a snapshot's steps
    rating: float  # in points per deal above `counter`
    rating_ci: Interval | None


@dataclasses.dataclass(frozen=True)
class Meeting:
    agent: str
    opponent: str
    margin: float
    margin_ci: Interval | None


@dataclasses.dataclass(frozen=True)
class PoolStanding:
    """On validation decks. The bots come first, and then the snapshots from old to new."""

    rules: Rules
    deals: int
    ratings: list[Rating]
    results: list[Meeting]

    def to_dict(self) -> dict[str, Any]:
        return stamp("ratings", FORMAT_VERSION) | dataclasses.asdict(self)


def make_standing(
    config: Config, ratings: dict[str, Any], margins: dict[tuple[str, str], Array]
) -> PoolStanding:
    both_ways = {(b, a): -values for (a, b), values in margins.items()} | margins
    results = [
        Meeting(a, b, float(np.mean(both_ways[a, b])), mean_interval(both_ways[a, b]))
        for a in ratings
        for b in ratings
        if a != b
    ]
    rated = [Rating(name, *rating) for name, rating in ratings.items()]
    return PoolStanding(config.full_rules, config.pool.deals, rated, results)
