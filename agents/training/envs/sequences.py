"""A rollout's steps as the sequences of a recurrent network, for backpropagation through time."""

import numpy as np
import torch
from torch import Tensor

from tablanette_env.batch.memories import Recalled
from tablanette_env.jit.arrays import Array

from ...nn.batch import Batch
from ...nn.networks import Network


class Sequences:
    """A sequence is the steps of one seat in one episode, as far as the rollout has them.

    It starts from the memory that the seat had in play, so no gradient reaches an earlier rollout.
    """

    def __init__(self, recalled: list[Recalled], seats: Array) -> None:
        """There is an entry of `recalled`, and a row of (time, games) `seats`, for each step."""
        states, is_due, is_blank, _ = map(np.concatenate, zip(*recalled, strict=True))
        owners = (np.arange(seats.shape[1]) * (seats.max() + 1) + seats).ravel()
        order = owners.argsort(kind="stable")
        begins = is_blank[order] | (np.diff(owners[order], prepend=-1) != 0)
        numbers = begins.cumsum() - 1
        turns_so_far = is_due[order].cumsum()
        turns_before = (turns_so_far - is_due[order])[begins]

        self._first_states = states[order[begins]]  # (sequences, size)
        self._numbers = np.empty_like(order)  # (steps,): the sequence of each
        self._numbers[order] = numbers
        self._depths = np.empty_like(
            order
        )  # (steps,): the turns that its sequence has read by then
        self._depths[order] = turns_so_far - turns_before[numbers]
        # (most turns, sequences): the step at which each turn begins, and past the last any step
        self._turns = np.zeros((self._depths.max(), len(self._first_states)), np.int64)
        self._turns[self._depths[is_due] - 1, self._numbers[is_due]] = np.flatnonzero(is_due)

    def shuffle(self, steps: Array) -> Array:
        """A permutation of their places that keeps each sequence together."""
        ranks = np.random.permutation(len(self._first_states))
        return ranks[self._numbers[steps]].argsort(kind="stable")

    def memory_at(self, network: Network, seen: Batch, steps: Tensor) -> Tensor:
        """(steps, size), as `network` makes it now. `seen` has all the rollout's observations."""

        def tensor(values: Array) -> Tensor:
            return torch.from_numpy(values).to(steps.device)

        picked = steps.cpu().numpy()
        numbers, columns = np.unique(self._numbers[picked], return_inverse=True)
        depths = self._depths[picked]
        turns = self._turns[: depths.max(initial=0), numbers]
        memories = [tensor(self._first_states[numbers])]
        if turns.size:
            distinct, places = np.unique(turns.ravel(), return_inverse=True)
            read = network.read(seen.pick(tensor(distinct))).index_select(0, tensor(places))
            for turn in read.unflatten(0, turns.shape):
                memories.append(network.remember(turn, memories[-1]))
        return torch.cat(memories).index_select(0, tensor(depths * len(numbers) + columns))
