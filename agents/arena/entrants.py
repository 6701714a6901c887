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
from tablanette_env.lineup import acts_on_batches
from tablanette_env.rules import read_game, read_rules

from ..players.champion.players import Champion, ChampionNet
from ..players.identity import identify, training_of
from ..players.loading import AgentLike, check_rules, load, parse_spec
from ..players.search.endgame import WithEndgame, solve, without_endgame
from .faults import AgentError, own_traceback


class Entrant(NamedTuple):
    """An agent in the form that is sent to a worker."""

    name: str
    source: str | bytes  # a description for `load`, or the pickled object
    key: str | None  # equal for agents that play alike; None if it has no version to tell by
    described: dict[str, Any]
    is_user_code: bool
    is_batched: bool


def load_entrant(spec: AgentLike, trust_code: bool = False) -> Agent:
    """A `sys.exit(0)` in its module, constructor or `reset` would pass for the caller's success."""
    try:
        return load(spec, seed=0, trust_code=trust_code)
    except SystemExit as error:
        message = f"{spec} raised SystemExit while loading.\n\n{own_traceback(error).rstrip()}"
        raise AgentError(message) from None


def enter(name: str, spec: AgentLike, agent: Agent) -> Entrant:
    identity = identify(agent)
    try:
        source = (
            os.fspath(spec) if isinstance(spec, str | os.PathLike) else cloudpickle.dumps(agent)
        )
    except Exception as error:
        raise TablanetteError(
            f"{name} cannot be sent to a worker process ({error}). Name it as module:Class."
        ) from error
    key, is_user_code = identity.key, identity.kind == "own"
    if key is not None and is_user_code and identity.weights_sha256 is None:
        key += _state_fingerprint(source)
    return Entrant(name, source, key, describe_agent(agent), is_user_code, acts_on_batches(agent))


def _state_fingerprint(source: str | bytes) -> str:
    """What tells apart agents of one class and version: their arguments, or their attributes."""
    if isinstance(source, str):
        return json.dumps(parse_spec(source), sort_keys=True)
    clone = without_endgame(pickle.loads(source))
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
    base = next((each.rules for each in map(training_of, entrants) if each), Rules.preset("tablic"))
    game = base.game if game is None else read_game(game)
    house_rules = (base.house_rules if game == base.game else {}) | dict(rules or {})
    for name in ("game", "players"):
        if name in house_rules:
            raise TablanetteError(f"{name} is not a house rule. It has an option of its own.")
    return Rules.preset(game, base.players if players is None else players, **house_rules)


def warm_up(entrant: Agent, rules: Rules) -> None:
    """Refuse a model for other rules before any play, and keep compiling out of the timings."""
    check_rules(entrant, rules)
    view = Deal(rules, seed=0).view(0)
    view.sample_deal(0).play(view.legal_moves()[0])
    turn = Turn(view)
    turn.step(int(turn.observation["previews"][:, 0].argmax()))
    if isinstance(entrant, WithEndgame):
        solve(Deal.from_position(Rules.preset(), ["AS", "KS"]).view(0))
    if identify(entrant).kind != "own":
        entrant.choose(view)
    if isinstance(core := without_endgame(entrant), Champion):  # that move may need no search
        core.warm_up(view)


def name_entrants(specs: Sequence[AgentLike], entrants: Sequence[Agent]) -> list[str]:
    """A name for each entrant. Different objects that would share one are numbered."""
    owners: dict[str, object] = {}
    names = []
    for spec, entrant in zip(specs, entrants, strict=True):
        owner = os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec)
        name = owner if isinstance(owner, str) else _name_of(entrant)
        stem, number = name, 1
        while owners.setdefault(name, owner) != owner:
            number += 1
            name = f"{stem} ({number})"
        names.append(name)
    return names


def _name_of(agent: Agent) -> str:
    identity, core = identify(agent), without_endgame(agent)
    if identity.kind in ("bot", "built-in") or isinstance(core, ChampionNet):
        return identity.description
    name = getattr(core, "name", None) or getattr(getattr(core, "policy", None), "__name__", None)
    return name if isinstance(name, str) else type(core).__name__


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
    return described
