"""Builds the network that a config or a model file describes."""

import torch
from torch.nn.parameter import is_lazy

from tablanette_env import Games, Rules, TablanetteError
from tablanette_env.descriptions import GameDescription
from tablanette_env.observations import ObservationOptions
from tablanette_env.sparse import observe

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
        module = call_attribute(config.kind, config.options)
        return materialized(OwnNetwork(module, config, options, game))
    return _BUILT_IN[config.kind](config, options, game)


def materialized(network: Network) -> Network:
    """Lazy layers learn their sizes from a few games, and only then have weights."""
    if _lazy_weights(network):
        games, was_training = Games(Rules.preset(network.game.name), 3, seed=0), network.training
        network.eval().run(observe(games, games._all, network.options, network.game))
        network.train(was_training)
    if unused := _lazy_weights(network):
        raise TablanetteError(
            f"{unused[0].removeprefix('own.')} of {network.config.kind} belongs to a lazy layer "
            "that forward never calls, so it has no size. Remove that layer."
        )
    return network


def _lazy_weights(network: Network) -> list[str]:
    return [name for name, each in network.state_dict(keep_vars=True).items() if is_lazy(each)]


def rebuild_network(
    config: NetworkConfig,
    options: ObservationOptions,
    game: GameDescription,
    weights: Tensors,
    module: object = None,
) -> Network:
    """A stored network, in the user's `module` if given. The global generator is left as it was."""
    with torch.random.fork_rng(devices=[]):
        if module is None:
            network = build_network(config, options, game)
        else:
            network = materialized(OwnNetwork(module, config, options, game))
    network.set_weights(weights)
    return network.eval()
