"""The compiled form of a model whose network is of the kind "champion". It loads no torch."""

from typing import Any

import numpy as np

from tablanette_env.jit.arrays import Array
from tablanette_env.observations.sparse import SparseObservation

from ..io.tensor_file import Tensors
from .compiled.champion import score_rows
from .config import NetworkConfig
from .packed_champion import Packed, network_layers, with_belief_of


def q_values(packed: Packed, seen: SparseObservation) -> Array:
    """(entries,) float32, for the legal actions."""
    values = np.empty(len(seen.actions), np.float32)
    states = np.ascontiguousarray(seen.position, np.float32)
    moves = np.ascontiguousarray(seen.lookahead, np.float32)
    score_rows(packed.net, states, seen.starts, moves, values)
    return values


class CompiledQNetwork:
    """Weights that do not fit raise a MisfitError."""

    def __init__(self, config: NetworkConfig, weights: Tensors) -> None:
        self._config = config
        self._weights = weights
        self._packed = Packed(with_belief_of(config.widths, weights), network_layers(weights))

    def score(self, seen: SparseObservation, _threads: object = None) -> tuple[Array]:
        """(entries,) logits."""
        return (q_values(self._packed, seen) / np.float32(self._config.temperature),)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledQNetwork, (self._config, self._weights)
