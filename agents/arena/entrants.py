"""Gets agents ready to be measured: their names, their rules, and what is recorded of them."""

import hashlib
import json
import os
import pickle
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cloudpickle

from tablanette_env import Agent, Deal, Rules, TablanetteError, Turn
from tablanette_env.agent import SeededAgent
from tablanette_env.descriptions import GAMES
from tablanette_env.lineup import acts_on_batches
from tablanette_env.rules import read_game, read_rules

from ..players.champion.players import Champion
from ..players.groups import Group, Team, players_in
from ..players.identity import (
    NAME,
    Identity,
    default_name,
    given_name,
    identify,
    is_described,
    is_user_code,
    training_of,
)
from ..players.loading import AgentLike, check_rules, load
from ..players.search.endgame import WithEndgame, solve, without_endgame
from ..players.specs import parse_spec
from .faults import AgentError, own_traceback


class Entrant(NamedTuple):
    """An agent in the form that is sent to a worker."""

    name: str
    source: str | bytes  # a description for `load`, or the pickled object
    key: str | None  # equal for agents that play alike; None if it has no version to tell by
    described: dict[str, Any]
    is_batched: bool  # all its players act on batches
    has_batched: bool  # one of the user's own does


def load_entrant(spec: AgentLike, trust_code: bool = False) -> Agent:
    """A `sys.exit(0)` in its module, constructor or `reset` would pass for the caller's success."""
    try:
        return load(spec, seed=0, trust_code=trust_code)
    except SystemExit as error:
        message = f"{spec} raised SystemExit while loading.\n\n{own_traceback(error).rstrip()}"
        raise AgentError(message) from None


def enter(name: str, spec: AgentLike, agent: Agent) -> Entrant:
    source = _source_of(name, spec, agent)
    players, key = players_in(agent), _key_of(name, spec, agent)
    is_batched = all(map(acts_on_batches, players))
    has_batched = any(acts_on_batches(player) and is_user_code(player) for player in players)
    return Entrant(name, source, key, describe_agent(agent), is_batched, has_batched)


def _source_of(name: str, spec: AgentLike, agent: Agent) -> str | bytes:
    try:
        return os.fspath(spec) if isinstance(spec, str | os.PathLike) else cloudpickle.dumps(agent)
    except Exception as error:
        raise TablanetteError(
            f"{name} cannot be sent to a worker process ({error}). Name it as module:Class."
        ) from error


def _key_of(name: str, spec: AgentLike, agent: Agent) -> str | None:
    identity = identify(agent)
    if identity.key is None:
        return None
    if isinstance(agent, Group):
        specs: Any = parse_spec(spec).members if isinstance(spec, str) else agent.members
        keys = [_key_of(name, *each) for each in zip(specs, agent.members, strict=True)]
        return json.dumps([identity.kind, identity.version, keys])
    if identity.kind == "own" and identity.weights_sha256 is None:
        return identity.key + _state_fingerprint(_source_of(name, spec, agent), identity)
    return identity.key


def _state_fingerprint(source: str | bytes, identity: Identity) -> str:
    """What tells apart agents of one class and version: their arguments, or their attributes."""
    if isinstance(source, str):
        kind, code, options = parse_spec(source)[:3]
        options = {k: v for k, v in options.items() if k != "name" or k in identity.options}
        return json.dumps([kind, code, options], sort_keys=True)
    clone = without_endgame(pickle.loads(source))
    getattr(clone, "__dict__", {}).pop(NAME, None)
    if hasattr(clone, "reset"):
        clone.reset(0)  # or its generator's state would make it look new each time
    state = clone.__getstate__()
    if isinstance(clone, SeededAgent) and isinstance(state, dict):  # as stored blocks know it
        state = {"_luck" if key == "_rng" else key: value for key, value in state.items()}
    return hashlib.sha256(cloudpickle.dumps(state)).hexdigest()


def choose_rules(
    entrants: list[Agent], game: str | None, players: int | None, rules: object
) -> Rules:
    if rules is not None and not isinstance(rules, Mapping):
        if game is not None or players is not None:
            raise TablanetteError("A Rules object already names the game and players. Drop those.")
        return read_rules(rules)
    trained = (training_of(player) for entrant in entrants for player in players_in(entrant))
    base = next((each.rules for each in trained if each), Rules.preset("tablic"))
    game = base.game if game is None else read_game(game)
    house_rules = (base.house_rules if game == base.game else {}) | dict(rules or {})
    for name in ("game", "players"):
        if name in house_rules:
            raise TablanetteError(f"{name} is not a house rule. It has an option of its own.")
    if players is None and base.players in GAMES[game].batch_sizes:
        players = base.players
    return Rules.preset(game, players, **house_rules)


def warm_up(entrant: Agent, rules: Rules) -> None:
    """Refuse a model for other rules before any play, and keep compiling out of the timings."""
    if isinstance(entrant, Group):
        for member in entrant.members:
            warm_up(member, rules)
        return
    check_rules(entrant, rules)
    view = Deal(rules, seed=0).view(0)
    view.sample_deal(0).play(view.legal_moves()[0])
    turn = Turn(view)
    turn.step(int(turn.observation["previews"][:, 0].argmax()))
    if isinstance(entrant, WithEndgame) and rules.players == 2:
        solve(Deal.from_position(rules, ["AS", "KS"]).view(0))
    if identify(entrant).kind != "own":
        entrant.choose(view)
    if isinstance(core := without_endgame(entrant), Champion):  # that move may need no search
        core.warm_up(view)


def check_line_up(agent: Agent | None, opponents: Sequence[Agent], rules: Rules) -> None:
    """A team needs two seats."""
    if isinstance(agent, Team) and rules.players != 4:
        raise TablanetteError(
            f"{agent.name} is a team of two, but with {rules.players} players an agent has no "
            "partner. Set players to 4, or name one agent."
        )
    for opponent in opponents:
        if isinstance(opponent, Team) and rules.players == 2:
            raise TablanetteError(
                f"{opponent.name} is a team of two, but with 2 players there is one opposing "
                "seat. Set players to 3 or 4, or name one agent."
            )


def name_entrants(
    specs: Sequence[AgentLike], entrants: Sequence[Agent], *, distinct: bool = False
) -> list[str]:
    """A name for each. Different agents that would share one are numbered, or all that would."""
    owners: dict[str, object] = {}
    names = []
    for place, (spec, entrant) in enumerate(zip(specs, entrants, strict=True)):
        owner = os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec)
        owner = place if distinct else owner
        name = default_name(spec, entrant)
        stem, number = name, 1
        while owners.setdefault(name, owner) != owner:
            number += 1
            name = f"{stem} ({number})"
        names.append(name)
    return names


def describe_agent(agent: Agent) -> dict[str, Any]:
    """What a reader of results needs to get the same agent again."""
    identity = identify(agent)
    described: dict[str, Any] = {
        "kind": identity.kind,
        "version": identity.version,
        "options": identity.options,
        "weights_sha256": identity.weights_sha256,
    }
    if header := training_of(agent):
        described |= {"steps": header.steps, "trained_against": header.trained_against}
    if given_name(agent) or isinstance(agent, Group):  # its name does not say what it is
        described["description"] = (
            identity.description if is_described(agent) else default_name(None, agent)
        )
    return described
