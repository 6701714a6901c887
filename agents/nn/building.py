"""Builds the network that a config or a model file describes."""

import torch

from tablanette_env.descriptions import GameDescription
from tablanette_env.observations import ObservationOptions

from ..io.own_code import call_attribute
from ..io.tensor_file import Tensors
from .champion import ChampionNetwork
from .config import NetworkConfig
from .networks import Mlp, Network, Scorer
from .own import OwnNetwork

_BUILT_IN = {"scorer": Scorer, "mlp": Mlp, "champion": ChampionNetwork}


def build_network(
    config: NetworkConfig, options: ObservationOptions, game: GameDescription
) -> Network:
    """A new network, drawn from torch's global generator. The user's own code is imported."""
    if config.is_own:
        return OwnNetwork(call_attribute(config.kind, config.options), config, options, game)
    return _BUILT_IN[config.kind](config, options, game)


def rebuild_network(
    config: NetworkConfig, options: ObservationOptions, game: GameDescription, weights: Tensors
) -> Network:
    """A stored network. The global generator is left as it was."""
    with torch.random.fork_rng(devices=[]):
        network = build_network(config, options, game)
    network.set_weights(weights)
    return network.eval()
