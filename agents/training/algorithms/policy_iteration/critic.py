"""The all-seeing critic that the rollouts bootstrap from. It is no part of a model."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tablanette_env import Games, Rules
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.features import look_ahead
from tablanette_env.observations.sparse import observe, with_hidden_cards

from ....nn.champion import ChampionNetwork, new_layer, run_layers
from ....nn.compiled.champion import VALUE_INPUTS
from ....nn.config import VALUE_LAYERS
from ....nn.networks import Network, Weighted
from .compiled.critic_inputs import encode_with_hidden_cards


class CriticInputs(NamedTuple):
    features: Array  # (m, inputs) float32, which show every hand
    baselines: Array  # (m, sides) float32: what is known of the final scores, in Q-values' units
    outputs: Array  # (m, sides) int64: each side's output, as the mover's comes first


class AllSeeingCritic(Weighted):
    """It estimates each side's final score, up to a term that all sides share.

    With `lookahead` it reads hand-built features, and otherwise the cards alone.
    """

    def __init__(self, network: Network, rules: Rules, width: int) -> None:
        super().__init__()
        game = self._game = network.game
        self._sides = rules.sides
        self._looks_ahead = network.options.lookahead
        self._has_features = self._looks_ahead and game.has_belief
        self._field_scale = network.field_scale.cpu().numpy()
        if isinstance(network, ChampionNetwork) and game.has_belief:
            self._layers = [getattr(network, name) for name in VALUE_LAYERS]
        else:
            own = game.input_size + game.hidden_size + self._looks_ahead * game.lookahead_sizes[1]
            inputs = VALUE_INPUTS if self._has_features else own
            sizes = (inputs, width, False), (width, 64, False), (64, rules.sides, True)
            self.layers = nn.ParameterList(new_layer(*size) for size in sizes)
            self._layers = list(self.layers)

    def encode(self, games: Games, where: Array) -> CriticInputs:
        """Of games in which somebody is to move."""
        if self._has_features:
            features, baselines = encode_with_hidden_cards(games.state_with_hidden_cards, where)
        else:
            seen = observe(games, where, ObservationOptions(previews=False))
            parts = [seen.inputs * self._field_scale, with_hidden_cards(seen, games, where).hidden]
            if self._looks_ahead:  # at the position, and at no action
                none = np.zeros_like(seen.starts), seen.actions[:0], ObservationOptions()
                parts.append(
                    look_ahead(
                        self._game, games.state_with_hidden_cards, where, *none, games.threads
                    )[1]
                )
            features = np.concatenate(parts, axis=1)
            baselines = games.scores[where].astype(np.float32)
        outputs = (np.arange(self._sides) - games.to_move[where, None]) % self._sides
        return CriticInputs(features, baselines[:, : self._sides] / self._game.q_unit, outputs)

    def forward(self, inputs: CriticInputs) -> Tensor:
        """(m, sides), in the units of Q-values."""
        device = self._layers[0].device
        features, baselines, outputs = (torch.from_numpy(part).to(device) for part in inputs)
        return baselines + run_layers(features, self._layers).gather(1, outputs)
