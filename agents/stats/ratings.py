"""Ratings in points per deal: the numbers whose differences best fit the pairings' margins."""

import itertools
import math

import numpy as np

from tablanette_env.jit.arrays import Array

from .intervals import Interval, critical_value

RESAMPLES = 400
MAX_CYCLES = 20


def fit_ratings(
    size: int, margins: dict[tuple[int, int], Array], anchor: int | None
) -> list[tuple[float, Interval | None] | None]:
    """Each entrant's rating and its 95% interval, from each pairing's (decks,) margins.

    The anchor's rating is 0, or without one the mean is. An entrant that no chain of pairings
    links to the rest has none.
    """
    rated = _linked(size, list(margins), anchor)
    pairings = [pair for pair in margins if pair[0] in rated]
    if not pairings:
        return [None] * size
    design = np.zeros((len(pairings), size))
    for row, (agent, opponent) in enumerate(pairings):
        design[row, [agent, opponent]] = 1, -1
    solution = np.linalg.pinv(design)
    if anchor in rated:
        solution = solution - solution[anchor]

    # Least squares is linear, so each deck has ratings of its own, and the fit is their mean. All
    # pairings share the decks, which is why whole decks are resampled.
    by_deck = np.zeros((size, len(margins[pairings[0]])))
    for column, pair in zip(solution.T, pairings, strict=True):
        by_deck += np.outer(column, margins[pair])
    ratings = by_deck.mean(axis=1).tolist()
    intervals = _intervals(by_deck)
    if anchor in rated:
        intervals[anchor] = 0.0, 0.0
    return [(ratings[n], intervals[n]) if n in rated else None for n in range(size)]


def _intervals(by_deck: Array) -> list[Interval | None]:
    """From the bootstrap's standard error. Its percentiles would be narrow for few decks."""
    decks = by_deck.shape[1]
    rng = np.random.default_rng(0)
    draws = (
        np.bincount(rng.integers(decks, size=decks), minlength=decks) for _ in range(RESAMPLES)
    )
    means = np.array([by_deck @ counts for counts in draws]) / decks

    def interval(values: Array, resampled: Array) -> Interval | None:
        if (errors := critical_value(values)) is None:
            return None
        half = errors * resampled.std(ddof=1) * math.sqrt(decks / (decks - 1))
        return float(values.mean() - half), float(values.mean() + half)

    return list(map(interval, by_deck, means.T))


def _linked(size: int, pairings: list[tuple[int, int]], anchor: int | None) -> set[int]:
    """The largest group that pairings connect, or of equal ones the anchor's."""
    groups = [{entrant} for entrant in range(size)]
    for pair in pairings:
        joined = set().union(*(group for group in groups if group & set(pair)))
        groups = [joined, *(group for group in groups if not group & joined)]
    return max(groups, key=lambda group: (len(group), anchor in group))


def find_cycles(size: int, beats: set[tuple[int, int]]) -> list[tuple[int, int, int]]:
    """Triples in which each beats the next, and the last beats the first."""
    triples = (t for t in itertools.permutations(range(size), 3) if t[0] == min(t))
    cycles = ((a, b, c) for a, b, c in triples if {(a, b), (b, c), (c, a)} <= beats)
    return list(itertools.islice(cycles, MAX_CYCLES))
