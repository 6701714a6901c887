"""The compiled form of a model whose network is of the kind "champion". It loads no torch."""

from typing import Any

import numpy as np

from tablanette_env.jit.arrays import Array
from tablanette_env.observations.sparse import SparseObservation

from ..io.tensor_file import Tensors
from .compiled.champion import score_rows
from .config import NetworkConfig
from .packed_champion import Packed, network_layers, with_belief_of


class CompiledQNetwork:
    """Weights that do not fit raise a MisfitError."""

    def __init__(self, config: NetworkConfig, weights: Tensors) -> None:
        self._config = config
        self._weights = weights
        self._packed = Packed(with_belief_of(config.widths, weights), network_layers(weights))

    def score(self, seen: SparseObservation, _threads: object = None) -> tuple[Array]:
        """(entries,) logits."""
        q_values = np.empty(len(seen.actions), np.float32)
        states, moves = (
            np.ascontiguousarray(x, np.float32) for x in (seen.position, seen.lookahead)
        )
        score_rows(self._packed.net, states, seen.starts, moves, q_values)
        return (q_values / np.float32(self._config.temperature),)

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledQNetwork, (self._config, self._weights)
