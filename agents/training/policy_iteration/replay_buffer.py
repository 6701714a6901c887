"""A replay buffer on the learner's device, in half precision."""

import torch
from torch import Tensor

Fields = dict[str, Tensor]  # each with a row for each sample


class ReplayBuffer:
    """It keeps the latest `capacity` samples."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._fields: Fields = {}

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, samples: Fields) -> None:
        for name, values in samples.items():
            if name not in self._fields:
                shape = self._capacity, *values.shape[1:]
                self._fields[name] = values.new_empty(shape, dtype=torch.float16)
            latest = values[-self._capacity :].half()
            rows = torch.arange(self._added, self._added + len(latest), device=values.device)
            self._fields[name][rows % self._capacity] = latest
        self._added += len(latest)

    def sample(self, size: int, rng: torch.Generator) -> Fields:
        rows = torch.randint(len(self), (size,), generator=rng, device=rng.device)
        return {name: values[rows].float() for name, values in self._fields.items()}
