"""The rollout buffer: what was seen and done, and the advantages that follow."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tablanette_env.jit.arrays import Array

from .compiled.advantages import Targets, estimate_advantages

if TYPE_CHECKING:
    from torch import Tensor

    from ...nn.batch import Batch
    from ...nn.networks import Network
    from .sequences import Sequences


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

    sequences: "Sequences | None" = None  # of a recurrent network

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
        self.seats, self._rewards, moved, self._ended = map(np.array, zip(*results, strict=True))
        self.last_seats = last_seats
        advantages, usable = self._estimate(
            np.vstack([values, last_values]), self._rewards, gamma, gae_lambda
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
            yield from np.array_split(self.usable[self.shuffle(self.usable)], cuts)

    def shuffle(self, steps: Array) -> Array:
        """A permutation of their places. A recurrent network's sequences stay together."""
        if self.sequences is None:
            return np.random.permutation(len(steps))
        return self.sequences.shuffle(steps)

    def pick(self, network: "Network", seen: "Batch", steps: "Tensor") -> "Batch":
        """These steps of all the observations, with any memory as `network` makes it now."""
        batch = seen.pick(steps)
        if self.sequences is None:
            return batch
        return batch._replace(memory=self.sequences.memory_at(network, seen, steps))

    def by_seat(self) -> Array:
        """The usable steps by game, then by seat, and then by time."""
        steps = self.usable
        return steps[np.lexsort((self.seats.ravel()[steps], steps % len(self.last_seats)))]

    def outcomes(self) -> tuple[Array, Array]:
        """For each step, its seat's rewards until its next, and whether the episode ended first."""
        ones = np.ones((len(self.seats) + 1, len(self.last_seats)), np.float32)
        # Both are one-step errors: of values that are all 0, and of unpaid values that are all 1
        rewards = self._estimate(0 * ones, self._rewards, 1, 0)[0]
        lost = self._estimate(ones, 0 * self._rewards, 1, 0)[0]
        return rewards.ravel(), lost.ravel() < 0

    def _estimate(
        self, values: Array, rewards: Array, gamma: float, gae_lambda: float
    ) -> tuple[Array, Array]:
        """(time, games) advantages, and which steps are usable. `values` has a row for the end."""
        advantages = np.empty_like(values[:-1])
        usable = np.empty_like(self._ended)
        estimate_advantages(
            np.vstack([self.seats, self.last_seats]),
            values,
            rewards,
            self._ended,
            float(gamma),
            float(gae_lambda),
            advantages,
            usable,
        )
        return advantages, usable
