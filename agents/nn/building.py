"""Builds the network that a config or a model file describes."""

from pathlib import Path

import torch
from torch.nn.parameter import is_lazy

from tablanette_env import Games, Rules, TablanetteError
from tablanette_env.game.descriptions import GameDescription, describe
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import observe

from ..io.own_code import call_attribute, is_at_hand, name_of_class
from ..io.tensor_file import MisfitError, Tensors
from .champion import ChampionNetwork
from .config import NetworkConfig
from .model_file import ModelHeader, misfit
from .networks import Mlp, Network, RecurrentScorer, Scorer
from .own import OwnNetwork
from .reference import require_as_saved, require_stateless

_BUILT_IN = {
    "scorer": Scorer,
    "recurrent": RecurrentScorer,
    "mlp": Mlp,
    "champion": ChampionNetwork,
}


def build_network(
    config: NetworkConfig, options: ObservationOptions, game: GameDescription
) -> Network:
    """A new network, drawn from torch's global generator. The user's own code is imported."""
    if config.is_own:
        _require_findable(config.kind)
        module = call_attribute(config.kind, config.options)
        return materialized(OwnNetwork(module, config, options, game))
    return _BUILT_IN[config.kind](config, options, game)


def _require_findable(kind: str) -> None:
    module, _, name = kind.partition(":")
    if (module == "__main__" or ".locals." in name) and not is_at_hand(kind):
        own = name.rpartition(".")[2]
        raise TablanetteError(
            f"The class {own} was defined in a script or a function, so no import finds it. Give "
            f"an instance: agents.load(path, network={own}()), or PolicyIteration.load(path, "
            f"network={own}()). Saved again from a class in a module, the model loads by that name."
        )


def materialized(network: Network) -> Network:
    """Lazy layers learn their sizes from a few games, and only then have weights."""
    if _lazy_weights(network):
        games = Games(Rules.preset(network.game.name), 3, seed=0)
        was_training = network.training
        network.eval().run(observe(games, games.indices, network.options, network.game))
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
            config = config.model_copy(update={"kind": name_of_class(type(module))[0]})
            network = materialized(OwnNetwork(module, config, options, game))
    network.set_weights(weights)
    if config.is_own:
        require_stateless(network)
    return network.eval()


def stored_network(
    path: Path, header: ModelHeader, weights: Tensors, module: object = None
) -> Network:
    """As `rebuild_network`, once it is sure that it computes what the saved one did."""
    if module is not None and not header.network.is_own:
        raise TablanetteError(f"{path} has a built-in network, and needs no other. Drop network.")
    game = describe(header.rules)
    try:
        network = rebuild_network(header.network, header.options, game, weights, module)
    except MisfitError:
        raise misfit(path, header) from None
    require_as_saved(network, header, path)
    network.learned_decks = header.learned_decks
    return network
