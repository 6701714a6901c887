"""Plays a round-robin tournament, on all cores or a cluster, and resumes one that was stopped."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence
from typing import Any

import tablanette_env
from tablanette_env import Rules, TablanetteError
from tablanette_env.errors import true_or_false, whole_number

from ..cluster.connection import connect
from ..cluster.dispatch import Dispatcher
from ..cluster.requirements import requirements_of
from ..io.files import atomic_file
from ..players.built_in import BUILT_IN
from ..players.loading import AgentLike
from .checkpoints import with_checkpoints
from .evaluation import MAX_DECKS
from .records import RECORDS_FILE, record_lines
from .report import keep_earlier_report, write_report
from .scheduler import DEFAULT_TIME_LIMIT, Scheduler, blocks_of, pairs_to_play, read_jobs, set_up
from .standings import Tournament
from .store import arena_folder, open_store
from .summary import summarise

DEFAULT_DEALS = 1000
DEFAULT_FOLDER = "runs/arena"
MAX_ENTRANTS = 100
MAX_MARGINS = 200_000_000  # decks times pairings, at 8 bytes each
_ALL_BUILT_IN = (*(n for n, each in BUILT_IN.items() if each.is_default), "counter,endgame=true")


def tournament(
    entrants: Sequence[AgentLike] | None = None,
    *,
    out: str | os.PathLike[str] = DEFAULT_FOLDER,
    game: str | None = None,
    players: int | None = None,
    rules: Rules | Mapping[str, Any] | None = None,
    deals: int = DEFAULT_DEALS,
    matches: int | None = None,
    seed: int = 0,
    decks: str = "test",
    jobs: int | None = None,
    cluster: str | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    keep_going: bool = False,
    records: bool = False,
    progress: bool = False,
) -> Tournament:
    """Play every entrant against every other: by default, the bots, heuristics and searches.

    Each pairing plays the same `deals` decks and `matches` matches (by default one for every 20
    decks) from each side, in `jobs` processes. Finished blocks and the reports go into `out`, and
    blocks that are already there are not played again. If a user's agent fails, this raises
    `AgentError`, or with `keep_going` marks the pairing invalid. The rest is as in `evaluate`.

    A run's `kept` or `pool` folder enters each of its models.
    `cluster` is the address of a Dask scheduler, whose workers then play, at most `jobs` at once.

    With three players, each entrant plays alone against two of the other. A pairing's
    `last_batch_loss` is the margin that its moves gave up against the solver, in the first 100
    decks.
    """
    specs = _ALL_BUILT_IN if entrants is None else entrants
    is_list = isinstance(specs, Sequence) and not isinstance(specs, str)
    specs, runs = with_checkpoints(specs) if is_list else ([], [])
    if not 2 <= len(specs) <= MAX_ENTRANTS:
        raise TablanetteError(f"A tournament needs a list of 2 to {MAX_ENTRANTS} entrants.")
    deals = whole_number("deals", deals, 1, min(MAX_DECKS, MAX_MARGINS // len(specs) ** 2))
    matches = max(1, deals // 20) if matches is None else matches
    matches = whole_number("matches", matches, 0, MAX_DECKS)
    at_once = read_jobs(jobs)
    records = true_or_false("records", records)
    folder = arena_folder(out)
    with contextlib.ExitStack() as stack:
        connection = stack.enter_context(connect(cluster))  # before anything is compiled
        config, entered = set_up(
            specs, game, players, rules, seed, decks, deals, keep_going, time_limit
        )
        pairs = pairs_to_play(entered, config.rules)
        store = stack.enter_context(open_store(folder, config, entered))
        dispatcher = None
        blocks = list(blocks_of(entered, pairs, deals, store))
        blocks += blocks_of(entered, pairs, matches, store, whole_match=True)

        if connection is not None:
            required = requirements_of((entrant.name, entrant.source) for entrant in entered)
            dispatcher = stack.enter_context(Dispatcher(connection, required, folder, jobs))
        scheduler = Scheduler(config, entered, store)
        in_all = len(pairs) * (deals + matches)
        for _ in scheduler.run(blocks, in_all, dispatcher or at_once, progress):
            pass  # the store has each block

        result = Tournament(
            package_version=tablanette_env.__version__,
            rules=config.rules,
            seed=config.seed,
            decks=config.decks,
            deals=deals,
            matches=matches,
            agents={entrant.name: entrant.described for entrant in entered},
            blocks_played=scheduler.played,
            blocks_reused=scheduler.reused,
            **summarise(config.rules, entered, blocks, store, scheduler.faults, runs),
        )
        keep_earlier_report(result, folder)
        write_report(result, folder)
        if records:  # the deals of the valid pairings, read back one block at a time
            with atomic_file(folder / RECORDS_FILE) as file:
                for block in blocks:
                    a = block.agent
                    b = block.opponent
                    if not (block.whole_match or scheduler.faults.keys() & {(a, b), (b, a)}):
                        names = entered[a].name, entered[b].name
                        lines = record_lines(config.rules, *names, store.read_back(block))
                        file.write("".join(lines).encode())
    return result
