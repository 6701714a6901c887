"""Reads `PolicyIteration`'s `network` argument."""

import os
from typing import Any

from torch import nn

from tablanette_env import Games, TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.errors import shown
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import observe

from ....io.own_code import name_of_class
from ....io.schema import read_section
from ....nn.belief import LearnedBelief, belief_in
from ....nn.building import build_network, materialized
from ....nn.config import BELIEF_LAYERS, NetworkConfig
from ....nn.networks import Network
from ....nn.own import OwnNetwork
from ....nn.reference import require_stateless
from ....players.models import ModelAgent
from ....players.network_policy import WeightsPolicy
from ...config.init_model import read_init

# The built-in networks, and the keys of a config's `network` that each has no use for
_IDLE_KEYS = {
    "champion": ("kind", "width", "layers", "action_width"),
    "scorer": ("kind",),
    "mlp": ("kind", "action_width"),
}


def network_for(
    network: object, arguments: dict[str, Any], episodes: Episodes, temperature: float
) -> Network:
    """It has been tried on a few games. The environment's belief replaces any that it brings.

    A `Network` is one that the trainer or `load` has made, and keeps its own.
    """
    made = _made(network, arguments, episodes, temperature)
    require_observations(made, episodes)
    belief = episodes.options.belief
    keeps_its_own = made is network and belief_of(made) is not None
    if isinstance(belief, LearnedBelief) and not keeps_its_own:
        made.set_belief(belief.weights)
    games = Games(episodes.rules, 3, seed=0)
    made.eval().run(observe(games, games.indices, made.options))
    if made.config.is_own:
        require_stateless(made)
    return made


def belief_of(network: Network) -> LearnedBelief | None:
    """As it is now. The network observes under it, whatever belief the environment has."""
    tensors = network.state_dict()
    return belief_in({n: tensors[n].cpu().numpy() for n in BELIEF_LAYERS if n in tensors})


def require_observations(network: Network, episodes: Episodes) -> None:
    own = network.game
    if (own.record, own.fields) != (episodes.game.record, episodes.game.fields):
        raise TablanetteError(
            f"This model is for {own.title}, and its observations are not those of "
            f"{episodes.rules}. Make the environment with that model's game and house rules."
        )
    for key in ("previews", "lookahead", "history"):
        if getattr(network.options, key) and not getattr(episodes.options, key):
            raise TablanetteError(f"This network needs an environment with {key}=True.")


def _made(
    network: object, arguments: dict[str, Any], episodes: Episodes, temperature: float
) -> Network:
    if isinstance(network, nn.Module | type) and not isinstance(network, Network):
        return _own_network(network, arguments, episodes, temperature)
    if isinstance(network, str) and network in _IDLE_KEYS:
        return _built_in(network, arguments, episodes, temperature)
    stored = _trained_network(network, episodes)
    if arguments:
        raise TablanetteError("policy_kwargs cannot change a stored model's network. Drop them.")
    if stored is not network:  # its scores are about to become Q-values
        stored.config = stored.config.model_copy(update={"temperature": temperature})
    return stored


def _own_network(
    network: nn.Module | type, arguments: dict[str, Any], episodes: Episodes, temperature: float
) -> Network:
    module = network(**arguments) if isinstance(network, type) else network
    keys = {"kind": name_of_class(type(module))[0], "options": arguments}
    config = read_section(NetworkConfig, keys | {"temperature": temperature}, "policy_kwargs")
    # It is tried on the CPU, wherever the user has put it, and then goes to the model's device.
    return materialized(OwnNetwork(module, config, episodes.options, episodes.game).cpu())


def _built_in(
    kind: str, arguments: dict[str, Any], episodes: Episodes, temperature: float
) -> Network:
    for key in _IDLE_KEYS[kind]:
        if key in arguments:
            raise TablanetteError(f"policy_kwargs: {key} does nothing for the {kind}. Drop it.")
    keys = {"temperature": temperature, "kind": kind} | arguments
    config = read_section(NetworkConfig, keys, "policy_kwargs")
    return build_network(config, episodes.options, episodes.game)


def _trained_network(network: object, episodes: Episodes) -> Network:
    if isinstance(network, Network):
        return network
    if isinstance(policy := getattr(network, "policy", None), WeightsPolicy):
        made = policy.torch_network()
        if isinstance(network, ModelAgent):
            made.learned_decks = network.header.learned_decks
        return made
    if isinstance(network, str | os.PathLike):
        return _stored_network(os.fspath(network), episodes)
    raise TablanetteError(
        f"network must be {', '.join(_IDLE_KEYS)}, a torch module or a model, not {shown(network)}."
    )


def _stored_network(name: str, episodes: Episodes) -> Network:
    settings, weights, header = read_init(name, episodes.rules)
    config = NetworkConfig.model_validate(settings["network"])
    if config.is_own:
        raise TablanetteError(
            f"{name} has a network of your own, whose class must be imported. In place of the "
            "path, give agents.load(path, trust_code=True)."
        )
    network = build_network(config, ObservationOptions(**settings["env"]), episodes.game)
    network.set_weights(network.weights() | weights)  # a champion has no `baseline`
    if header is not None:
        network.learned_decks = header.learned_decks
    return network
