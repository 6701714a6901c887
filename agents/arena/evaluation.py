"""Evaluates one agent against others."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

import tablanette_env
from tablanette_env import Agent, Deal, Rules, TablanetteError
from tablanette_env.agent import BatchAgent
from tablanette_env.bots import Bot
from tablanette_env.engine.bots import BOT_NAMES
from tablanette_env.errors import one_of, whole_number
from tablanette_env.lineup import acts_on_batches
from tablanette_env.rules import read_game, read_rules
from tablanette_env.seeds import derive_seed

from ..learning.models import Model
from ..loading import AgentLike, load, parse_spec
from ..policy import PolicyAgent
from .intervals import mean_interval, share_interval
from .mirror import play_mirrored
from .results import Evaluation, Result, Timing

DEFAULT_DEALS = 2000
MAX_DECKS = 10_000_000


def evaluate(
    agent: AgentLike,
    opponents: AgentLike | Sequence[AgentLike] | None = None,
    *,
    game: str | None = None,
    players: int | None = None,
    rules: Rules | Mapping[str, Any] | None = None,
    deals: int = DEFAULT_DEALS,
    matches: int = 0,
    seed: int = 0,
    decks: str = "test",
    progress: bool = False,
) -> Evaluation:
    """Play `agent` against each opponent, by default the three bots.

    `deals` decks are each played once from each side, and so are `matches` whole matches. The
    rules are those of the first model named, or else two-player Tablić; `game`, `players` and
    `rules` (a `Rules`, or a dict of house rules) change that. Use `decks="validation"` to choose
    or tune anything, and the test decks only to report.
    """
    deals = whole_number("deals", deals, 1, MAX_DECKS)
    matches = whole_number("matches", matches, 0, MAX_DECKS)
    seed = whole_number("seed", seed, 0)
    decks = one_of("set of decks", decks, ("test", "validation"))
    if opponents is None:
        opponents = BOT_NAMES
    elif isinstance(opponents, str) or not isinstance(opponents, Sequence):
        opponents = [opponents]
    if not opponents:
        raise TablanetteError("The list of opponents is empty. Name one, or leave it out.")

    specs = [agent, *opponents]
    entrants = [load(spec, seed=0) for spec in specs]
    names = _names(specs)
    chosen = _choose_rules(entrants, game, players, rules)
    for entrant in entrants:
        _warm_up(entrant, chosen)

    results, timings = [], []
    pairings = list(zip(names[1:], entrants[1:], strict=True))
    for name, opponent in tqdm(pairings, unit="opponent", leave=False, disable=_quiet(progress)):
        played = play_mirrored(chosen, entrants[0], opponent, deals, derive_seed(seed, decks))
        margins = (played.points - played.other_points).mean(axis=1, dtype=np.float64)
        result = Result(
            agent=names[0],
            opponent=name,
            deals=deals,
            margin=float(margins.mean()),
            margin_ci=mean_interval(margins),
            deals_won=_mean(played.won),
            points=_mean(played.points),
            opponent_points=_mean(played.other_points),
            sweeps=_mean(played.sweeps),
            opponent_sweeps=_mean(played.other_sweeps),
        )
        if matches:
            match_seed = derive_seed(seed, f"{decks} matches")
            won = _mean(play_mirrored(chosen, entrants[0], opponent, matches, match_seed, True).won)
            interval = share_interval(won, matches)
            result = dataclasses.replace(
                result, matches=matches, matches_won=won, matches_won_ci=interval
            )
        results.append(result)
        timings.append(Timing(names[0], name, *played.seconds_per_move))

    described = {n: _describe(s, e) for n, s, e in zip(names, specs, entrants, strict=True)}
    return Evaluation(tablanette_env.__version__, chosen, seed, decks, described, results, timings)


def _quiet(progress: bool) -> bool | None:
    return None if progress else True  # None: tqdm shows a bar only on a terminal


def _mean(values: Any) -> float:
    return float(np.mean(values, dtype=np.float64))


def _choose_rules(
    entrants: list[Agent], game: str | None, players: int | None, rules: object
) -> Rules:
    if rules is not None and not isinstance(rules, Mapping):
        if game is not None or players is not None:
            raise TablanetteError("A Rules object already names the game and players. Drop those.")
        return read_rules(rules)
    base = next((e.rules for e in entrants if isinstance(e, Model)), Rules.preset("tablic"))
    game = base.game if game is None else read_game(game)
    house_rules = (base.house_rules if game == base.game else {}) | dict(rules or {})
    for name in ("game", "players"):
        if name in house_rules:
            raise TablanetteError(f"{name} is not a house rule. It has an option of its own.")
    return Rules.preset(game, base.players if players is None else players, **house_rules)


def _warm_up(entrant: Agent, rules: Rules) -> None:
    """Refuse a model for other rules before any play, and keep compiling out of the timings."""
    view = Deal(rules, seed=0).view(0)
    if isinstance(entrant, BatchAgent):
        entrant.check_rules(rules)
    if acts_on_batches(entrant):
        entrant.choose(view)


def _names(specs: Sequence[AgentLike]) -> list[str]:
    """A name for each entrant. Different objects of one class are numbered."""
    owners: dict[str, object] = {}
    names = []
    for spec in specs:
        owner = os.fspath(spec) if isinstance(spec, str | os.PathLike) else id(spec)
        name = owner if isinstance(owner, str) else _name_of(spec)
        stem, number = name, 1
        while owners.setdefault(name, owner) != owner:
            number += 1
            name = f"{stem} ({number})"
        names.append(name)
    return names


def _name_of(agent: object) -> str:
    name = getattr(agent, "name", None)
    return name if isinstance(name, str) else type(agent).__name__


def _describe(spec: AgentLike, agent: Agent) -> dict[str, Any]:
    """What a reader needs to get the same agent again."""
    options = parse_spec(spec).options if isinstance(spec, str) else {}
    described: dict[str, Any] = {"kind": "own", "options": options, "weights_sha256": None}
    if type(agent) is Bot:
        described["kind"] = "bot"
    if isinstance(agent, PolicyAgent):
        described["options"] = options | {"sample": agent.sample}
    if isinstance(agent, Model):
        described |= {
            "kind": "model",
            "weights_sha256": agent.weights_sha256,
            "steps": agent.header.steps,
            "trained_against": agent.header.trained_against,
        }
    return described
