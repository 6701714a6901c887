"""Evaluates one agent against others on mirrored deals, in this process."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tqdm import tqdm

import tablanette_env
from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.batch.bots import BOT_NAMES
from tablanette_env.batch.instances import separate_instance
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.errors import whole_number
from tablanette_env.jit.arrays import Array

from ..players.groups import map_players, players_in
from ..players.loading import AgentLike, is_mix
from ..stats.intervals import match_record
from .entrants import (
    check_line_up,
    choose_rules,
    describe_agent,
    load_entrant,
    name_entrants,
    warm_up,
)
from .faults import reporting_faults
from .learned_decks import require_new_decks
from .mirror import first_seed, play_mirrored, read_decks
from .objectives import DEAL_WINS, MATCH_WINS
from .outcomes import (
    Outcomes,
    deal_figures,
    deal_winners,
    estimate,
    lead,
    leader_margins,
    points_in,
)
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

    Any of them may be a team or a mix, as in `load`. A team among the opponents is a list within
    their list, or "a+b".

    `deals` decks are each played once from each side, and so are `matches` whole matches. The
    rules are those that the models learned under, or else two-player Tablić; `game`, `players` and
    `rules` (a `Rules`, or a dict of house rules) change that. Use `decks="validation"` to choose
    or tune anything, and the test decks only to report. An agent that raises or makes an illegal
    move ends it with an `AgentError`, which has the position.
    """
    deals = whole_number("deals", deals, 1, MAX_DECKS)
    matches = whole_number("matches", matches, 0, MAX_DECKS)
    seed = whole_number("seed", seed, 0)
    decks = read_decks(decks)
    specs = [agent, *read_opponents(opponents, BOT_NAMES)]
    entrants = [load_entrant(spec) for spec in specs]
    names = name_entrants(specs, entrants)
    chosen = choose_rules(entrants, game, players, rules)
    check_line_up(entrants[0], entrants[1:], chosen)
    for entrant in entrants:
        warm_up(entrant, chosen)
    require_new_decks(dict(zip(names, entrants, strict=True)), chosen, seed, decks, deals)

    results = []
    timings = []
    outcomes = []
    pairings = list(zip(names[1:], entrants[1:], strict=True))
    # Every opponent brings the same decks again, so each meets a copy that has not seen them.
    own = [entrants[0], *(map_players(fresh_copy, entrants[0]) for _ in pairings[1:])]
    bar = tqdm(pairings, unit="opponent", leave=False, disable=None if progress else True)
    for entrant, (name, opponent) in zip(own, bar, strict=True):
        with reporting_faults(culprit_among(names[0], entrant, name)):
            played = play_mirrored(chosen, entrant, opponent, deals, first_seed(seed, decks, False))
            result = _result(chosen, names[0], name, played.tallies)
            if matches:
                match_seed = first_seed(seed, decks, True)
                whole = play_mirrored(chosen, entrant, opponent, matches, match_seed, True)
                result = dataclasses.replace(result, **_match_fields(whole.match_winners))
        results.append(result)
        timings.append(Timing(names[0], name, *played.seconds_per_move))
        outcomes.append(Outcomes.of(names[0], name, played.tallies))
    described = dict(zip(names, map(describe_agent, entrants), strict=True))
    setup = tablanette_env.__version__, chosen, seed, decks, described
    return Evaluation(*setup, results, timings, outcomes=outcomes)


def read_opponents(opponents: Any, default: Sequence[str]) -> Sequence[AgentLike]:
    if opponents is None:
        return default
    if isinstance(opponents, str) or not isinstance(opponents, Sequence) or is_mix(opponents):
        return [opponents]
    if not opponents:
        raise TablanetteError("The list of opponents is empty. Name one, or leave it out.")
    return opponents


def fresh_copy(player: Agent) -> Agent:
    """Of one that may remember what it sees."""
    return player if acts_on_batches(player) else separate_instance(player)


def afresh(spec: AgentLike, agent: Agent) -> AgentLike:
    """For one of several evaluations on the same decks. `agent` was loaded from `spec`."""
    return spec if isinstance(spec, str | os.PathLike) else map_players(fresh_copy, agent)


def culprit_among(name: str, agent: Agent, opponent: str) -> Callable[[Agent], str]:
    return lambda failed: name if any(each is failed for each in players_in(agent)) else opponent


def _result(rules: Rules, agent: str, opponent: str, tallies: Array) -> Result:
    fields = estimate("by_seat", lead(points_in(tallies))[:, None])
    fields |= estimate("leader_margin", leader_margins(tallies))
    for name, values in deal_figures(rules, tallies):
        fields |= estimate(name, values)
    fields |= estimate(DEAL_WINS, lead(deal_winners(tallies)))
    return Result(agent, opponent, len(tallies), **fields)


def _match_fields(winners: Array) -> dict[str, Any]:
    matches, sides, _ = winners.shape
    won = int(winners[:, :, 0].sum())
    abandoned = int((~winners.any(axis=2)).sum())
    return match_record(matches, sides, won, abandoned) | estimate(MATCH_WINS, lead(winners))
