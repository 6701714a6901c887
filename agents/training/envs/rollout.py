"""A rollout as a plug-in gets it: tensors with an entry for each step that can be learned from."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tablanette_env.errors import whole_number
from tablanette_env.jit.arrays import Array

from ...nn.batch import MASKED, Batch
from ...nn.networks import Network
from .rollout_buffer import RolloutBuffer


@dataclasses.dataclass(frozen=True)
class Rollout:
    """The steps of the learner's seats, by game, then by seat, and then in the order of play.

    Each tensor is (steps,), on the run's device. Rewards, and all that follows from them, are
    divided by `config.reward_scale`. `rollout[index]` is a rollout of some of the steps.

    Attributes:
        actions: int64.
        log_probs: Of those actions, when they were drawn.
        values: The network's, at that time.
        rewards: What the seat was paid from this step until its next, or the episode's end.
        dones: bool. The episode ended before the seat's next step.
        advantages: By GAE, along the seat's own steps.
        returns: `values + advantages`. With `gae_lambda=1`, the discounted rewards to come,
            completed by a value where the rollout stops before the episode does.
        games: int64. The number of the game.
        seats: int64. Its seats differ where the learner has several, and are 0 otherwise.
    """

    actions: Tensor
    log_probs: Tensor
    values: Tensor
    rewards: Tensor
    dones: Tensor
    advantages: Tensor
    returns: Tensor
    games: Tensor
    seats: Tensor
    _steps: Tensor = dataclasses.field(repr=False)  # as the buffer numbers them
    _buffer: RolloutBuffer = dataclasses.field(repr=False)
    _seen: Batch = dataclasses.field(repr=False)  # at all the buffer's steps

    @classmethod
    def of(cls, buffer: RolloutBuffer) -> "Rollout":
        seen = Batch.join(buffer.observations)
        steps = buffer.by_seat()

        def column(values: Array) -> Tensor:
            return torch.from_numpy(values[steps]).to(seen.inputs.device)

        targets = buffer.targets
        rewards, dones = buffer.outcomes()
        numbers = column(np.arange(seen.size))
        return cls(
            actions=seen.actions[seen.starts[numbers] + column(targets.places)],
            log_probs=column(targets.old_log_probs),
            values=column(buffer.values),
            rewards=column(rewards),
            dones=column(dones),
            advantages=column(targets.advantages),
            returns=column(targets.returns),
            games=numbers % len(buffer.last_seats),
            seats=column(buffer.seats.ravel()),
            _steps=numbers,
            _buffer=buffer,
            _seen=seen,
        )

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> "Rollout":
        picked = torch.arange(len(self), device=self._steps.device)[index].reshape(-1)
        columns = {k: v[picked] for k, v in vars(self).items() if isinstance(v, Tensor)}
        return dataclasses.replace(self, **columns)  # type: ignore[arg-type]

    def evaluate(self, network: Network) -> tuple[Tensor, Tensor]:
        """(steps, actions) logits, with illegal actions masked, and (steps,) values.

        `network` is the algorithm's, or a copy of it such as a target network. A recurrent one is
        unrolled through the seats' earlier turns in the whole rollout.
        """
        batch = self._buffer.pick(network, self._seen, self._steps)
        logits, values = network(batch)
        return batch.by_action(logits, MASKED), values

    @property
    def observations(self) -> dict[str, Tensor]:
        """The environment's, as floats with a row for each step."""
        return self._seen.pick(self._steps).observations()

    @property
    def masks(self) -> Tensor:
        """(steps, actions) bool."""
        batch = self._seen.pick(self._steps)
        return batch.by_action(torch.ones_like(batch.actions, dtype=torch.bool), False)

    def minibatches(self, size: int, epochs: int = 1) -> Iterator["Rollout"]:
        """Shuffled, and of about equal lengths up to `size`. Recurrent sequences stay together."""
        size = whole_number("size", size, 1, 1 << 62)
        for _ in range(whole_number("epochs", epochs, 1, 1 << 62) if len(self) else 0):
            order = self._buffer.shuffle(self._steps.cpu().numpy())
            for part in np.array_split(order, -(-len(self) // size)):
                yield self[torch.from_numpy(part)]

    def trajectories(self) -> Iterator["Rollout"]:
        """The steps of one seat in one episode, as far as they are here, in the order of play."""
        games, seats, steps, dones = (
            part.cpu().numpy() for part in (self.games, self.seats, self._steps, self.dones)
        )
        order = np.lexsort((steps, seats, games))
        is_cut = dones[order][:-1] | (np.diff(games[order]) != 0) | (np.diff(seats[order]) != 0)
        for part in np.split(order, np.flatnonzero(is_cut) + 1) if len(self) else ():
            yield self[torch.from_numpy(part)]
