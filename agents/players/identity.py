"""What an agent is, as results record it, and as the arena recognises it again."""

import dataclasses
import json
import os
from pathlib import Path
from typing import Any

from tablanette_env import Agent, TablanetteError
from tablanette_env.batch.bots import Bot

from ..io.files import hash_of
from ..nn.model_file import ModelHeader
from ..search.endgame import SOLVER_VERSION, WithEndgame, without_endgame
from ..search.openspiel import OpenSpielIsmcts
from ..search.players import Search, Searcher
from ..search.policy_search import POLICY_SEARCH_VERSION, PolicySearch, without_search
from .built_in import BUILT_IN
from .groups import Group, Mix, players_in
from .models import ModelAgent
from .policy import PolicyAgent
from .sb3 import StockPolicy
from .searching import SearchAgent
from .specs import group_text
from .table_check import ANY_TABLE, plays_any_table
from .tabular import TabularAgent
from .whole_moves import WholeMoveAgent

_ORIGIN = "_tablanette_origin"
NAME = "_tablanette_name"


@dataclasses.dataclass(frozen=True)
class Identity:
    kind: str  # "bot" (a yardstick), "built-in", "model", "team", "mix" or "own"
    source: str  # a built-in's name, a model's path, or the user's class or factory
    options: dict[str, Any]
    version: str | None = None
    weights_sha256: str | None = None
    defaults: dict[str, Any] = dataclasses.field(default_factory=dict)  # a model's own

    @property
    def key(self) -> str | None:
        """Equal for agents that play alike. None if nothing vouches for that."""
        if self.version is None:
            return None
        return json.dumps(
            [self.weights_sha256 or self.source, self.version, self.options], sort_keys=True
        )

    @property
    def description(self) -> str:
        """For an agent that `is_described`, what `load` takes to make it again."""
        defaults = BUILT_IN[self.source].options if self.source in BUILT_IN else self.defaults
        if self.kind == "model" and "search" in self.options:
            player = "champion" if self.options["search"] else "champion-net"
            defaults = defaults | BUILT_IN[player].options
        elif self.options.get("search") is True:
            defaults = defaults | {"belief": True, "endgame": True}
        shown = {k: v for k, v in self.options.items() if v != defaults.get(k, False)}
        if self.kind == "own":  # whose defaults are unknown
            shown = self.options
        texts = {k: v if isinstance(v, str) else json.dumps(v) for k, v in shown.items()}
        return self.source + "".join(f",{k}={text}" for k, text in texts.items())


def note_origin(agent: Agent, source: str, options: dict[str, Any]) -> None:
    """Remember how `load` made an agent, if it has room for that."""
    if hasattr(agent, "__dict__"):
        vars(agent)[_ORIGIN] = source, options


def set_name(agent: Agent, name: str) -> None:
    if not hasattr(agent, "__dict__"):
        raise TablanetteError(f"{type(agent).__name__} has __slots__, and no room for a name.")
    vars(agent)[NAME] = name


def given_name(agent: Agent) -> str | None:
    """The one that `load` was given."""
    return getattr(agent, NAME, None)


def default_name(spec: object, agent: Agent) -> str:
    """How results know the agent that was loaded from `spec`."""
    if name := given_name(agent) or (isinstance(agent, Group) and agent.name):
        return name
    if isinstance(spec, str | os.PathLike):
        return os.fspath(spec)
    identity = identify(agent)
    core = without_endgame(agent)
    if identity.kind in ("bot", "built-in") or isinstance(core, WholeMoveAgent):
        return identity.description
    if type(core) is PolicySearch:
        return f"{default_name(core.agent, core.agent)},search=true"
    own = getattr(core, "name", None) or getattr(getattr(core, "policy", None), "__name__", None)
    return own if isinstance(own, str) else type(core).__name__


def is_user_code(agent: Agent) -> bool:
    return any(identify(player).kind == "own" for player in players_in(agent))


def is_described(agent: Agent) -> bool:
    """An object that the user made is not, as nothing records its arguments."""
    if any(_is_own_search(core) for core in map(without_endgame, players_in(agent))):
        return False
    cores = [(core, identify(core)) for core in map(without_search, players_in(agent))]
    return all(hasattr(c, _ORIGIN) or i.kind != "own" or i.weights_sha256 for c, i in cores)


def _is_own_search(agent: Agent) -> bool:
    """A user's subclass, which no description has made."""
    is_subclass = isinstance(agent, PolicySearch) and type(agent) is not PolicySearch
    return is_subclass and not hasattr(agent, _ORIGIN)


def training_of(agent: Agent) -> ModelHeader | None:
    """The header of an agent that was trained for one table."""
    core = without_search(agent)
    model = core.model if isinstance(core, ModelAgent | WholeMoveAgent | TabularAgent) else None
    return None if model is None else model.header


def identify(agent: Agent) -> Identity:
    core = without_endgame(agent)
    identity = _identify_core(core)
    if plays_any_table(without_search(core)):
        identity = dataclasses.replace(identity, options=identity.options | {ANY_TABLE: True})
    if not isinstance(agent, WithEndgame):
        has_default = isinstance(core, Search | SearchAgent) and identity.kind != "own"
        has_default = has_default or type(core) is PolicySearch
        options = identity.options | ({"endgame": False} if has_default else {})
        return dataclasses.replace(identity, options=options)
    version = identity.version and f"{identity.version}, solver {SOLVER_VERSION}"
    options = identity.options | {"endgame": True}
    return dataclasses.replace(identity, version=version, options=options)


def _identify_group(group: Group) -> Identity:
    members = [identify(member) for member in group.members]
    described = [member.description for member in members]
    if isinstance(group, Mix):
        shares = dict.fromkeys(described, 0.0)
        for description, share in zip(described, group.shares, strict=True):
            shares[description] += share
    source = group_text(shares if isinstance(group, Mix) else described)
    keys = [member.key for member in members]
    version = None if None in keys else hash_of([keys, getattr(group, "shares", None)])[:16]
    return Identity("mix" if isinstance(group, Mix) else "team", source, {}, version)


def _identify_search(search: PolicySearch) -> Identity:
    inner = _identify_core(search.agent)
    kind = "built-in" if inner.kind == "bot" else inner.kind
    options = inner.options | {"search": True} | search.options
    version = inner.version and f"{inner.version}, search {POLICY_SEARCH_VERSION}"
    if isinstance(search.agent, ModelAgent):  # whose softmax counts, even if it does not sample
        version = f"{version} at {search.agent.header.network.temperature:g}"
    return dataclasses.replace(inner, kind=kind, options=options, version=version)


def _version_of(agent: WholeMoveAgent) -> str:
    version = str(BUILT_IN[agent.name].version)
    model = agent.model
    if isinstance(agent, SearchAgent) and model and agent.policy_search(model.header.rules):
        return f"{version}, search {POLICY_SEARCH_VERSION}"
    return version


def _identify_core(agent: Agent) -> Identity:
    if isinstance(agent, Group):
        return _identify_group(agent)
    if type(agent) is PolicySearch and not hasattr(agent, _ORIGIN):
        return _identify_search(agent)
    own_class = f"{type(agent).__module__}:{type(agent).__qualname__}"
    source, options = getattr(agent, _ORIGIN, (own_class, {}))
    if type(agent) is ModelAgent:
        path = str(Path(agent.name).resolve())
        options = {"sample": agent.sample}
        defaults = {"sample": agent.header.sample}
        return Identity("model", path, options, agent.version, agent.weights_sha256, defaults)
    if type(agent) is TabularAgent:
        path = str(Path(agent.name).resolve())
        options = {"sample": agent.sample}
        return Identity("model", path, options, "1", agent.weights_sha256, {"sample": True})
    if isinstance(agent, WholeMoveAgent) and type(agent) in (SearchAgent, WholeMoveAgent):
        kind = "built-in"
        source = agent.name
        options = agent.options
        if agent.model is not None:
            kind = "model"
            source = str(Path(agent.model.name).resolve())
            options = {"search": isinstance(agent, SearchAgent)} | options
        return Identity(kind, source, options, _version_of(agent), agent.weights_sha256)
    if isinstance(agent, PolicyAgent) and isinstance(agent.policy, StockPolicy):
        name = agent.policy.__name__
        weights = agent.policy.weights_sha256
        return Identity("own", name, {"sample": agent.sample}, "1", weights)
    if source in BUILT_IN:
        kind = "bot" if isinstance(agent, Bot) else "built-in"
        options = agent.options if isinstance(agent, Searcher | OpenSpielIsmcts) else {}
        return Identity(kind, source, options, str(BUILT_IN[source].version))

    version = getattr(agent, "version", None)
    if isinstance(agent, PolicyAgent):
        options = options | {"sample": agent.sample, "previews": agent.previews}
        version = getattr(agent.policy, "version", version)
    plain = json.loads(json.dumps(options, default=repr))
    return Identity("own", source, plain, None if version is None else str(version))
