"""A model: the contents of a model file, and its networks in their compiled form."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from tablanette_env import TablanetteError
from tablanette_env.engine.api import PLAYOUT
from tablanette_env.game.descriptions import describe

from ..io.tensor_file import MisfitError, Tensors, digest, under_prefix, with_prefix
from .belief import LearnedBelief
from .compiled.champion import Net
from .config import BELIEF_LAYERS, VALUE_LAYERS, Widths
from .model_file import ModelHeader, misfit, read_model
from .packed_champion import OPPONENT_MODEL, Packed, network_layers, with_belief_of


class Model:
    """It never changes, so copies of an agent share it.

    All but `sha256` is for a model whose network is of the kind "champion".
    """

    def __init__(self, name: str, header: ModelHeader, weights: Tensors) -> None:
        self.name = name
        self.header = header
        self.weights = weights
        self._at_temperatures: dict[float, Model] = {}

    @classmethod
    def read(cls, path: Path, name: str | None = None) -> "Model":
        return cls(name or str(path), *read_model(path))

    @functools.cached_property
    def sha256(self) -> str:
        return digest(self.weights)

    @property
    def has_critic(self) -> bool:
        """Whether its game has a critic and a belief network. In the others it has Q-values."""
        return describe(self.header.rules).has_belief

    @functools.cached_property
    def believes(self) -> bool:
        """Whether it infers anything from the play."""
        if self.header.believes is None:
            return bool(self.weights[BELIEF_LAYERS[-1]].any())
        return self.header.believes

    @functools.cached_property
    def belief(self) -> LearnedBelief | None:
        """For its lookahead."""
        return LearnedBelief(self.weights) if self.has_critic and self.believes else None

    @property
    def widths(self) -> Widths:
        return with_belief_of(self.header.network.widths, self.weights)

    @functools.cached_property
    def packed(self) -> Packed:
        return Packed(self.widths, network_layers(self.weights), self.header.reads_playouts)

    @functools.cached_property
    def _opponent_model(self) -> Packed:
        """The Q-network stands in for one that the model lacks."""
        layers = under_prefix(OPPONENT_MODEL, self.weights)
        return Packed(self.widths, network_layers(self.weights) | layers) if layers else self.packed

    @property
    def nets(self) -> tuple[Net, Net]:
        """Its own and the opponent model's, with this thread's scratch in common."""
        net = self.packed.net
        return net, net._replace(weights=self._opponent_model.flat)

    def for_search(self) -> "Model":
        """With the layers that the kernels read alone, by which results know such a player."""
        if not self.can_search:
            raise misfit(Path(self.name), self.header)
        opponent_model = with_prefix(OPPONENT_MODEL, under_prefix(OPPONENT_MODEL, self.weights))
        model = Model(self.name, self.header, network_layers(self.weights) | opponent_model)
        try:
            _ = model.nets
        except MisfitError:
            raise misfit(Path(self.name), self.header) from None
        if not all(np.isfinite(layer).all() for layer in model.weights.values()):
            raise TablanetteError(
                f"{self.name} has weights that are NaN or infinite. Load an earlier model."
            )
        return model

    def at_temperature(self, temperature: float) -> "Model":
        """The same weights, for sampling at another temperature."""
        if temperature not in self._at_temperatures:
            network = self.header.network.model_copy(update={"temperature": temperature})
            header = self.header.model_copy(update={"network": network})
            self._at_temperatures[temperature] = Model(self.name, header, self.weights)
        return self._at_temperatures[temperature]

    @property
    def can_search(self) -> bool:
        """As the champion does: it has that network, and where there is one a trained critic."""
        if self.header.network.kind != "champion":
            return False
        if VALUE_LAYERS[-1] not in self.weights or BELIEF_LAYERS[-1] not in self.weights:
            return False
        is_trained = bool(self.weights[VALUE_LAYERS[-1]].any())
        return is_trained or self.header.whole_moves or not self.has_critic

    def weights_for_lookahead(self) -> Tensors:
        """Its own layers, to play as it does from the environment's features."""
        weights = network_layers(self.weights)
        if not self.header.reads_playouts:
            weights["move"] = weights["move"].copy()
            weights["move"][PLAYOUT:-1] = 0
        return weights

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.name, self.header, self.weights)
