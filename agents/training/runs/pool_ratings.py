"""The ratings of a pool's snapshots, against each other and the bots: ratings.json."""

import dataclasses
from typing import Any

import numpy as np

from tablanette_env import Rules
from tablanette_env.jit.arrays import Array

from ...io.results import StoredResult
from ...stats.intervals import Interval, mean_interval

BOTS = ("greedy", "counter")


@dataclasses.dataclass(frozen=True)
class Rating:
    agent: str  # a bot's name, or a snapshot's steps
    rating: float  # in points per deal above `counter`
    rating_ci: Interval | None


@dataclasses.dataclass(frozen=True)
class HeadToHead:
    agent: str
    opponent: str
    margin: float
    margin_ci: Interval | None


@dataclasses.dataclass(frozen=True)
class PoolRatings(StoredResult):
    """On validation decks. The bots come first, and then the snapshots from old to new."""

    rules: Rules
    deals: int
    ratings: list[Rating]
    results: list[HeadToHead]
    _kind = "ratings"


def make_ratings(
    rules: Rules, deals: int, ratings: dict[str, Any], margins: dict[tuple[str, str], Array]
) -> PoolRatings:
    both_ways = {(b, a): -values for (a, b), values in margins.items()} | margins
    results = [
        HeadToHead(a, b, float(np.mean(both_ways[a, b])), mean_interval(both_ways[a, b]))
        for a in ratings
        for b in ratings
        if a != b
    ]
    rated = [Rating(name, *rating) for name, rating in ratings.items()]
    return PoolRatings(rules, deals, rated, results)
