"""Answers "is A better than B?" with a sequential test, on as few decks as it needs."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from typing import Any

import tablanette_env
from tablanette_env import Rules, TablanetteError
from tablanette_env.errors import positive_number, whole_number
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.system.printing import printable

from ..io.results import StoredResult, optional
from ..io.tensor_file import Tensors
from ..io.text import counted, span
from ..players.loading import AgentLike
from ..stats.intervals import Interval
from ..stats.sequential import BETTER, NOT_BETTER, UNDECIDED, SequentialTest
from .evaluation import MAX_DECKS
from .objectives import (
    MARGIN,
    MATCH_WINS,
    UNITS,
    as_stored_objective,
    figure_format,
    read_objective,
)
from .outcomes import deal_winners, deck_margins, lead
from .pairings import block_tallies
from .results import labels_of
from .scheduler import DEFAULT_TIME_LIMIT, Scheduler, blocks_of, pairs_to_play, read_jobs, set_up
from .store import arena_folder, open_store

DEFAULT_CAP = 20_000


@dataclasses.dataclass(frozen=True, repr=False)
class Comparison(StoredResult):
    """What `compare` found. Its interval allows for the chosen stop, and misses the truth with a
    chance of at most `alpha` + `beta`.
    """

    package_version: str
    rules: Rules
    seed: int
    decks: str
    agents: dict[str, dict[str, Any]]
    agent: str
    opponent: str
    min_margin: float
    alpha: float
    beta: float
    max_deals: int
    verdict: str  # "better", "not better" or "undecided"
    deals: int  # the decks that it took
    mean_so_far: float  # stopping on a verdict tends to exaggerate it
    margin_ci: Interval | None = optional()
    objective: str | None = optional()  # the margins' unit, if that is not points
    _kind = "comparison"

    def __repr__(self) -> str:
        a, b = map(labels_of(self.agents).get, (self.agent, self.opponent))
        by = f"by {self.min_margin:g} {UNITS[self.objective or MARGIN]}"
        played = f"{self.decks} {'match' if self.objective == MATCH_WINS else 'deck'}"
        so_far = format(self.mean_so_far, figure_format(self.objective))
        answer = {
            BETTER: f"Yes: {a} is better than {b}.",
            NOT_BETTER: f"No: {a} is not better than {b} {by} or more.",
            UNDECIDED: "Undecided. Raise the cap on decks, or the smallest margin of interest.",
        }[self.verdict]
        return printable(
            f"{answer}\n"
            f"{self.rules}; {counted(self.deals, played)} of seed {self.seed}, of "
            f"at most {self.max_deals:,}, each played from each side.\n"
            f'The test says "yes" of an agent that is no better at most {100 * self.alpha:g}% of '
            f'the time, and "no" of one that is better {by} at most {100 * self.beta:g}%.\n'
            f"The mean so far, {so_far}, is biased by the stopping rule. A "
            f"{100 * (1 - self.alpha - self.beta):g}% interval that allows for it: "
            f"{span(self.margin_ci)}. For a narrower one, evaluate a fixed number of decks with "
            "another seed."
        )


def compare(
    agent: AgentLike,
    opponent: AgentLike,
    *,
    objective: str = "margin",
    min_margin: float | None = None,
    alpha: float = 0.05,
    beta: float = 0.05,
    max_deals: int = DEFAULT_CAP,
    out: str | os.PathLike[str] | None = None,
    game: str | None = None,
    players: int | None = None,
    rules: Rules | Mapping[str, Any] | None = None,
    seed: int = 0,
    decks: str = "test",
    jobs: int | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    progress: bool = False,
) -> Comparison:
    """Test whether `agent` is better than `opponent`, deck by deck, up to `max_deals` decks.

    The chance of "better" for an agent whose true margin is 0 or less is at most `alpha`. That of
    "not better" for one whose margin is `min_margin` or more is at most `beta`. With `out`, blocks
    are kept and reused as in `tournament`, which also describes the other arguments.

    `objective` is what the margin counts: "margin" is points, and "deal_wins" and "match_wins" are
    the share won less the share lost. `min_margin` is by default 0.5 points, or 0.05 in those.
    """
    objective = read_objective(objective)
    if min_margin is None:
        min_margin = 0.5 if objective == MARGIN else 0.05
    min_margin = positive_number("min_margin", min_margin)
    alpha = _rate("alpha", alpha)
    beta = _rate("beta", beta)
    cap = whole_number("The cap on decks", max_deals, 1, MAX_DECKS)
    jobs = read_jobs(jobs)
    folder = None if out is None else arena_folder(out)
    specs = [agent, opponent]
    config, entrants = set_up(specs, game, players, rules, seed, decks, cap, False, time_limit)

    bound = describe(config.rules).highest_score if objective == MARGIN else 1
    test = SequentialTest(min_margin, alpha, beta, bound, cap)
    early = {}
    with contextlib.ExitStack() as stack:
        store = stack.enter_context(open_store(folder, config, entrants)) if folder else None
        # With two sides, the pair is perhaps the other way round.
        pairs = pairs_to_play(entrants, config.rules)[:1]
        blocks = blocks_of(entrants, pairs, cap, store, whole_match=objective == MATCH_WINS)
        finished = Scheduler(config, entrants, store).run(blocks, cap, jobs, progress)
        for block, arrays in stack.enter_context(contextlib.closing(finished)):
            # In the order of the decks, or quick blocks would have more say than slow ones
            early[block.first] = _by_deck(objective, config.rules, arrays)
            early[block.first] *= 1 if block.agent == 0 else -1
            while test.verdict == UNDECIDED and test.decks in early:
                test.add(early.pop(test.decks))
            if test.verdict != UNDECIDED:
                break

    return Comparison(
        package_version=tablanette_env.__version__,
        rules=config.rules,
        seed=config.seed,
        decks=config.decks,
        agents={entrant.name: entrant.described for entrant in entrants},
        agent=entrants[0].name,
        opponent=entrants[1].name,
        min_margin=min_margin,
        alpha=alpha,
        beta=beta,
        max_deals=cap,
        verdict=test.verdict,
        deals=test.decks,
        mean_so_far=test.total / test.decks,
        margin_ci=test.interval(),
        objective=as_stored_objective(objective),
    )


def _by_deck(objective: str, rules: Rules, arrays: Tensors) -> Array:
    """The agent's mean figure on each deck of a block."""
    if objective == MATCH_WINS:
        return lead(arrays["won"].reshape(-1, rules.sides, rules.sides)).mean(axis=1)
    tallies = block_tallies(rules, arrays)
    return deck_margins(tallies) if objective == MARGIN else lead(deal_winners(tallies)).mean(1)


def _rate(name: str, value: object) -> float:
    if (rate := positive_number(name, value)) >= 0.5:
        raise TablanetteError(f"{name} is an error rate below 0.5, such as 0.05, not {rate}.")
    return rate
