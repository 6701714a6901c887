"""The champion's networks in training: their weights, named and packed, and their optimiser."""

from collections.abc import Iterable

import numpy as np

from tablanette_env.jit.arrays import Array, aligned_zeros

from ..io.tensor_file import Tensors, under_prefix, with_prefix
from ..nn.soap import Soap
from ..players.champion.weights import Packed, Widths
from .compiled.champion_gradients import transpose_all

_WARM_UP = 50  # steps


class TrainState:
    """It has a copy of all the layers, and trains those in `names`."""

    def __init__(self, widths: Widths, weights: Tensors, names: Iterable[str]) -> None:
        self.weights = {name: values.copy() for name, values in weights.items()}
        self.trained = {name: self.weights[name] for name in names}
        self.packed = Packed(widths, weights)
        self.transposed = aligned_zeros(len(self.packed.flat), np.float32)
        self._optimiser = Soap(self.trained)
        self._repack()

    def step(self, gradient: Array, peak_rate: float, done: float, decay: float) -> float:
        """Returns the learning rate, which warms up and then falls to 0 as `done` nears 1."""
        rate = peak_rate * min(1 - done, (self._optimiser.steps + 1) / _WARM_UP)
        self._optimiser.step(self.trained, self.packed.unpack(gradient), rate, decay)
        self._repack()
        return rate

    def state(self) -> Tensors:
        return with_prefix("network", self.trained) | with_prefix("soap", self._optimiser.state())

    def restore(self, state: Tensors) -> None:
        self.trained = under_prefix("network", state)
        self.weights |= self.trained
        self._optimiser.restore(under_prefix("soap", state))
        self._repack()

    def _repack(self) -> None:
        self.packed.set(self.weights)
        transpose_all(self.packed.net, self.transposed)
