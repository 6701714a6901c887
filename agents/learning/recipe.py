"""A run's recipe: its config, and the agents and reward function that the config names."""

import contextlib
import functools
import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from tablanette_env import Agent, TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.opponents import is_pairs
from tablanette_env.envs.rewards import try_reward
from tablanette_env.errors import shown, unknown
from tablanette_env.instances import separate_instance
from tablanette_env.lineup import acts_on_batches
from tablanette_env.memory import require_memory

from ..champion.players import ChampionNet, require_champion_net
from ..files import user_path
from ..identity import identify
from ..loading import Spec, check_rules, is_champion_file, load, needs_trust, parse_spec
from ..numbers import TypedFloat, without_numpy
from ..own_code import import_attribute, names_code, untrusted
from ..plain_yaml import MAX_DEPTH, read_yaml_file
from ..search.endgame import without_endgame
from .config import LENGTH_KEYS, ROLLOUT_BYTES, SELF, check_config
from .models import Model, read_model
from .overrides import Overrides, flatten, nest, read_overrides
from .sb3_models import is_sb3_model
from .self_play import STAND_INS, SelfPlayEpisodes

ConfigLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

_AGENT_KEYS = ("env.opponent", "env.partner", "practice.opponent", "validation.opponent")
_OBJECT = "Python object"  # begins the name under which a config records an object


def shipped_configs() -> dict[str, Path]:
    """A wheel has them inside the package, and a checkout beside it."""
    package = Path(__file__).parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {
        path.stem: path
        for path in [*sorted(folder.glob("*.yaml")), *sorted(folder.glob("studies/*.yaml"))]
    }


def find_config(name: str | os.PathLike[str]) -> Path:
    path, shipped = user_path(name), shipped_configs()
    if path.is_file():
        return path
    if (stem := os.fspath(name).strip().lower().removesuffix(".yaml")) in shipped:
        return shipped[stem]
    if path.is_dir():
        raise TablanetteError(f"{path} is a folder, not a config. To go on with a run: --resume.")
    if path.suffix or len(path.parts) > 1:
        raise TablanetteError(f"There is no config file {path}. Built in: {', '.join(shipped)}.")
    raise TablanetteError(unknown("config", os.fspath(name), shipped))


class Recipe:
    """Code named in a file runs only with `trust_code`. Code named by the caller is their own."""

    def __init__(
        self,
        config: ConfigLike,
        overrides: Overrides | None,
        trust_code: bool,
        *,
        is_new: bool = True,
        stored: Mapping[str, Any] | None = None,
        is_own: bool | None = None,
    ) -> None:
        """`stored` has settings that lie between the config and the overrides.

        They, and a `config` that is a dict, count as the caller's own unless `is_own` is False.
        """
        if isinstance(config, Mapping):
            self.name, source, layers = "run", "The config", [flatten(config)]
        else:
            path = find_config(config)
            self.name, source, layers = path.stem, str(path), [_read_file(path)]
            if not is_new:  # this file was written by the run, with points for decimals
                layers = [
                    {k: float(v) if isinstance(v, float) else v for k, v in layers[0].items()}
                ]
            source += " with its overrides" if overrides or stored else ""
        layers += [dict(stored or {}), read_overrides(overrides)]
        first_own = 2 if is_own is False else 0 if isinstance(config, Mapping) else 1
        own_keys = {key for layer in layers[first_own:] for key in layer}

        self._objects: dict[str, Any] = {}
        self._trust_code = trust_code
        self.names_code = self.names_champion = False
        self.model_paths: list[str] = []  # of opponents, and of the model to start from
        settings = {
            k: self._plain(v, 0) for k, v in sorted(functools.reduce(_over, layers).items())
        }
        if is_new and isinstance(settings.get("init"), str):
            is_champion = method_of({}, settings) == "champion"
            settings = (_with_shape_of_champion if is_champion else _with_shape_of_model)(settings)
            if is_champion:
                self._note(parse_spec(settings["init"]))
            else:
                self.model_paths.append(settings["init"])
        # Trust is judged on the values as they were read, and not as they were spelled.
        checked = flatten(check_config(nest(settings), source).model_dump())
        for key in (*_AGENT_KEYS, "env.reward", "network.kind"):
            trusted = trust_code or key in own_keys
            if key in checked:
                settings[key] = _each_name(checked[key], self._resolver(key, trusted))
        self.config = check_config(nest(settings), source)
        self._agents: dict[str, Agent] = {}

    def require_plain_data(self) -> None:
        if self._objects:
            raise TablanetteError(
                f"{next(iter(self._objects))} cannot be sent to another process. Name it as "
                "module:attribute."
            )

    def make_episodes(self) -> Episodes:
        config, env = self.config, self.config.env
        what = f"A rollout of {config.ppo.rollout:,} steps"
        require_memory(config.ppo.rollout * ROLLOUT_BYTES, what, "Lower ppo.envs or ppo.n_steps.")
        reward: Any = self._objects.get(env.reward, env.reward)
        if names_code(env.reward) and not callable(reward := import_attribute(env.reward)):
            raise TablanetteError(f"env.reward names {env.reward}, which is not a function.")
        if callable(reward):
            try_reward(reward, config.full_rules, config.ppo.envs)
        make: Callable[..., Episodes] = Episodes
        partner = env.partner
        if config.is_self_play:
            make = functools.partial(SelfPlayEpisodes, pool_size=config.pool.size)
            partner = SELF if partner is None and config.players == 4 else partner
        return make(
            config.game,
            config.ppo.envs,
            players=config.players,
            opponent=self._seats(env.opponent),
            partner=self._seats(partner),
            seat=env.seat,
            episode=env.episode,
            previews=env.previews,
            reward=reward,
            strict=True,
            threads=config.thread_count,
            **config.full_rules.house_rules,
        )

    def check(self, is_new: bool, trains_here: bool = True) -> None:
        """The checks that need torch or a model, where there is anything for them to find."""
        if self.config.method == "champion" and self.config.practice.opponent != SELF:
            self.champion_opponent()
        if is_new and (self.config.network.is_own or self.config.device != "cpu"):
            from .devices import choose_device, own_globals
            from .learner import first_network

            if trains_here:
                choose_device(self.config.device)
            with own_globals(1):
                first_network(self.config, is_new=True)

    def name_of(self, agent: Agent) -> str:
        return next((n for n, known in self._agents.items() if known is agent), "An opponent")

    def champion_opponent(self) -> ChampionNet:
        name = self.config.practice.opponent
        return require_champion_net(self._agent(name), f"practice.opponent is {name}")

    def validation_opponent(self) -> Agent:
        """Its own instance, where an agent may remember the training deal that it is in."""
        agent = self._agent(self.config.validation.opponent)
        return agent if acts_on_batches(agent) else separate_instance(agent)

    @property
    def trained_against(self) -> str:
        return ", ".join(dict.fromkeys(self.config.opponents))

    @property
    def model_hashes(self) -> dict[str, str]:
        """Of the models that have been loaded as opponents."""
        cores = {name: without_endgame(agent) for name, agent in self._agents.items()}
        models = {name: c for name, c in cores.items() if isinstance(c, Model | ChampionNet)}
        return {name: model.weights_sha256 for name, model in models.items()}

    def _seats(self, option: Any) -> Any:
        if isinstance(option, dict):
            # In one order however it was written, as a checkpoint knows the agents by number
            return [(self._agent(name), weight) for name, weight in sorted(option.items())]
        if isinstance(option, list):
            return [self._seats(seat) for seat in option]
        return None if option is None else self._agent(option)

    def _agent(self, name: str) -> Agent:
        if name in STAND_INS:
            return STAND_INS[name]
        if name not in self._agents:
            spec = self._objects.get(name, name)
            self._agents[name] = load(spec, seed=0, trust_code=self._trust_code)
            check_rules(self._agents[name], self.config.full_rules)
        return self._agents[name]

    def _plain(self, value: Any, depth: int) -> Any:
        """`value` as plain data. An agent or a function is kept aside, under a name."""
        if depth > MAX_DEPTH:
            raise TablanetteError(f"A setting is nested past the limit of {MAX_DEPTH} levels.")
        value = without_numpy(value)
        if isinstance(value, Mapping):
            return {self._plain(k, depth + 1): self._plain(v, depth + 1) for k, v in value.items()}
        if is_pairs(value) and value:
            return {self._plain(a, depth + 1): without_numpy(weight) for a, weight in value}
        if isinstance(value, list | tuple):
            return [self._plain(item, depth + 1) for item in value]
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if is_sb3_model(value):
            value = load(value)
        if isinstance(value, Agent) and (description := _description(value)):
            return description
        if isinstance(value, Agent) or callable(value):
            label = getattr(value, "__name__", type(value).__name__)
            name = f"{_OBJECT} {len(self._objects) + 1} ({label})"
            name = next((n for n, known in self._objects.items() if known is value), name)
            self._objects[name] = value
            return name
        return value

    def _note(self, spec: Spec) -> None:
        """Remember the weights that the run depends on."""
        self.names_champion |= spec.kind == "built-in" and spec.name.startswith("champion")
        if spec.kind == "model":
            self.model_paths.append(spec.name)
            self.names_code |= self._trust_code and needs_trust(Path(spec.name))

    def _resolver(self, key: str, trusted: bool) -> Callable[[str], str]:
        """A function that checks a name under `key`, and makes a model's path absolute."""

        def resolve(text: str) -> str:
            if text.startswith(_OBJECT):
                if text not in self._objects:
                    raise TablanetteError(
                        f"{key} was a {text}, which no file can hold. Pass it again: "
                        f'agents.train(resume=..., overrides={{"{key}": ...}}).'
                    )
                return text
            if key in _AGENT_KEYS and (word := text.strip().lower()) in STAND_INS:
                if key == "validation.opponent":
                    raise TablanetteError(
                        f"{key} must stay the same throughout a run, so it cannot be {word}. "
                        "Snapshots are rated against each other anyway."
                    )
                if key == "practice.opponent" and word != SELF:
                    raise TablanetteError(f"{key} cannot be {word}. Set practice.pool_share.")
                return word
            spec = parse_spec(text) if key in _AGENT_KEYS else None
            if spec is not None:
                self._note(spec)
            self.names_code |= spec.kind == "code" if spec else names_code(text)
            if spec is not None:
                return resolve_agent(key, text, trusted)
            if names_code(text) and not trusted:
                raise untrusted(key, text)
            return text

        return resolve


def resolve_agent(key: str, text: str, trusted: bool) -> str:
    """An agent's description in one spelling, with a model's path made absolute."""
    spec = parse_spec(text)
    if spec.kind == "code":
        if not trusted:
            raise untrusted(key, text)
        return text
    name = str(Path(spec.name).resolve()) if spec.kind == "model" else spec.name
    return name + "".join(f",{o}={_spelled(o, value)}" for o, value in spec.options.items())


def _spelled(option: str, value: Any) -> str:
    if option == "vecnormalize":
        return str(user_path(str(value)).resolve())
    return value.text if isinstance(value, TypedFloat) else str(value).lower()


def method_of(config: ConfigLike, settings: Mapping[str, Any]) -> str:
    stored = flatten(config) if isinstance(config, Mapping) else _read_file(find_config(config))
    return str((stored | dict(settings)).get("method", "ppo")).strip().lower()


def _over(lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    if upper.keys() & LENGTH_KEYS:  # one length replaces all the others
        lower = {key: value for key, value in lower.items() if key not in LENGTH_KEYS}
    return lower | upper


def _description(agent: Agent) -> str | None:
    """What loads this very agent again. A model's file may have changed since it was read."""
    identity = identify(agent)
    with contextlib.suppress(TablanetteError):
        if identity.kind != "own" and identify(load(identity.description)).key == identity.key:
            return identity.description
    return None


def _with_shape_of_model(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with the network of the model that `init` names wherever they leave it open."""
    path = user_path(settings["init"])
    if is_champion_file(path) or (not path.exists() and path.name.lower().startswith("champion")):
        raise TablanetteError(f"init names {path}, a champion. Start from the config champion.")
    header = read_model(path)[0]
    shape = {"network": header.network.model_dump(), "env.previews": header.previews}
    return _with_shape(settings | {"init": str(path.resolve())}, shape)


def _with_shape(settings: dict[str, Any], shape: dict[str, Any]) -> dict[str, Any]:
    shape = flatten(shape)
    settings = shape | settings
    chosen = flatten(check_config(nest(settings), "The config with init").model_dump())
    if fixes := [f"{k}={json.dumps(v)}" for k, v in shape.items() if chosen[k] != v]:
        raise TablanetteError(
            f"init names {settings['init']}, whose network is not the config's. "
            f"Add: {' '.join(fixes)}"
        )
    return settings


def _with_shape_of_champion(settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with the widths of the champion that `init` names."""
    init = resolve_agent("init", settings["init"], trusted=False)
    rules = check_config(nest(settings), "The config with init").full_rules
    brain = require_champion_net(load(init), f"init is {init}").brain_for(rules)
    return _with_shape(settings | {"init": init}, {"widths": brain.header.widths.model_dump()})


def _read_file(path: Path) -> dict[str, Any]:
    data = read_yaml_file(path)
    if not isinstance(data, dict):
        raise TablanetteError(f"{path} must hold keys and values, such as `total_steps: 1000000`.")
    if "base" in flatten(data):
        raise TablanetteError(f"{path} is a study, not one run's config. In Python: agents.study.")
    return flatten(data)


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
