"""Reads a config's file and overrides, and judges what they name: an algorithm, agents and code."""

import contextlib
import functools
import json
import os
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from tablanette_env import Agent, TablanetteError
from tablanette_env.envs.opponents import is_pairs
from tablanette_env.envs.self_play import PLACEHOLDERS
from tablanette_env.errors import shown, unknown

from ..io.files import user_path
from ..io.numbers import TypedFloat, without_numpy
from ..io.own_code import name_of_class, names_code, untrusted
from ..io.plain_yaml import MAX_DEPTH, read_yaml_file
from ..migrations.configs import convert_config
from ..nn.config import Widths
from ..players.built_in import LASTING_NAMES
from ..players.identity import identify, is_user_code
from ..players.loading import is_mix, load, needs_trust
from ..players.sb3 import is_sb3_model
from ..players.specs import Spec, parse_spec, resolve_agent, single_specs
from .algorithm import BaseAlgorithm
from .algorithms import find_algorithm
from .config.algorithm_config import PoolConfig
from .config.overrides import Overrides, flatten, nest, read_overrides
from .config.resolved_config import ResolvedConfig
from .config.run_config import LENGTH_KEYS, VALIDATION_KEYS, RunConfig, check_config, read_method
from .config.unused_settings import unused_in

ConfigLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

_OBJECT = "Python object"  # begins the name under which a config records an object
_FREE_WITH_INIT = ("network.temperature",)  # the weights fit whatever it is


def shipped_configs() -> dict[str, Path]:
    """A wheel has them inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {
        path.stem: path
        for path in [*sorted(folder.glob("*.yaml")), *sorted(folder.glob("studies/*.yaml"))]
    }


def find_config(name: str | os.PathLike[str]) -> Path:
    path = user_path(name)
    shipped = shipped_configs()
    if path.is_file():
        return path
    if (stem := os.fspath(name).strip().lower().removesuffix(".yaml")) in shipped:
        return shipped[stem]
    if path.is_dir():
        raise TablanetteError(f"{path} is a folder, not a config. To go on with a run: --resume.")
    if path.suffix or len(path.parts) > 1:
        raise TablanetteError(f"There is no config file {path}. Built in: {', '.join(shipped)}.")
    raise TablanetteError(unknown("config", os.fspath(name), shipped))


def resolve_config(
    config: ConfigLike,
    overrides: Overrides | None,
    trust_code: bool,
    *,
    is_new: bool = True,
    stored: Mapping[str, Any] | None = None,
    is_own: bool | None = None,
    is_stored: bool = False,
) -> ResolvedConfig:
    """Code named in a file runs only with `trust_code`. Code named by the caller is their own.

    `stored` has settings that lie between the config and the overrides. They, and a `config` that
    is a dict, count as the caller's own unless `is_own` is False. `is_stored` says that a run wrote
    the config.
    """
    resumed = None
    if isinstance(config, Mapping):
        name = "run"
        source = "The config"
        layers = [_settings_in(config, source, is_stored)]
    else:
        path = find_config(config)
        name = path.stem
        source = str(path)
        layers = [_settings_in(_read_file(path), source, is_stored)]
        if not is_new:  # this file was written by the run, with points for decimals
            resumed = path.parent
            layers = [{k: _as_written(v) for k, v in layers[0].items()}]
        source += " with its overrides" if overrides or stored else ""
    layers += [dict(stored or {}), read_overrides(overrides)]
    first_own = 2 if is_own is False else 0 if isinstance(config, Mapping) else 1
    method = str(read_method(functools.reduce(_over, layers).get("method", "ppo")))
    names = _Names(trust_code, layers[first_own:])
    algorithm = find_algorithm(names.check_code("method", method))

    layers = [flatten(layer) for layer in layers]  # a user's algorithm may have brought sections
    merged = sorted(functools.reduce(_over, layers).items())
    settings = {key: names.as_setting(key, value) for key, value in merged}
    if is_new and isinstance(settings.get("init"), str):
        settings = _with_init(algorithm, settings)
        names.note(parse_spec(settings["init"]))
    # Trust is judged on the values as they were read, and not as they were spelled.
    kind = algorithm.Config
    checked = flatten(check_config(kind, nest(settings), source).model_dump())
    copied = [key for key in kind.copied_keys if is_new or key in layers[-1]]
    for key in (*kind.agent_keys, *copied, *VALIDATION_KEYS, *kind.code_keys):
        check = names.check_code if key in kind.code_keys else names.check_agent
        settings[key] = _each_name(checked[key], functools.partial(check, key))
    for name in checked["log_formats"]:
        names.check_code("log_formats", name)
    if is_new:
        settings |= _kept_in_place_of_a_pool(check_config(kind, nest(settings), source), layers[-1])
    final = check_config(kind, nest(settings), source)
    return ResolvedConfig(
        name=name,
        config=final,
        trust_code=trust_code,
        objects=names.objects,
        names_code=names.has_code,
        champions=names.champions,
        model_paths=names.model_paths,
        resumed=resumed,
        unused=unused_in(final, layers) if is_new else {},
    )


def _kept_in_place_of_a_pool(config: RunConfig, typed: dict[str, Any]) -> dict[str, Any]:
    """Only self-play has a pool. Any other run that asks for snapshots gets them as kept models.

    A config that a run wrote has every key, so in a file the default does not ask.
    """
    pool = getattr(config, "pool", None)
    if not isinstance(pool, PoolConfig) or config.is_self_play or config.keep.every:
        return {}
    asks = "pool.every" in typed or pool.every != PoolConfig().every
    return {"keep.every": pool.every} if asks else {}


def _with_init(algorithm: type[BaseAlgorithm], settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with the network of the model that `init` names wherever they leave it open."""
    sections = "game", "players", "rules"
    table = {k: v for k, v in settings.items() if k.partition(".")[0] in sections}
    common = check_config(RunConfig, nest(table), "The config with init")
    shape = flatten(algorithm.settings_of_init(settings["init"], common.full_rules))
    settings = shape | settings | {"init": shape["init"]}
    kind = settings.get("network.kind")
    # Under another kind, the model's options would be refused before that kind is named.
    is_other = "network.kind" in shape and read_method(kind) != shape["network.kind"]
    tried = shape if is_other else settings
    chosen = flatten(
        check_config(algorithm.Config, nest(settings | tried), "The config with init").model_dump()
    )
    chosen |= {key: settings[key] for key in shape if is_other}
    fixed = {key: value for key, value in shape.items() if key not in _FREE_WITH_INIT}
    if shape.get("network.kind") == "champion" and not is_other:
        own, wanted = (Widths.model_validate(each["network.options"]) for each in (shape, chosen))
        if wanted.has_room_for(own):
            del fixed["network.options"]
    if fixes := [f"{k}={_typed(v)}" for k, v in fixed.items() if chosen[k] != v]:
        raise TablanetteError(
            f"init names {shape['init']}, whose network is not the config's. Add: {' '.join(fixes)}"
        )
    return settings


def _typed(value: Any) -> str:
    return value if isinstance(value, str) else shlex.quote(json.dumps(value))


class _Names:
    """Checks the names in a config, and keeps what a `ResolvedConfig` must know of them."""

    def __init__(self, trust_code: bool, own_layers: list[dict[str, Any]]) -> None:
        self._trust_code = trust_code
        self._own_layers = own_layers
        self.objects: dict[str, Any] = {}
        self.has_code = False
        self.champions: list[str] = []
        self.model_paths: list[str] = []

    def as_setting(self, key: str, value: Any) -> Any:
        """A model file must name its network's class, so a class is recorded by its name."""
        if key == "init" and hasattr(value, "state_dict"):
            raise TablanetteError("init takes a model's file. Write the module with agents.save.")
        if key == "validation.opponent" and is_mix(value):
            named = value if isinstance(value, Mapping) else (member for member, _ in value)
            if not all(isinstance(member, str | os.PathLike) for member in named):
                value = load(value)  # no text describes it
        if key != "network.kind" or not callable(value):
            return self.as_plain_data(value, 0)
        if not hasattr(value, "__qualname__"):
            raise TablanetteError(
                f"network.kind takes a class, not an instance of {type(value).__name__}. Give its "
                "arguments as network.options, and trained weights by agents.save and init."
            )
        name, is_importable = name_of_class(value)
        if not is_importable:
            self.objects[name] = value
        return name

    def as_plain_data(self, value: Any, depth: int) -> Any:
        """`value` as plain data. An agent or a function is kept aside, under a name."""
        if depth > MAX_DEPTH:
            raise TablanetteError(f"A setting is nested past the limit of {MAX_DEPTH} levels.")
        value = without_numpy(value)
        if isinstance(value, Mapping):
            return {
                self.as_plain_data(k, depth + 1): self.as_plain_data(v, depth + 1)
                for k, v in value.items()
            }
        if is_pairs(value) and value:
            return {self.as_plain_data(a, depth + 1): without_numpy(weight) for a, weight in value}
        if isinstance(value, list | tuple):
            return [self.as_plain_data(item, depth + 1) for item in value]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if is_sb3_model(value):
            value = load(value)
        if isinstance(value, Agent) and (description := _description(value)):
            return description
        if isinstance(value, Agent) or callable(value):
            label = getattr(value, "__name__", type(value).__name__)
            name = f"{_OBJECT} {len(self.objects) + 1} ({label})"
            name = next((n for n, known in self.objects.items() if known is value), name)
            self.objects[name] = value
            return name
        return value

    def note(self, spec: Spec) -> None:
        """Remember the weights that the run depends on."""
        if spec.kind == "built-in" and spec.name.startswith("champion"):
            self.champions.append(LASTING_NAMES.get(spec.name, spec.name))
        if spec.kind == "model":
            self.model_paths.append(str(Path(spec.name).resolve()))
            self.has_code |= self._trust_code and needs_trust(Path(spec.name))

    def check_code(self, key: str, text: str) -> str:
        """A built-in choice, `module:attribute`, or an object that was passed in."""
        if text.startswith(_OBJECT) and text not in self.objects:
            raise TablanetteError(
                f"{key} was a {text}, which no file can hold. Pass it again: "
                f'agents.train(resume=..., overrides={{"{key}": ...}}).'
            )
        if names_code(text) and not self._is_trusted(key):
            raise untrusted(key, text)
        self.has_code |= names_code(text)
        return text

    def check_agent(self, key: str, text: str) -> str:
        if text.startswith(_OBJECT):
            return self.check_code(key, text)
        if (word := text.strip().lower()) in PLACEHOLDERS:
            if (is_validation := key in VALIDATION_KEYS) or key == "env.belief":
                raise TablanetteError(
                    f"{key} must stay the same throughout a run, so it cannot be {word}."
                    + " Snapshots are rated against each other anyway." * is_validation
                )
            return word
        for spec in single_specs(text):
            self.note(spec)
            self.has_code |= spec.kind == "code"
        return resolve_agent(key, text, self._is_trusted(key))

    def _is_trusted(self, key: str) -> bool:
        return self._trust_code or any(key in flatten(layer) for layer in self._own_layers)


def _over(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    if upper.keys() & LENGTH_KEYS:  # one length replaces all the others
        lower = {key: value for key, value in lower.items() if key not in LENGTH_KEYS}
    return lower | upper


def _description(agent: Agent) -> str | None:
    """What loads this very agent again. A model's file may have changed since it was read."""
    identity = identify(agent)
    with contextlib.suppress(TablanetteError):
        if not is_user_code(agent) and identify(load(identity.description)).key == identity.key:
            return identity.description
    return None


def _read_file(path: Path) -> dict[str, Any]:
    data = read_yaml_file(path)
    if not isinstance(data, dict):
        raise TablanetteError(f"{path} must hold keys and values, such as `total_steps: 1000000`.")
    if "base" in flatten(data):
        raise TablanetteError(f"{path} is a study, not one run's config. In Python: agents.study.")
    if "rounds" in flatten(data):
        raise TablanetteError(f"{path} is for PSRO, not one run's config. In Python: agents.psro.")
    return data


def _settings_in(config: Mapping[str, Any], source: str, is_stored: bool) -> dict[str, Any]:
    flatten(config)  # which refuses a key that is repeated
    return flatten(convert_config(config, is_stored=is_stored, source=source))


def _each_name(option: Any, change: Callable[[str], str]) -> Any:
    """An `opponent` option, with `change` applied to every agent's name in it."""
    if isinstance(option, list):
        return [_each_name(seat, change) for seat in option]
    if isinstance(option, dict):
        changed = {change(name): weight for name, weight in option.items()}
        if len(changed) < len(option):
            raise TablanetteError(f"The mix {shown(option)} names an agent twice. Keep one.")
        return changed
    return change(option) if isinstance(option, str) else option


def _as_written(value: Any) -> Any:
    """A run writes a float by its repr, so any other spelling, such as 500.000, is an edit."""
    is_own = isinstance(value, TypedFloat) and value.text == repr(float(value))
    return float(value) if is_own else value
