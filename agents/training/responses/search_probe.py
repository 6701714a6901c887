"""Plays the search probe against its target, and says how long that will take."""

import contextlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from tablanette_env import Rules, TablanetteError
from tablanette_env.game.descriptions import describe

from ...arena.evaluation import evaluate
from ...arena.faults import AgentError, reporting_faults
from ...arena.results import Evaluation
from ...io.long_job import LongJob
from ...players.best_response import BestResponse
from ...players.loading import load
from .response_run import Target

_DEALS_IN_A_MATCH = 7  # about, at a game's usual target. It only serves to predict the time.
_PATIENCE = 10.0  # seconds, after which the time is judged by less than a batch


class Decks(NamedTuple):
    """Those on which a response is measured, as `evaluate` takes them."""

    deals: int
    matches: int
    seed: int
    decks: str


def play_search_probe(
    target: Target, rules: Rules, samples: int | None, played: Decks, progress: bool
) -> Evaluation:
    """The probe makes as many moves on a deck's games as one deal has."""
    total = (played.deals + _DEALS_IN_A_MATCH * played.matches) * describe(rules).deal_length
    batch = rules.players * rules.batch_sizes[0]
    made = 0
    reported = time.monotonic()

    @contextlib.contextmanager
    def watch() -> Iterator[None]:
        """A batch's first moves cost the most, so time is judged by whole batches."""
        nonlocal made, reported
        with reporting_faults(lambda _: f"{target.name}, asked about a guess by the probe,"):
            yield
        made += 1
        if made % batch == 1 or made == total or time.monotonic() - reported > _PATIENCE:
            job.advance(min(made, total) - job.done)
            reported = time.monotonic()

    probe = BestResponse(target.agent, samples, watch)
    opponent = load(target.agent, name=target.name)
    with LongJob(f"The search probe of {target.name}", "moves", total, progress) as job:
        try:
            return evaluate(probe, opponent, rules=rules, **played._asdict())
        except AgentError as error:  # the arena blames the probe for whatever comes out of it
            cause = error.__context__
            raise (cause if isinstance(cause, TablanetteError) else error) from None
