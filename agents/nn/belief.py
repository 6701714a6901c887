"""The belief network: from a batch's public moves to log-weights for each seat's hand.

This runs one by itself, for the `lookahead` of any observation or model. Its inputs and its update
are in `compiled/belief.py`, and its layers in torch are part of `champion.py`.
"""

from typing import Any

import numpy as np

from tablanette_env.engine.api import MAX_SEATS, workspace
from tablanette_env.jit.arrays import Array

from ..io.tensor_file import Tensors
from .compiled.belief import infer_beliefs
from .compiled.positions import BELIEF_SIZE
from .config import BELIEF_LAYERS, Widths, champion_shapes
from .packed_champion import Packed


class LearnedBelief:
    """An `ObservationOptions.belief`. It reads the public moves alone, and never changes."""

    def __init__(self, weights: Tensors) -> None:
        self.weights = {name: weights[name].copy() for name in BELIEF_LAYERS}
        widths = Widths(state=64, move=64, value=64, belief=weights[BELIEF_LAYERS[0]].shape[-1])
        unused = {
            name: np.zeros((n + 1, m), np.float32)
            for name, (n, m) in champion_shapes(widths).items()
        }
        self._packed = Packed(widths, unused | self.weights)

    def __call__(self, games: Array, where: Array) -> Array:
        beliefs = np.zeros((len(where), MAX_SEATS, BELIEF_SIZE), np.float32)
        infer_beliefs(self._packed.net, games, where, beliefs, workspace())
        return beliefs

    def __reduce__(self) -> tuple[Any, ...]:
        return LearnedBelief, (self.weights,)


def belief_in(weights: Tensors) -> LearnedBelief | None:
    """None if they have no belief network, or one that is as it began: uniform."""
    has_one = all(name in weights for name in BELIEF_LAYERS) and weights[BELIEF_LAYERS[-1]].any()
    return LearnedBelief(weights) if has_one else None
