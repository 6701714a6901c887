"""Evaluates one agent against others on mirrored deals, in this process."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

import tablanette_env
from tablanette_env import Rules, TablanetteError
from tablanette_env.bots import BOT_NAMES
from tablanette_env.errors import whole_number
from tablanette_env.instances import separate_instance
from tablanette_env.lineup import acts_on_batches

from ..players.loading import AgentLike
from ..stats.intervals import match_record, mean_interval
from .entrants import choose_rules, describe_agent, load_entrant, name_entrants, warm_up
from .faults import reporting_faults
from .mirror import MirroredResults, can_be_copied, first_seed, play_mirrored, read_decks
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
    or tune anything, and the test decks only to report. An agent that raises or makes an illegal
    move ends it with an `AgentError`, which has the position.
    """
    deals = whole_number("deals", deals, 1, MAX_DECKS)
    matches = whole_number("matches", matches, 0, MAX_DECKS)
    seed, decks = whole_number("seed", seed, 0), read_decks(decks)
    if opponents is None:
        opponents = BOT_NAMES
    elif isinstance(opponents, str) or not isinstance(opponents, Sequence):
        opponents = [opponents]
    if not opponents:
        raise TablanetteError("The list of opponents is empty. Name one, or leave it out.")

    specs = [agent, *opponents]
    entrants = [load_entrant(spec) for spec in specs]
    names = name_entrants(specs, entrants)
    chosen = choose_rules(entrants, game, players, rules)
    for entrant in entrants:
        warm_up(entrant, chosen)

    results, timings = [], []
    pairings = list(zip(names[1:], entrants[1:], strict=True))
    # Every opponent brings the same decks again, so each meets a copy that has not seen them.
    is_copied = not acts_on_batches(entrants[0]) and can_be_copied(entrants[0])
    own = [
        separate_instance(entrants[0]) if n and is_copied else entrants[0]
        for n in range(len(pairings))
    ]
    bar = tqdm(pairings, unit="opponent", leave=False, disable=None if progress else True)
    for entrant, (name, opponent) in zip(own, bar, strict=True):
        with reporting_faults(lambda agent: names[0] if agent is entrant else name):  # noqa: B023
            played = play_mirrored(chosen, entrant, opponent, deals, first_seed(seed, decks, False))
            result = _result(names[0], name, played)
            if matches:
                match_seed = first_seed(seed, decks, True)
                whole = play_mirrored(chosen, entrant, opponent, matches, match_seed, True)
                counts = int(whole.won.sum()), int(whole.abandoned.sum())
                result = dataclasses.replace(result, **match_record(matches, chosen.sides, *counts))
        results.append(result)
        timings.append(Timing(names[0], name, *played.seconds_per_move))
    described = dict(zip(names, map(describe_agent, entrants), strict=True))
    return Evaluation(tablanette_env.__version__, chosen, seed, decks, described, results, timings)


def _result(agent: str, opponent: str, played: MirroredResults) -> Result:
    margins = (played.points - played.other_points).mean(axis=1, dtype=np.float64)
    return Result(
        agent=agent,
        opponent=opponent,
        deals=len(margins),
        margin=float(margins.mean()),
        margin_ci=mean_interval(margins),
        deals_won=_mean(played.won),
        points=_mean(played.points),
        opponent_points=_mean(played.other_points),
        sweeps=_mean(played.sweeps),
        opponent_sweeps=_mean(played.other_sweeps),
    )


def _mean(values: Any) -> float:
    return float(np.mean(values, dtype=np.float64))
