"""A moving average of a run's weights, which stands in for them in validation and model files."""

from ..io.tensor_file import Tensors


class WeightAverage:
    """Over about the last `share` of the steps so far, so it needs no length to be known."""

    def __init__(self, share: float) -> None:
        self._share = share
        self.weights: Tensors = {}  # empty until there is something to average

    def add(self, weights: Tensors, steps_before: int, steps: int) -> None:
        rate = min(1.0, (steps - steps_before) / (self._share * steps))
        earlier = self.weights or weights
        self.weights = {
            name: earlier[name] + rate * (new - earlier[name]) if new.dtype.kind == "f" else new
            for name, new in weights.items()
        }
