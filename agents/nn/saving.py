"""Writes a torch module as a model file, once it is sure that the file gives the module back."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pydantic
from torch import nn

import tablanette_env
from tablanette_env import Rules, TablanetteError
from tablanette_env.envs import ENV_VERSION
from tablanette_env.errors import shown
from tablanette_env.game.descriptions import describe
from tablanette_env.game.rules import read_rules
from tablanette_env.observations.arrays import read_options

from ..io.files import user_path
from ..io.own_code import is_importable, name_of_class
from ..io.tensor_file import MisfitError
from .building import rebuild_network
from .config import NetworkConfig
from .dense import device_of
from .model_file import ModelHeader, save_model
from .networks import Network
from .own import OwnNetwork
from .reference import is_alike, reference_of, require_stateless


def save(
    module: nn.Module,
    path: str | os.PathLike[str],
    rules: Rules,
    *,
    options: Mapping[str, Any] | None = None,
    previews: bool = True,
    lookahead: bool = False,
    history: bool = False,
) -> None:
    """Write `module` to a .safetensors file, for `agents.load` and a run's `init`.

    `module` is a `RowNetwork`, or maps observations and masks to logits and values. The file names
    its class, which must be importable and then needs `trust_code`. `options` are the arguments of
    that class, as plain data, and the other keywords say what it observes. One of the trainer's own
    networks knows all these itself.

    The model takes all unseen cards as equally likely. Train one that reads the lookahead under a
    learned belief in `train` or `PolicyIteration`, whose files keep the belief.
    """
    file = user_path(path)
    rules = read_rules(rules)
    if not isinstance(module, nn.Module):
        raise TablanetteError(f"save takes a torch module, not {shown(module)}.")
    if file.suffix.lower() != ".safetensors" or file.is_dir():
        raise TablanetteError(f"A model needs a file whose name ends in .safetensors, not {file}.")
    network = module
    if not isinstance(network, Network):
        observed = read_options(previews, lookahead, history, flat=False)
        network = OwnNetwork(module, _config_of(module, options), observed, describe(rules))
        network.to(device_of(module))
    reference = None
    if isinstance(network, OwnNetwork):
        _require_importable(type(network.own))
        reference = reference_of(network, rules)
        require_stateless(network)
        if problem := why_not_rebuilt(network, rules):
            raise TablanetteError(
                f"The file could not be loaded, as {problem}. Give the arguments that it was made "
                "with as options={...}."
            )
    weights = network.weights()
    if any(np.isnan(values).any() for values in weights.values()):
        raise TablanetteError("The module has NaN among its weights, so it is not saved.")
    header = ModelHeader(
        package_version=tablanette_env.__version__,
        env_version=ENV_VERSION,
        rules=rules,
        previews=network.options.previews,
        lookahead=network.options.lookahead,
        history=network.options.history,
        network=network.config,
        steps=0,
        trained_against="unknown",
        reference=reference,
        learned_decks=network.learned_decks,
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    save_model(file, header, weights)


def _config_of(module: nn.Module, options: Any) -> NetworkConfig:
    try:
        return NetworkConfig(kind=name_of_class(type(module))[0], options=options or {})
    except pydantic.ValidationError:
        raise TablanetteError(
            f"options must be a dict of numbers, strings and lists, not {shown(options)}."
        ) from None


def _require_importable(kind: type) -> None:
    if kind.__module__.startswith("torch.") or not is_importable(kind):
        raise TablanetteError(
            f"A model file names its network's class, and {kind.__module__}:{kind.__qualname__} is "
            "none of your own that another process can import. Define it at the top level of a "
            "module, and import it from there."
        )


def why_not_rebuilt(network: OwnNetwork, rules: Rules) -> str | None:
    """None if its class and its options make this very network again."""
    try:
        rebuilt = rebuild_network(network.config, network.options, network.game, network.weights())
        if is_alike(reference_of(network, rules).scores, reference_of(rebuilt, rules).scores):
            return None
        problem = "gives other outputs"
    except MisfitError:
        problem = "has weights of other names or shapes"
    except TablanetteError as error:
        problem = f"cannot be made ({str(error).partition('. Name a class')[0]})"
    arguments = ", ".join(f"{key}={value!r}" for key, value in network.config.options.items())
    return f"{type(network.own).__name__}({arguments}) {problem}"
