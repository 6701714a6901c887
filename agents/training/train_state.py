"""The champion's networks in training: their weights, named and packed, and their optimiser."""

from collections.abc import Iterable

import numpy as np
import torch

from tablanette_env.jit.arrays import Array

from ..io.tensor_file import Tensors, under_prefix, with_prefix
from ..nn.config import Widths
from ..nn.optimizers import Soap, blank_state
from ..players.champion.weights import Packed

_WARM_UP = 50  # steps


class TrainState:
    """It has a copy of all the layers, and trains those in `names`."""

    def __init__(self, widths: Widths, weights: Tensors, names: Iterable[str]) -> None:
        self.weights = {name: values.copy() for name, values in weights.items()}
        self.trained = {name: self.weights[name] for name in names}
        self.packed = Packed(widths, weights)
        self._tensors = {name: torch.from_numpy(values) for name, values in self.trained.items()}
        self._optimiser, self._steps = Soap(self._tensors.values(), 0.0), 0
        self._optimiser.state.update({each: blank_state(each) for each in self._tensors.values()})

    def step(self, gradient: Array, peak_rate: float, done: float, decay: float) -> float:
        """Returns the learning rate, which warms up and then falls to 0 as `done` nears 1."""
        self._steps += 1
        rate = peak_rate * min(1 - done, self._steps / _WARM_UP)
        self._optimiser.param_groups[0].update(lr=rate, weight_decay=decay)
        gradients = self.packed.unpack(gradient)
        for name, tensor in self._tensors.items():
            tensor.grad = torch.from_numpy(gradients[name])
        self._optimiser.step()
        self.packed.set(self.weights)
        return rate

    def state(self) -> Tensors:
        state = with_prefix("network", self.trained) | {"soap/steps": np.array(self._steps)}
        for name, tensor in self._tensors.items():
            moments = self._optimiser.state[tensor].items()
            state |= {f"soap/{name}/{key}": each.numpy() for key, each in moments if key != "step"}
        return state

    def restore(self, state: Tensors) -> None:
        self._steps = int(state["soap/steps"])
        for name, tensor in self._tensors.items():
            self.trained[name][:] = state[f"network/{name}"]
            moments = under_prefix(f"soap/{name}", state) | {"step": state["soap/steps"]}
            self._optimiser.state[tensor] = {key: torch.tensor(v) for key, v in moments.items()}
        self.packed.set(self.weights)
