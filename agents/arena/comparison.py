"""Answers "is A better than B?" with as few decks as the answer needs."""

import contextlib
import dataclasses
import os
from collections.abc import Mapping
from typing import Any

import tablanette_env
from tablanette_env import Rules, TablanetteError
from tablanette_env.descriptions import describe
from tablanette_env.errors import positive_number, whole_number
from tablanette_env.printing import printable

from ..io.files import full_disk_explained, locked, user_path
from ..io.results import StoredResult
from ..io.text import counted
from ..players.loading import AgentLike
from ..stats.sequential import BETTER, NOT_BETTER, UNDECIDED, Evidence, SequentialTest
from .evaluation import MAX_DECKS
from .pairings import deck_margins
from .preparation import DEFAULT_TIME_LIMIT, progress_bar, read_jobs, set_up
from .schedule import Schedule, blocks_of, pairs_to_play
from .store import AFTER_A_FULL_DISK, Store, require_arena_folder

DEFAULT_CAP = 20_000


@dataclasses.dataclass(frozen=True, repr=False)
class Comparison(StoredResult):
    """What `compare` found. It has no interval: an ordinary one is wrong after a chosen stop."""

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
    _kind = "comparison"

    def __repr__(self) -> str:
        a, b, by = self.agent, self.opponent, f"by {self.min_margin:g} points a deal"
        answer = {
            BETTER: f"Yes: {a} is better than {b}.",
            NOT_BETTER: f"No: {a} is not better than {b} {by} or more.",
            UNDECIDED: "Undecided. Raise the cap on decks, or the smallest margin of interest.",
        }[self.verdict]
        return printable(
            f"{answer}\n"
            f"{self.rules}; {counted(self.deals, f'{self.decks} deck')} of seed {self.seed}, of "
            f"at most {self.max_deals:,}, each played from each side.\n"
            f'The test says "yes" of an agent that is no better at most {100 * self.alpha:g}% of '
            f'the time, and "no" of one that is better {by} at most {100 * self.beta:g}%.\n'
            f"The mean margin so far, {self.mean_so_far:+.2f}, is biased by the stopping rule. To "
            "estimate the margin, evaluate a fixed number of decks with another seed."
        )


def compare(
    agent: AgentLike,
    opponent: AgentLike,
    *,
    min_margin: float = 0.5,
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
    """
    test = SequentialTest(
        positive_number("min_margin", min_margin), _rate("alpha", alpha), _rate("beta", beta)
    )
    cap, jobs = whole_number("The cap on decks", max_deals, 1, MAX_DECKS), read_jobs(jobs)
    folder = None if out is None else user_path(out)
    if folder is not None:
        require_arena_folder(folder)
    setting, field = set_up([agent, opponent], game, players, rules, seed, decks, False, time_limit)

    pair = pairs_to_play(field, setting.rules)[0]  # with two sides, perhaps the other way round
    evidence, early = Evidence(test, describe(setting.rules.game).highest_score, cap), {}
    with contextlib.ExitStack() as stack:
        store = None
        if folder is not None:
            stack.enter_context(full_disk_explained(folder, lambda: AFTER_A_FULL_DISK))
            stack.enter_context(locked(folder, "holding a tournament"))
            store = Store(folder, setting, field)
        bar = stack.enter_context(progress_bar(cap, progress))
        finished = Schedule(setting, field, store, jobs).run(blocks_of(field, *pair, cap), bar)
        for block, arrays in stack.enter_context(contextlib.closing(finished)):
            # In the order of the decks, or quick blocks would have more say than slow ones
            early[block.first] = deck_margins(arrays) * (1 if block.agent == 0 else -1)
            while evidence.verdict == UNDECIDED and evidence.decks in early:
                evidence.add(early.pop(evidence.decks))
            if evidence.verdict != UNDECIDED:
                break

    return Comparison(
        package_version=tablanette_env.__version__,
        rules=setting.rules,
        seed=setting.seed,
        decks=setting.decks,
        agents={entrant.name: entrant.described for entrant in field},
        agent=field[0].name,
        opponent=field[1].name,
        max_deals=cap,
        verdict=evidence.verdict,
        deals=evidence.decks,
        mean_so_far=evidence.total / evidence.decks,
        **test._asdict(),
    )


def _rate(name: str, value: object) -> float:
    if (rate := positive_number(name, value)) >= 0.5:
        raise TablanetteError(f"{name} is an error rate below 0.5, such as 0.05, not {rate}.")
    return rate
