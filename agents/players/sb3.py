"""Makes an agent of a `MaskablePPO` that a user trained on one of our environments."""

import contextlib
import copy
import functools
import itertools
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from tablanette_env import Games, Rules, TablanetteError
from tablanette_env.envs import spaces
from tablanette_env.errors import shown
from tablanette_env.game.descriptions import DESCRIPTIONS, describe
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.dense import Observed

from ..io.files import require_readable, user_path
from ..io.tensor_file import digest
from ..nn.belief import LearnedBelief
from .policy import PolicyAgent
from .sb3_training import Tables, belief_of, fits, tables_of, without_house_rules
from .table_check import ASK_FOR_ANY_TABLE, TableCheck

_FLAT = "flat"


class Sb3Model(Protocol):
    """Stands for `MaskablePPO` in annotations, as naming that would load torch."""

    num_timesteps: int


class StockPolicy:
    """A frozen copy, on the CPU, with the statistics of any `VecNormalize` around it."""

    def __init__(
        self, policy: Any, name: str, options: ObservationOptions, tables: Tables, normalize: Any
    ) -> None:
        self.options = options
        self.rules = tables.rules  # None if the model does not show where it learned
        self._tables = tables
        self.table_check = TableCheck()
        # The distribution holds tensors of the last update, which cannot be copied.
        latest = getattr(policy.action_dist, "distribution", policy.optimizer)
        left_out = {id(policy.optimizer): None, id(latest): None}
        self._policy = copy.deepcopy(policy, left_out).cpu()
        self._policy.set_training_mode(False)
        self.__name__ = name
        self._normalize = normalize and _statistics_of(normalize)
        tensors = {key: values.numpy() for key, values in self._policy.state_dict().items()}
        if normalize is not None:
            tensors["limits"] = np.array([normalize.clip_obs, normalize.epsilon])
            tensors |= {k: np.array([v.mean, v.var]) for k, v in _by_key(normalize.obs_rms).items()}
        if isinstance(options.belief, LearnedBelief):
            tensors |= options.belief.weights
        self.weights_sha256 = digest(tensors)

    @property
    def takes_floats(self) -> bool:
        """Whether its environment had dtype="float32"."""
        boxes = _by_key(self._policy.observation_space).values()
        return not self.options.flat and all(box.dtype == np.float32 for box in boxes)

    def check_rules(self, rules: Rules) -> None:
        tables = self._tables
        if not fits(self._policy.observation_space, describe(rules), self.options):
            own = describe(tables.candidates[0])
            shown = " under show_bottom" * own.house_rules.get("show_bottom", False)
            raise TablanetteError(
                f"{self.__name__} learned on the observations of {own.title}{shown}, and not of "
                f"{rules}. Name the game and the rules that it was trained on."
            )
        if tables.knows_house_rules:
            self.table_check(self.__name__, tables.candidates[0], rules)
        elif not self.table_check.any_table and without_house_rules(rules) not in tables.candidates:
            raise TablanetteError(
                f"{self.__name__} was trained for {' or '.join(map(str, tables.candidates))}, and "
                f"cannot play {rules}. {ASK_FOR_ANY_TABLE}"
            )

    def __call__(self, observations: Observed, masks: Array) -> Array:
        import torch

        with torch.no_grad():
            distribution = self._policy.get_distribution(self._tensors(observations))
            return distribution.distribution.logits.numpy()

    def values_in(self, games: Games) -> Array:
        observations, _ = games.observe_with(self.options)
        values: Array = self._policy.predict_values(self._tensors(observations)).detach().numpy()
        return values[:, 0]

    def _tensors(self, observations: Observed) -> Any:
        if self._normalize is not None:
            parts = _by_key(observations)
            parts = parts | {key: scale(parts[key]) for key, scale in self._normalize.items()}
            observations = parts.get(_FLAT, parts)
        return self._policy.obs_to_tensor(observations)[0]


def _statistics_of(wrapper: Any) -> dict[str, Callable[[Array], Array]]:
    """By key, what it does to observations now. Its own statistics go on changing."""
    return {
        key: functools.partial(
            _normalized, rms.mean.copy(), np.sqrt(rms.var + wrapper.epsilon), wrapper.clip_obs
        )
        for key, rms in _by_key(wrapper.obs_rms).items()
    }


def _by_key(whole: Any) -> Any:
    """Observations, their space or their statistics, of which a flat one is a single part."""
    return whole if isinstance(whole, Mapping) else {_FLAT: whole}


def _normalized(mean: Array, deviation: Array, limit: float, values: Array) -> Array:
    return np.clip((values - mean) / deviation, -limit, limit).astype(np.float32)


def is_sb3_model(agent: object) -> bool:
    module = sys.modules.get("stable_baselines3.common.base_class")
    return module is not None and isinstance(agent, module.BaseAlgorithm)


def is_sb3_file(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def from_sb3_model(
    model: Any,
    name: str,
    trust_code: bool,
    sample: bool = False,
    vecnormalize: Any = None,
    belief: Any = None,
) -> PolicyAgent:
    from sb3_contrib import MaskablePPO

    if not isinstance(model, MaskablePPO):
        raise TablanetteError(
            f"{name} is no MaskablePPO. Make it an agent with agents.from_policy."
        )
    options = _options_of(model, name)
    if belief is not None and not options.lookahead:
        raise TablanetteError(f"{name} observes no lookahead, which is all that belief changes.")
    options = options._replace(belief=belief_of(model, name, belief))
    normalize = _normalization(model, name, vecnormalize, trust_code)
    tables = tables_of(model, options, _last_plain_observation(model))
    policy = StockPolicy(model.policy, name, options, tables, normalize)
    return PolicyAgent(policy, options.previews, sample, seed=None)


def _last_plain_observation(model: Any) -> Observed | None:
    """None if it has been given another environment since, or has yet to learn."""
    last = model._last_obs
    if last is None or _are_ours(last, model.observation_space):
        return last
    return model._last_original_obs


def _options_of(model: Any, name: str) -> ObservationOptions:
    """Those under which an environment has the model's spaces."""
    for game, (flat, floats, lookahead, history, previews) in itertools.product(
        DESCRIPTIONS, itertools.product((False, True), repeat=5)
    ):
        options = ObservationOptions(previews, lookahead, history, flat=flat)
        own = spaces.observation_space(game, options, floats), spaces.action_space(game)
        if own == (model.observation_space, model.action_space):
            return options
    raise TablanetteError(
        f"{name} was not trained on this environment's own observations and actions. If "
        "wrappers changed them, do the same in a function for agents.from_policy. A frame "
        "stack needs a memory, so write a class whose choose(view) stacks those of a Turn."
    )


def _normalization(model: Any, name: str, given: Any, trust_code: bool) -> Any:
    """The `VecNormalize` that changed the model's observations, or None if it saw ours.

    `given` is that wrapper, or its file, or False if the user says that there was none.
    """
    from stable_baselines3.common.vec_env import VecNormalize

    wrapper = model.get_vec_normalize_env() if given is None or given is False else given
    if isinstance(given, str | os.PathLike):
        _require_trust(path := user_path(given), "the statistics of a VecNormalize", trust_code)
        with _unpickling(path, "VecNormalize"):
            wrapper = pickle.loads(path.read_bytes())
    if wrapper is not None and not (
        isinstance(wrapper, VecNormalize) and wrapper.observation_space == model.observation_space
    ):
        raise TablanetteError(f"{shown(given)} is not the VecNormalize that {name} learned under.")
    if wrapper is not None and wrapper.norm_obs:
        return wrapper
    # A saved model keeps no wrapper, but it does keep the last observation that it was given.
    last = model._last_obs
    was_wrapped = model._last_original_obs is not None
    fix = (
        "Save the statistics with envs.save(FILE), and add the option vecnormalize=FILE. For "
        "another wrapper, make the same change in a function for agents.from_policy."
    )
    if last is not None and not _are_ours(last, model.observation_space):
        wrappers = "VecNormalize" if was_wrapped else "a wrapper"
        raise TablanetteError(f"{name} learned from observations that {wrappers} changed. {fix}")
    if last is None and was_wrapped and wrapper is None and given is not False:
        raise TablanetteError(
            f"{name} learned under VecNormalize, whose statistics it does not store. Add the "
            "option vecnormalize=FILE, or vecnormalize=false if that had norm_obs=False."
        )
    return None


def _are_ours(observations: Observed, space: Any) -> bool:
    parts = _by_key(observations)
    boxes = _by_key(space)
    counts = (values for key, values in parts.items() if key not in ("totals", "lookahead", _FLAT))
    return all((values % 1 == 0).all() for values in counts) and all(
        ((values >= boxes[key].low) & (values <= boxes[key].high)).all()
        for key, values in parts.items()
    )


def load_sb3_file(path: Path, trust_code: bool, **options: Any) -> PolicyAgent:
    _require_trust(path, "a Stable-Baselines3 .zip", trust_code)
    from sb3_contrib import MaskablePPO

    from ..nn.devices import own_globals

    with _unpickling(path, "MaskablePPO"), own_globals(1):  # new layers draw their weights
        model = MaskablePPO.load(path, device="cpu", seed=None)
    return from_sb3_model(model, str(path), trust_code, **options)


def _require_trust(path: Path, what: str, trust_code: bool) -> None:
    if not trust_code:
        raise TablanetteError(
            f"{path} is not loaded, as reading {what} runs code from it. If you trust it, add "
            "--trust-code (in Python, trust_code=True)."
        )


@contextlib.contextmanager
def _unpickling(path: Path, what: str) -> Iterator[None]:
    if not path.exists():
        raise TablanetteError(f"There is no file {path}. Check the path.")
    require_readable(path)
    try:
        yield
    except Exception as error:  # unpickling can raise anything
        raise TablanetteError(
            f"{path} is damaged, needs a module that cannot be imported, or is no saved "
            f"{what} ({type(error).__name__}: {str(error)[:200]})."
        ) from None
