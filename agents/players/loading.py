"""Makes an agent from its description: a built-in name, a model's path, or the user's own code."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from tablanette_env import Rules
from tablanette_env.agent import Agent, BatchAgent, is_agent
from tablanette_env.bots import read_agent
from tablanette_env.errors import TablanetteError, require_known, shown, true_or_false, unknown
from tablanette_env.seeds import read_seed

from ..io.files import unreadable, user_path
from ..io.numbers import (
    COUNT_SPELLINGS,
    TypedFloat,
    read_count,
    read_scalar,
    read_switch,
    without_numpy,
)
from ..io.own_code import call_attribute, import_attribute, names_code, untrusted
from ..io.tensor_file import Tensors, is_of_kind
from ..nn.model_file import ModelHeader, model_file, read_model
from .built_in import BUILT_IN
from .champion.belief import LearnedBelief, ShippedBelief, belief_in
from .champion.model import KIND as CHAMPION
from .champion.model import ChampionHeader, read_champion
from .champion.players import ChampionNet
from .identity import note_origin
from .models import load_model
from .network_policy import WeightsPolicy
from .policy import PolicyAgent
from .sb3 import Sb3Model, from_sb3_model, is_sb3_file, is_sb3_model, load_sb3_file
from .search.endgame import WithEndgame, without_endgame

AgentLike: TypeAlias = Agent | Sb3Model | str | os.PathLike[str]


_SB3_OPTIONS = ("sample", "vecnormalize", "belief")
_COUNTS = ("worlds", "iterations", "work", "simulations")


class Spec(NamedTuple):
    """A description such as "runs/a,sample=true", taken apart."""

    kind: str  # "built-in", "model" or "code"
    name: str
    options: dict[str, Any]


def load(
    spec: AgentLike, seed: int | None = None, *, trust_code: bool = False, **options: Any
) -> Agent:
    """The agent that `spec` describes. An agent object, or a `MaskablePPO`, stands for itself.

    `spec` is a built-in player's name; a run folder, its `best` folder or a model file; or
    "module:attribute", a class or factory that is imported. Options follow after commas, as in
    "search,worlds=64", or come as keywords. Every agent takes `endgame=true`. A model whose
    network is a user's own class imports it, and so needs `trust_code`, as does an SB3 .zip.
    One that was trained under `VecNormalize` takes `vecnormalize=`, the file of its statistics, and
    one that was trained under a belief takes `belief=`, as its environment did.
    """
    if hasattr(spec, "as_agent"):  # a PolicyIteration
        spec = spec.as_agent(read_switch(options.pop("sample", False)))
    if isinstance(spec, str | os.PathLike):
        kind, name, typed = parse_spec(os.fspath(spec))
    else:
        kind, name, typed = "object", type(spec).__name__, {}
    options = typed | {key: without_numpy(value) for key, value in options.items()}
    trust_code = true_or_false("trust_code", trust_code)
    player = name if kind == "built-in" else None
    if kind == "model" and is_champion_file(Path(name)):
        searches = true_or_false("search", read_switch(options.pop("search", False)))
        player = "champion" if searches else "champion-net"
        if not searches and (given := options.keys() & {"work", "ms", "match"}):
            raise TablanetteError(f"{min(given)} is an option of the search. Add search=true.")
    by_default = BUILT_IN[player].options.get("endgame", False) if player else False
    endgame = true_or_false("endgame", read_switch(options.pop("endgame", by_default)))

    if is_sb3_model(spec):
        options = _read_sb3_options(name, options, trust_code)
        agent: Agent = from_sb3_model(spec, name, trust_code, **options)
    elif kind == "object":
        _check_options(name, options, ())
        agent = read_agent("agent", spec)
    elif player:
        _check_options(player, options, BUILT_IN[player].options)
        model = [read_champion(model_file(Path(name)), name)] if kind == "model" else []
        agent = BUILT_IN[player].make(*model, **_read_options(options))
        note_origin(agent, player, options)
    elif kind == "model" and is_sb3_file(Path(name)):
        agent = load_sb3_file(
            Path(name), trust_code, **_read_sb3_options(name, options, trust_code)
        )
    elif kind == "model":
        if "search" in options:
            read_model(Path(name))  # which says so if it is a damaged champion
        _check_options(name, options, ("sample",))
        agent = load_model(Path(name), trust_code=trust_code, **_read_options(options))
    else:
        agent = read_agent("agent", _make_own_agent(name, options))
        note_origin(without_endgame(agent), name, options)
    if seed is not None and agent is not spec and hasattr(agent, "reset"):
        agent.reset(read_seed(seed))
    return WithEndgame(agent) if endgame else agent


def load_belief(spec: AgentLike, rules: Rules | None, trust_code: bool = False) -> LearnedBelief:
    """The belief network of a champion, or of a model that has one. None stands for any table."""
    agent, belief = without_endgame(load(spec, trust_code=trust_code)), None
    if rules is not None:
        check_rules(agent, rules)
    if isinstance(agent, ChampionNet) and agent.options["belief"]:
        if (model := agent.model if rules is None else agent.model_for(rules)) is None:
            return ShippedBelief()
        belief = belief_in(model.weights)
    elif isinstance(agent, PolicyAgent) and isinstance(agent.policy, WeightsPolicy):
        belief = agent.policy.options.belief  # type: ignore[assignment]
    if belief is None:
        raise TablanetteError(
            f"belief is {shown(spec)}, which has no belief network. Name champion-net, or a run "
            "that learned one."
        )
    return belief


def needs_trust(model: Path) -> bool:
    """Whether loading this model would run code."""
    if is_champion_file(model):
        return False
    return is_sb3_file(model) or read_model(model)[0].network.is_own


def read_any_model(path: Path) -> tuple[ModelHeader | ChampionHeader, Tensors]:
    """Of either method of training."""
    if is_champion_file(path):
        model = read_champion(model_file(path), str(path))
        return model.header, model.weights
    return read_model(path)


def is_champion_file(model: Path) -> bool:
    return is_of_kind(model_file(model), CHAMPION)


def trusted(spec: AgentLike) -> AgentLike:
    """A model that needs trust, loaded. Any other agent stays as it was named."""
    if isinstance(spec, str | os.PathLike):
        kind, name, _ = parse_spec(os.fspath(spec))
        if kind == "model" and needs_trust(Path(name)):
            return load(spec, seed=0, trust_code=True)
    return spec


def check_rules(agent: Agent, rules: Rules) -> None:
    """Refuse a model that was made for another table."""
    if isinstance(core := without_endgame(agent), BatchAgent | ChampionNet):
        core.check_rules(rules)


def parse_spec(text: str) -> Spec:
    """Take a description apart. It imports nothing and loads nothing."""
    name, options = text.strip(), dict[str, Any]()
    if not _exists(name) and re.search(r"=[0-9]+,[0-9]{3}(,|$)", name):
        raise TablanetteError(
            f"In {shown(text)} a comma parts two options. Write a count as {COUNT_SPELLINGS}."
        )
    while not _exists(name) and "=" in name.rpartition(",")[2] and "," in name:
        name, _, option = (part.strip() for part in name.rpartition(","))
        key, _, value = (part.strip() for part in option.partition("="))
        if key in options:
            raise TablanetteError(f"{shown(text)} gives the option {shown(key)} twice. Keep one.")
        options = {key: read_scalar(value)} | options
    # A built-in name always means that player, so that no folder can stand in for a yardstick.
    if (plain := name.lower().replace("_", "-")) in BUILT_IN:
        return Spec("built-in", plain, options)
    if _exists(name):
        return Spec("model", os.path.expanduser(name), options)  # noqa: PTH111
    if names_code(name):
        return Spec("code", name, options)
    if "," in name:
        raise TablanetteError(f"Cannot read {shown(text)}. Write options as name,key=value.")
    if (code := Path(name.rpartition(":")[0])).suffix == ".py":
        raise TablanetteError(
            f"Name your own class as {code.stem}:{name.rpartition(':')[2]}, from the folder that "
            f"holds {code.name}."
        )
    if "/" in name or "\\" in name or Path(name).suffix:
        raise TablanetteError(
            f"There is no run folder or model file at {shown(name)}. Check the path; your own "
            "class is named as module:Class."
        )
    others = " An agent can also be a run folder, a model file or module:Class."
    raise TablanetteError(unknown("agent", name, BUILT_IN) + others)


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
    if option == "belief" and isinstance(read_switch(value), str):
        return resolve_agent(option, value, trusted=False)
    return value.text if isinstance(value, TypedFloat) else str(value).lower()


def _make_own_agent(name: str, options: dict[str, Any]) -> Agent:
    made = import_attribute(name)
    if isinstance(made, type) or (callable(made) and not isinstance(made, Agent)):
        made = call_attribute(name, options, f"{name},key=value")
    else:
        _check_options(name, options, ())
    if not is_agent(made):
        raise TablanetteError(f"{name} gave {shown(made)}, which has no choose(view) method.")
    return made


def _check_options(name: str, options: dict[str, Any], known: Collection[str]) -> None:
    require_known(f"option of {name}", options, sorted({*known, "endgame"}))


def _read_options(options: dict[str, Any]) -> dict[str, Any]:
    if isinstance(ms := options.get("ms"), TypedFloat) and ms.text.endswith("0"):
        raise TablanetteError(
            f"ms={ms.text} is ambiguous: a point marks thousands in some countries. Write "
            f"{ms.text.replace('.', '')}, or {ms:g}."
        )
    return {k: read_count(v) if k in _COUNTS else read_switch(v) for k, v in options.items()}


def _read_sb3_options(name: str, options: dict[str, Any], trust_code: bool) -> dict[str, Any]:
    _check_options(name, options, _SB3_OPTIONS)
    options = _read_options(options)
    if options.get("belief") is not None:
        options["belief"] = load_belief(options["belief"], None, trust_code)
    return options


def _exists(name: str) -> bool:
    try:
        user_path(name).stat()
    except PermissionError as error:
        if len(Path(name).parts) > 1:  # a bare name may be a player's, in a closed folder
            raise unreadable(name, error) from None
        return False
    except (OSError, ValueError):  # also for a name that cannot be a path
        return False
    return bool(name)
