"""The rollout buffer: what was seen and done, and the advantages that follow."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tablanette_env.jit.arrays import Array

from .compiled.advantages import Targets, estimate_advantages


class PolicyOutput(NamedTuple):
    """What the policy made of one step in every game. Each is (games,)."""

    places: Array  # of the chosen actions, among the legal ones
    log_probs: Array
    values: Array


class StepResult(NamedTuple):
    """What came of that step."""

    seats: Array  # (games,) int64: who took it, as a column of `rewards`
    rewards: Array  # (games, seats) float64
    moved: Array  # (games,) bool: it completed a move
    ended: Array  # (games,) bool


class RolloutBuffer:
    """Steps are numbered by time and then by game. Observations stay as they came in."""

    def __init__(
        self,
        steps: list[tuple[Any, PolicyOutput, StepResult]],
        last_seats: Array,
        last_values: Array,
        gamma: float,
        gae_lambda: float,
    ) -> None:
        self.observations, outputs, results = map(list, zip(*steps, strict=True))
        places, log_probs, values = map(np.array, zip(*outputs, strict=True))
        seats, rewards, moved, ended = map(np.array, zip(*results, strict=True))
        advantages = np.empty_like(values)
        usable = np.empty_like(ended)
        estimate_advantages(
            np.vstack([seats, last_seats]),
            np.vstack([values, last_values]),
            rewards,
            ended,
            float(gamma),
            float(gae_lambda),
            advantages,
            usable,
        )
        self.targets = Targets(*map(np.ravel, (places, log_probs, advantages, advantages + values)))
        self.values = values.ravel()
        self.moves = int((moved & usable).sum())  # those that are learned from
        # Game by game, as SB3 has them, so that one permutation gives both the same minibatches
        self.usable = np.arange(usable.size).reshape(usable.shape).T[usable.T]

    def minibatches(self, size: int, epochs: int) -> Iterator[Array]:
        """The numbers of their steps, shuffled by NumPy's global generator."""
        count = len(self.usable)
        # Without some of its steps, a rollout could end in a minibatch too small to learn from.
        even = min(-(-count // size), count // 2)
        cuts = range(size, count, size) if count == len(self.values) else even
        for _ in range(epochs if even else 0):
            yield from np.array_split(self.usable[np.random.permutation(count)], cuts)
