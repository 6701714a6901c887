"""Gets agents ready to be measured: their names, their rules, and what is recorded of them."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import cloudpickle

from tablanette_env import Agent, Deal, Rules, TablanetteError, Turn
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.game.descriptions import describe
from tablanette_env.game.rules import beyond_name, full_game, read_rules

from ..io.files import hash_of
from ..io.fingerprint import Fingerprint, comes_with_code, imported_code_in
from ..players.fingerprints import fingerprint_of
from ..players.groups import Group, Team, players_in
from ..players.identity import (
    default_name,
    given_name,
    identify,
    is_described,
    is_user_code,
    training_of,
)
from ..players.loading import AgentLike, check_rules, load
from ..players.policy import PolicyAgent
from ..players.sb3 import StockPolicy
from ..players.searching import SearchAgent
from ..players.specs import parse_spec
from ..players.table_check import plays_any_table
from ..search.endgame import WithEndgame, solve, without_endgame
from ..search.policy_search import PolicySearch, without_search
from .faults import AgentError, own_traceback
from .mirror import play_mirrored


class Entrant(NamedTuple):
    """An agent in the form that is sent to a worker."""

    name: str
    source: str | bytes  # a description for `load`, or the pickled object
    key: str | None  # equal for agents that play alike; None if it has no version to tell by
    described: dict[str, Any]
    is_batched: bool  # all its players act on batches
    has_batched: bool  # one of the user's own does
    code: Fingerprint  # of the user's code in it, which a worker must find as it is here


def load_entrant(spec: AgentLike, trust_code: bool = False) -> Agent:
    """A `sys.exit(0)` in its module, constructor or `reset` would pass for the caller's success."""
    try:
        return load(spec, seed=0, trust_code=trust_code)
    except SystemExit as error:
        message = f"{spec} raised SystemExit while loading.\n\n{own_traceback(error).rstrip()}"
        raise AgentError(message) from None


def enter(name: str, spec: AgentLike, agent: Agent) -> Entrant:
    source = _source_of(name, spec, agent)
    players = players_in(agent)
    key = key_of(name, spec, agent)
    code = imported_code_in(fingerprint_of(name, spec, agent))
    is_batched = all(map(acts_on_batches, players))
    has_batched = any(acts_on_batches(player) and is_user_code(player) for player in players)
    return Entrant(name, source, key, describe_agent(agent), is_batched, has_batched, code)


def _source_of(name: str, spec: AgentLike, agent: Agent) -> str | bytes:
    try:
        return os.fspath(spec) if isinstance(spec, str | os.PathLike) else cloudpickle.dumps(agent)
    except Exception as error:
        raise TablanetteError(
            f"{name} cannot be sent to a worker process ({error}). Name it as module:Class."
        ) from error


def key_of(name: str, spec: AgentLike, agent: Agent) -> str | None:
    """Its identity, which has any weights and options, and then the rest of its fingerprint."""
    identity = identify(agent)
    if identity.key is None:
        return None
    if isinstance(agent, Group):
        specs: Any = parse_spec(spec).members if isinstance(spec, str) else agent.members
        keys = [key_of(name, *each) for each in zip(specs, agent.members, strict=True)]
        return json.dumps([identity.kind, identity.version, keys])
    parts = fingerprint_of(name, spec, agent)
    own: list[Any] = [digest for part, digest in parts.items() if comes_with_code(part)]
    if isinstance(spec, str) and identity.kind == "own" and not is_described(agent):
        own.append(spec)  # a class with __slots__ has no room to remember its options
    return identity.key + hash_of(own) if own else identity.key


def choose_rules(
    entrants: list[Agent], game: str | None, players: int | None, rules: object
) -> Rules:
    """Where the caller leaves them open, those that the models among `entrants` learned under."""
    if rules is not None and not isinstance(rules, Mapping):
        if game is not None or players is not None:
            raise TablanetteError("A Rules object already names the game and players. Drop those.")
        return read_rules(rules)
    given = dict(rules or {})
    for name in ("game", "players"):
        if name in given:
            raise TablanetteError(f"{name} is not a house rule. It has an option of its own.")
    everybody = [player for entrant in entrants for player in players_in(entrant)]
    everybody.sort(key=lambda player: plays_any_table(without_search(player)))  # these decide last
    trained = [own for player in everybody if (own := rules_of(player))]
    if game is None and not trained:
        _require_known_tables(everybody)
    base = trained[0] if trained else Rules.preset("tablic")
    # A game that is named has its own size, and only a table of two can be a short game.
    if game is not None or players not in (None, 2):
        base = full_game(base)
        trained = list(map(full_game, trained))
    named = Rules.preset(_shared_name(base, trained) if game is None else game)
    if players is None and base.players in describe(named).batch_sizes:
        players = base.players
    shared = _shared_house_rules([each for each in trained if each.game == named.game], given)
    return Rules.preset(named.name, players, **shared | given)


def rules_of(player: Agent) -> Rules | None:
    """Those that it was trained under, or made for."""
    if header := training_of(player):
        return header.rules
    core = without_search(player)
    if isinstance(core, PolicyAgent) and isinstance(core.policy, StockPolicy):
        return core.policy.rules
    return core.made_for if isinstance(core, PolicyAgent) else None


def _require_known_tables(players: list[Agent]) -> None:
    for player in players:
        if isinstance(policy := getattr(without_search(player), "policy", None), StockPolicy):
            raise TablanetteError(
                f"{policy.__name__} does not say which game it is for. Give --game and --players "
                "(in Python, game= and players=)."
            )


def _shared_name(base: Rules, trained: list[Rules]) -> str:
    names = sorted({each.name for each in trained if each.game == base.game})
    if len(names) > 1:
        raise TablanetteError(
            f"These models were trained in different games. Choose one, with "
            f"{' or '.join(f'--game {name}' for name in names)} (in Python, game=)."
        )
    return base.name


def _shared_house_rules(trained: list[Rules], given: Mapping[str, Any]) -> dict[str, Any]:
    """Or the order of the models would decide the rules."""
    shared = {}
    owns = [beyond_name(each) for each in trained]
    for name in sorted({name for own in owns for name in own} - given.keys()):
        values = sorted({getattr(each, name) for each in trained}, key=_as_typed)
        if len(values) > 1:
            choices = " or ".join(f"--rule {name}={_as_typed(value)}" for value in values)
            raise TablanetteError(
                f"These models were trained under different values of the house rule {name}. "
                f"Choose one, with {choices} (in Python, rules={{...}})."
            )
        shared[name] = values[0]
    return shared


def _as_typed(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(value)
    return "null" if value is None else str(value).lower()


def warm_up(entrant: Agent, rules: Rules) -> None:
    """Refuse a model for other rules before any play, and keep compiling out of the timings."""
    if isinstance(entrant, Group):
        for member in entrant.members:
            warm_up(member, rules)
        return
    check_rules(entrant, rules)
    view = Deal(rules, seed=0).view(0)
    if isinstance(entrant, WithEndgame) or not acts_on_batches(entrant):
        view.sample_deal(0).play(view.legal_moves()[0])
        turn = Turn(view)
        turn.step(int(turn.observation["previews"][:, 0].argmax()))
    if isinstance(entrant, WithEndgame) and rules.players == 2 and not rules.undealt:
        solve(Deal.from_position(full_game(rules), ["AS", "KS"]).view(0))
    if identify(entrant).kind == "own":
        return
    core = without_endgame(entrant)
    if isinstance(core, PolicyAgent):  # it is asked in batches, by kernels of their own
        play_mirrored(rules, core, core, decks=1, seed=0)
        return
    entrant.choose(view)
    if isinstance(core, SearchAgent | PolicySearch):
        core.warm_up(view)  # that move may have needed no search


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
        stem = name
        number = 1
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
