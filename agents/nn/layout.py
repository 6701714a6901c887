"""Packs any network's linear layers into one flat array, as the compiled layers read them."""

import numpy as np

from tablanette_env.jit.arrays import Array

from ..io.tensor_file import MisfitError, Tensors
from .compiled.layers import LAYER
from .compiled.simd import WIDTH, padded


def require_shapes(weights: Tensors, wanted: Tensors) -> None:
    """Raises a MisfitError unless the two have the same names and shapes."""
    if weights.keys() != wanted.keys() or any(weights[k].shape != wanted[k].shape for k in wanted):
        raise MisfitError


class Layout:
    """It hands out room in the flat weights, and in the flat activations, which are the `units`.

    The padding is 0, and stays 0 in training.
    """

    def __init__(self, layers: int) -> None:
        self.layers = np.zeros(layers, LAYER)
        self.weight_count = 0
        self.unit_count = 0

    def room(self, rows: int, size: int) -> int:
        """Where `rows` rows of `size` units begin."""
        return self._take_units(rows * padded(size))

    def add(
        self, number: int, source: int, inputs: int, outputs: int, rows: int
    ) -> tuple[Array, Array]:
        """Where the (outputs, inputs) matrix and the (outputs,) bias lie in the weights."""
        wide = padded(inputs)
        high = padded(outputs)
        matrix = self._take_weights(wide * high)
        bias = self._take_weights(high)
        self.layers[number] = wide, high, matrix[0], bias[0], source, self.room(rows, outputs)
        by_output = matrix.reshape(-1, wide, WIDTH).transpose(0, 2, 1).reshape(high, wide)
        return by_output[:outputs, :inputs], bias[:outputs]

    def add_head(self, number: int, source: int, inputs: int, rows: int) -> tuple[Array, Array]:
        """As `add`, for one output, which is not padded."""
        matrix = self._take_weights(inputs)
        bias = self._take_weights(1)
        self.layers[number] = padded(inputs), 1, matrix[0], bias[0], source, self._take_units(rows)
        return matrix[None], bias

    def result_of(self, number: int) -> int:
        return int(self.layers["result"][number])

    def _take_units(self, count: int) -> int:
        first = self.unit_count
        self.unit_count += padded(count)
        return first

    def _take_weights(self, count: int) -> Array:
        places = self.weight_count + np.arange(count)
        self.weight_count += padded(count)
        return places
