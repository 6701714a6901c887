"""Makes an agent from its description: a built-in name, a model's path, or the user's own code."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from tablanette_env import Rules
from tablanette_env.batch.agent import Agent, BatchAgent, CompiledAgent, is_agent
from tablanette_env.batch.bots import read_agent
from tablanette_env.envs.opponents import is_pairs
from tablanette_env.errors import TablanetteError, require_known, shown, true_or_false
from tablanette_env.jit.seeds import read_seed

from ..io.numbers import (
    TypedFloat,
    read_count,
    read_switch,
    without_numpy,
)
from ..io.own_code import call_attribute, import_attribute
from ..nn.belief import LearnedBelief, belief_in
from ..nn.model import Model
from ..nn.model_file import read_model
from ..search.endgame import WithEndgame, without_endgame
from ..search.policy_search import PolicySearch, without_search
from .built_in import BUILT_IN
from .groups import Mix, Team, players_in, read_shares
from .identity import default_name, given_name, note_origin, set_name
from .models import ModelAgent, model_agent
from .names import read_name, short_names
from .network_policy import WeightsPolicy
from .policy import PolicyAgent
from .sb3 import Sb3Model, from_sb3_model, is_sb3_file, is_sb3_model, load_sb3_file
from .shipped import ShippedBelief
from .specs import Spec, check_members, parse_spec, single_specs
from .table_check import ANY_TABLE, at_any_table
from .tabular import TabularAgent
from .whole_moves import WholeMoveAgent
from .with_search import read_search, with_search

# A list is a team, and a dict of agent to weight is a mix.
AgentLike: TypeAlias = Agent | Sb3Model | str | os.PathLike[str] | Sequence[Any] | Mapping[Any, Any]

_SB3_OPTIONS = ("sample", "vecnormalize", "belief", ANY_TABLE)
_COUNTS = ("worlds", "iterations", "work", "simulations")


def load(
    spec: AgentLike, seed: int | None = None, *, trust_code: bool = False, **options: Any
) -> Agent:
    """The agent that `spec` describes. An agent object, or a `MaskablePPO`, stands for itself.

    `spec` is a built-in player's name; a run folder, its `best` folder or a model file; or
    "module:attribute", a class or factory that is imported. Options follow after commas, as in
    "search,worlds=64", or come as keywords. Every agent takes `endgame=true`, and
    `search=true`, or a subclass of `PolicySearch`, with a budget in `work` or `ms`. A model whose
    network is a user's own class imports it, and so needs `trust_code`, as does an SB3 .zip.
    In place of that import, `network=` takes an instance of the class.
    One that was trained under `VecNormalize` takes `vecnormalize=`, the file of its statistics, and
    one that was trained under a belief takes `belief=`, as its environment did.
    With `any_table=true` a trained model may sit at any table of its family of games.

    "a+b", or a list, is a team with an agent for each seat. "{a: 1, b: 3}", or a dict, is a mix.
    Any of these takes `name=`, by which results then know it.
    """
    trust_code = true_or_false("trust_code", trust_code)
    parsed = parse_spec(os.fspath(spec)) if isinstance(spec, str | os.PathLike) else None
    name = options.get("name", parsed and parsed.given_name)
    name = None if name is None else read_name(name)
    if parsed and parsed.members:
        pairs = zip(parsed.members, parsed.weights, strict=False)
        spec = list(pairs if parsed.kind == "mix" else parsed.members)
    if isinstance(spec, list | tuple | Mapping):
        require_known("option of a team or a mix", options, ["name"])
        agent: Agent = _load_group(spec, seed, trust_code)
    else:
        agent = _load_single(spec, parsed, seed, trust_code, options)
    if name is not None:
        agent = copy.copy(agent)  # one object may be given two names
        set_name(agent, name)
    return agent


def is_mix(spec: object) -> bool:
    return isinstance(spec, Mapping) or (is_pairs(spec) and bool(spec))


def _load_group(group: Any, seed: int | None, trust_code: bool) -> Team | Mix:
    pairs = list(group.items() if isinstance(group, Mapping) else group)
    specs = [spec for spec, _ in pairs] if is_mix(group) else pairs
    shares = read_shares([weight for _, weight in pairs]) if is_mix(group) else []
    members = [load(spec, seed, trust_code=trust_code) for spec in specs]
    kinds = [{Team: "team", Mix: "mix"}.get(type(member), "") for member in members]
    check_members("mix" if shares else "team", kinds, shown(group))
    if len(members) == 1 and isinstance(members[0], Team | Mix):  # a Nash mix that one team won
        return members[0]

    names = list(map(default_name, specs, members))
    chosen = [name for name, member in zip(names, members, strict=True) if given_name(member)]
    names = list(map(short_names(names, chosen).__getitem__, names))
    names = _numbered(names, specs)
    if not shares:
        return Team(members, "+".join(names))
    listed = ", ".join(f"{n}: {share:.3g}" for n, share in zip(names, shares, strict=True))
    mix = Mix(members, f"{{{listed}}}", shares)
    if seed is not None:
        mix.reset(read_seed(seed))
    return mix


def _numbered(names: list[str], specs: list[Any]) -> list[str]:
    """Different objects of one class would pass for one agent. A description is one agent."""
    owners: dict[str, list[object]] = {}
    numbered = []
    for name, spec in zip(names, specs, strict=True):
        known = owners.setdefault(name, [])
        if spec not in known:
            known.append(spec)
        place = known.index(spec)
        numbered.append(f"{name} ({place + 1})" if place else name)
    return numbered


def _load_single(
    spec: Any, parsed: Spec | None, seed: int | None, trust_code: bool, options: dict[str, Any]
) -> Agent:
    if hasattr(spec, "as_agent"):  # a PolicyIteration
        spec = spec.as_agent(read_switch(options.pop("sample", False)))
    kind, name, typed = parsed[:3] if parsed else ("object", type(spec).__name__, {})
    options = typed | {key: without_numpy(value) for key, value in options.items()}
    if "name" in options and not (kind == "code" and _takes(name, "name")):
        del options["name"]
    is_its_own = kind == "code" and "search" in options and _takes(name, "search")
    search = None if is_its_own else read_search(read_switch(options.pop("search", False)))
    model = Model.read(Path(name)) if kind == "model" and not is_sb3_file(Path(name)) else None
    player = name if kind == "built-in" else _player_of(model, search, options)
    by_default = bool(search or (player and BUILT_IN[player].options.get("endgame")))
    endgame = true_or_false("endgame", read_switch(options.pop("endgame", by_default)))
    is_trained = kind == "model" or is_sb3_model(spec) or isinstance(spec, ModelAgent)
    is_network = is_trained and not (model and model.header.tabular)
    any_table = is_network and true_or_false(ANY_TABLE, read_switch(options.pop(ANY_TABLE, False)))
    if model and player == "champion":
        search = None  # that player is the search
    search_options = _take_search_options(options) if search else {}

    if is_sb3_model(spec):
        options = _read_sb3_options(name, options, trust_code)
        agent: Agent = from_sb3_model(spec, name, trust_code, **options)
    elif kind == "object":
        _check_options(name, options, ())
        agent = read_agent("agent", spec)
    elif player:
        _check_options(player, options, BUILT_IN[player].options)
        models = [model.for_search()] if model else []
        agent = BUILT_IN[player].make(*models, **_read_options(options))
        note_origin(agent, player, options)
    elif model and model.header.tabular:
        _check_options(name, options, ("sample",))
        agent = TabularAgent(model, **_read_options(options))
    elif model:
        _check_options(name, options, ("sample", "network", ANY_TABLE))
        agent = model_agent(model, trust_code=trust_code, **_read_options(options))
    elif kind == "model":
        agent = load_sb3_file(
            Path(name), trust_code, **_read_sb3_options(name, options, trust_code)
        )
    else:
        agent = read_agent("agent", _make_own_agent(name, options))
        note_origin(without_endgame(agent), name, options)
    if any_table:
        agent = at_any_table(agent)
    if search:
        agent = with_search(agent, name, search, search_options)
    is_given = agent is spec or (any_table and kind == "object" and not search)
    if seed is not None and not is_given and hasattr(agent, "reset"):
        agent.reset(read_seed(seed))
    return WithEndgame(agent) if endgame else agent


def _player_of(
    model: Model | None, search: type[PolicySearch] | None, options: dict[str, Any]
) -> str | None:
    """The built-in player whose part the model takes, if any."""
    if model is None:
        return None
    if search is PolicySearch and model.can_search:
        return "champion"
    if not search and (given := options.keys() & {"work", "ms", "match"}):
        raise TablanetteError(f"{min(given)} is an option of the search. Add search=true.")
    return "champion-net" if model.header.whole_moves else None


def _take_search_options(options: dict[str, Any]) -> dict[str, Any]:
    """They leave `options`. A `belief` that names an agent is an SB3 model's own."""
    names = ["work", "ms"] + ["belief"] * isinstance(read_switch(options.get("belief")), bool)
    return _read_options({name: options.pop(name) for name in names if name in options})


def load_belief(spec: AgentLike, rules: Rules | None, trust_code: bool = False) -> LearnedBelief:
    """The belief network of a champion, or of a model that has one. None stands for any table."""
    agent = without_search(load(spec, trust_code=trust_code))
    belief = None
    if rules is not None:
        check_rules(agent, rules)
    if isinstance(agent, WholeMoveAgent) and agent.options["belief"]:
        if (model := agent.model if rules is None else agent.model_for(rules)) is None:
            return ShippedBelief(agent.shipped)
        belief = belief_in(model.weights) if model.has_critic else None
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
    return is_sb3_file(model) or read_model(model)[0].network.is_own


def trusted(spec: AgentLike) -> AgentLike:
    """A model that needs trust, loaded. Any other agent stays as it was named."""
    if isinstance(spec, str | os.PathLike):
        models = [each.name for each in single_specs(os.fspath(spec)) if each.kind == "model"]
        if any(needs_trust(Path(model)) for model in models):
            return load(spec, seed=0, trust_code=True)
    return spec


def check_rules(agent: Agent, rules: Rules) -> None:
    """Refuse a model that was made for another table."""
    for core in map(without_search, players_in(agent)):
        if isinstance(core, BatchAgent | CompiledAgent):
            core.check_rules(rules)


def _takes(code: str, option: str) -> bool:
    made = import_attribute(code)
    try:
        inspect.signature(made).bind_partial(**{option: ""})
    except (TypeError, ValueError):
        return False
    return is_factory(made)


def is_factory(made: object) -> bool:
    """Whether this is a class or function that makes an agent, and not an agent itself."""
    return isinstance(made, type) or (callable(made) and not isinstance(made, Agent))


def _make_own_agent(name: str, options: dict[str, Any]) -> Agent:
    made = import_attribute(name)
    if is_factory(made):
        made = call_attribute(name, options, f"{name},key=value")
    else:
        _check_options(name, options, ())
    if not is_agent(made):
        raise TablanetteError(f"{name} gave {shown(made)}, which has no choose(view) method.")
    return made


def _check_options(name: str, options: dict[str, Any], known: Collection[str]) -> None:
    require_known(f"option of {name}", options, sorted({*known, "endgame", "name", "search"}))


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
