"""Reads `PolicyIteration`'s `network` argument."""

import os
from typing import Any

from torch import nn

from tablanette_env import Games, TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.errors import shown
from tablanette_env.observations import ObservationOptions
from tablanette_env.sparse import observe

from ...io.own_code import name_of_class
from ...io.schema import read_section
from ...nn.building import build_network, materialized
from ...nn.config import NetworkConfig
from ...nn.networks import Network
from ...nn.own import OwnNetwork
from ...players.champion.belief import LearnedBelief, belief_in
from ...players.network_policy import WeightsPolicy
from ..init_model import read_init

_KINDS = ("champion", "scorer", "mlp")


def network_for(
    network: object, arguments: dict[str, Any], episodes: Episodes, temperature: float
) -> Network:
    """It has been tried on a few games, and has the environment's belief unless it brings one."""
    options, game = episodes.options, episodes.game
    if isinstance(network, Network):
        made = network
    elif isinstance(network, nn.Module | type):
        module = network(**arguments) if isinstance(network, type) else network
        kind = name_of_class(type(module))[0]
        keys = {"kind": kind, "options": arguments, "temperature": temperature}
        config = read_section(NetworkConfig, keys, "policy_kwargs")
        made = materialized(OwnNetwork(module, config, options, game))
    elif isinstance(policy := getattr(network, "policy", None), WeightsPolicy):
        made = policy.torch_network()
    elif network in _KINDS:
        keys = {"temperature": temperature} | arguments | {"kind": network}
        made = build_network(read_section(NetworkConfig, keys, "policy_kwargs"), options, game)
    elif isinstance(network, str | os.PathLike):
        made = _stored_network(os.fspath(network), episodes)
    else:
        raise TablanetteError(
            f"network must be {', '.join(_KINDS)}, a torch module or a model, not {shown(network)}."
        )

    for key in ("previews", "lookahead", "history"):
        if getattr(made.options, key) and not getattr(options, key):
            raise TablanetteError(f"This network needs an environment with {key}=True.")
    if isinstance(options.belief, LearnedBelief) and belief_in(made.weights()) is None:
        made.set_belief(options.belief.weights)
    games = Games(episodes.rules, 3, seed=0)
    made.eval().run(observe(games, games._all, made.options))
    return made


def _stored_network(name: str, episodes: Episodes) -> Network:
    settings, weights, _ = read_init(name, episodes.rules)
    config = NetworkConfig.model_validate(settings["network"])
    if config.is_own:
        raise TablanetteError(
            f"{name} has a network of your own, whose class must be imported. In place of the "
            "path, give agents.load(path, trust_code=True)."
        )
    network = build_network(config, ObservationOptions(**settings["env"]), episodes.game)
    network.set_weights(network.weights() | weights)  # a champion has no `baseline`
    return network
