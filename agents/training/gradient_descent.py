"""The base of algorithms that fit their network to samples by autograd, a minibatch at a time."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from tablanette_env.jit.arrays import Array

from ..io.schema import Real, Section
from ..nn.config import OptimizerName
from .network_algorithm import Algorithm

if TYPE_CHECKING:
    from torch import Tensor

_WARM_UP = 0.02  # of the run


class DescentSettings(Section):
    batch_size: int = Field(1024, ge=1)
    optimizer: OptimizerName = "soap"
    learning_rate: Real = Field(2e-3, gt=0, le=1)  # the peak, from which it falls to 0
    weight_decay: Real = Field(0.02, ge=0, le=100)
    max_grad_norm: Real = Field(1.0, gt=0, le=1e9)


class GradientDescent(Algorithm):
    settings: DescentSettings

    def setup(self) -> None:
        from ..nn.optimizers import make_optimizer

        own = self.settings
        self.optimizer = make_optimizer(
            own.optimizer, self.network.parameters(), own.learning_rate, own.weight_decay
        )

    def fit(
        self, samples: Array, losses: "Callable[[Tensor], tuple[Tensor, dict[str, Tensor]]]"
    ) -> dict[str, float]:
        """One pass over `samples`, in order. `losses` gives a minibatch's loss and its metrics."""
        import torch

        assert self.optimizer is not None
        own = self.settings
        done = self.progress
        rate = own.learning_rate * min(1 - done, 0.1 + done / _WARM_UP)
        self.optimizer.param_groups[0]["lr"] = rate
        history = []
        self.network.train()
        for minibatch in np.array_split(samples, -(-len(samples) // own.batch_size)):
            loss, metrics = losses(torch.from_numpy(minibatch).to(self.device))
            self.optimizer.zero_grad()
            loss.backward()
            norm = torch.nn.utils.clip_grad_norm_(self.network.parameters(), own.max_grad_norm)
            if not (loss + norm).isfinite():
                raise self.diverged()
            self.optimizer.step()
            history.append(torch.stack(list(metrics.values())).detach())
        self.network.eval()
        means = torch.stack(history).mean(dim=0).tolist()
        return dict(zip(metrics, means, strict=True)) | {"learning_rate": rate}
