"""Makes an agent of a `MaskablePPO` that a user trained on one of our environments."""

import copy
import sys
from pathlib import Path
from typing import Any, Protocol

from tablanette_env import TablanetteError
from tablanette_env.engine.state import Array
from tablanette_env.envs import spaces
from tablanette_env.observations import Observation

from ..policy import PolicyAgent
from .tensor_file import digest


class Sb3Model(Protocol):
    """Stands for `MaskablePPO` in annotations, as naming that would load torch."""

    num_timesteps: int


class StockPolicy:
    """A frozen copy, on the CPU."""

    def __init__(self, policy: Any, name: str) -> None:
        # The distribution holds tensors of the last update, which cannot be copied.
        latest = getattr(policy.action_dist, "distribution", policy.optimizer)
        left_out = {id(policy.optimizer): None, id(latest): None}
        self._policy = copy.deepcopy(policy, left_out).cpu()
        self._policy.set_training_mode(False)
        self.__name__ = name
        self.weights_sha256 = digest({k: v.numpy() for k, v in self._policy.state_dict().items()})

    def __call__(self, observations: Observation, masks: Array) -> Array:
        import torch

        with torch.no_grad():
            tensors = self._policy.obs_to_tensor(observations)[0]
            return self._policy.get_distribution(tensors).distribution.logits.numpy()


def is_sb3_model(agent: object) -> bool:
    module = sys.modules.get("stable_baselines3.common.base_class")
    return module is not None and isinstance(agent, module.BaseAlgorithm)


def is_sb3_file(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def from_sb3_model(model: Any, name: str, sample: bool) -> PolicyAgent:
    from sb3_contrib import MaskablePPO

    if not isinstance(model, MaskablePPO):
        raise TablanetteError(
            f"{name} is no MaskablePPO. Make it an agent with agents.from_policy."
        )
    previews = "previews" in getattr(model.observation_space, "spaces", ())
    expected = spaces.observation_space(previews), spaces.action_space()
    if (model.observation_space, model.action_space) != expected:
        raise TablanetteError(
            f"{name} was not trained on this environment's own observations and actions. If "
            "wrappers changed them, do the same in a function for agents.from_policy."
        )
    return PolicyAgent(StockPolicy(model.policy, name), previews, sample, seed=None)


def load_sb3_file(path: Path, sample: bool, trust_code: bool) -> PolicyAgent:
    if not trust_code:
        raise TablanetteError(
            f"{path} is not loaded, as reading a Stable-Baselines3 .zip runs code from it. If you "
            "trust it, add --trust-code (in Python, trust_code=True)."
        )
    from sb3_contrib import MaskablePPO

    from .learner import own_globals

    try:
        with own_globals(1):  # loading seeds the global generators
            model = MaskablePPO.load(path, device="cpu")
    except Exception as error:  # unpickling can raise anything
        raise TablanetteError(
            f"{path} is damaged, needs a module that cannot be imported, or is no saved "
            f"MaskablePPO ({type(error).__name__}: {str(error)[:200]})."
        ) from None
    return from_sb3_model(model, str(path), sample)
