"""The learning algorithms, a file for each, and the registry in which `method` finds one."""

import inspect
import re
from typing import Any

from tablanette_env.errors import TablanetteError, shown, unknown

from ...io.own_code import import_attribute, names_code
from ..algorithm import BaseAlgorithm
from ..config.run_config import RunConfig
from .cfr import CFR
from .clone import Clone
from .dmc import DMC
from .mmd import MMD
from .policy_iteration.algorithm import PolicyIterationAlgorithm
from .ppo.algorithm import PPO

BUILT_IN_ALGORITHMS: dict[str, type[BaseAlgorithm]] = {
    "ppo": PPO,
    "policy_iteration": PolicyIterationAlgorithm,
    "mmd": MMD,
    "dmc": DMC,
    "clone": Clone,
    "cfr": CFR,
}
_REGISTRY = dict(BUILT_IN_ALGORITHMS)


def register_algorithm(name: str, algorithm: type[BaseAlgorithm]) -> None:
    """Let this process's configs name a subclass of `Algorithm` as `method: NAME`.

    `method: module:Class` needs no registration, and works in `train.py` and in studies too.
    """
    if not re.fullmatch(r"[a-z][a-z0-9_-]*", str(name)) or name in BUILT_IN_ALGORITHMS:
        raise TablanetteError(
            f'An algorithm needs a new name in lower case, such as "mine", not {shown(name)}.'
        )
    _REGISTRY[name] = _checked(name, algorithm)


def find_algorithm(method: str) -> type[BaseAlgorithm]:
    """It imports a `module:Class`, so the caller must have trusted that."""
    if names_code(method):
        return _checked(method, import_attribute(method))
    if method not in _REGISTRY:
        own = " Your own is named as module:Class, or given to agents.register_algorithm."
        raise TablanetteError(unknown("method", method, _REGISTRY) + own)
    return _REGISTRY[method]


def require_response(method: str) -> None:
    """Refuse a method that cannot probe exploitability."""
    if not find_algorithm(method).learns_a_response:
        raise TablanetteError(
            f"method {method} plays no opponent, and a best response has to beat one. Name a "
            "config that learns from play, such as exploit or dmc."
        )


def _checked(name: str, found: Any) -> type[BaseAlgorithm]:
    is_algorithm = isinstance(found, type) and issubclass(found, BaseAlgorithm)
    if not is_algorithm or inspect.isabstract(found) or not issubclass(found.Config, RunConfig):
        raise TablanetteError(
            f"The method {name} must be a subclass of agents.Algorithm that has an update method, "
            "and whose Config is a subclass of agents.AlgorithmConfig."
        )
    return found
