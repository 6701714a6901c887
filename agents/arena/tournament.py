"""Plays a round-robin tournament, on all cores or a cluster, and resumes one that was stopped."""

import contextlib
import itertools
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
from ..players.identity import identify
from ..players.loading import AgentLike, load
from ..stats.ratings import find_cycles, fit_ratings
from .entrants import Entrant
from .evaluation import MAX_DECKS
from .faults import Fault, explain
from .pairings import Pair, Pairing, PairingTotals, swap_sides
from .records import RECORDS_FILE, record_lines
from .report import set_aside_other_records, write_report
from .scheduler import DEFAULT_TIME_LIMIT, Scheduler, blocks_of, pairs_to_play, read_jobs, set_up
from .standings import Failure, Tournament, make_standing
from .store import arena_folder, open_store

DEFAULT_DEALS = 1000
DEFAULT_FOLDER = "runs/arena"
MAX_ENTRANTS = 100
MAX_MARGINS = 200_000_000  # decks times pairings, at 8 bytes each
_ALL_BUILT_IN = (*(n for n, each in BUILT_IN.items() if each.is_everywhere), "counter,endgame=true")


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

    `cluster` is the address of a Dask scheduler, whose workers then play, at most `jobs` at once.
    """
    specs = _ALL_BUILT_IN if entrants is None else entrants
    is_list = isinstance(specs, Sequence) and not isinstance(specs, str)
    if not is_list or not 2 <= len(specs) <= MAX_ENTRANTS:
        raise TablanetteError(f"A tournament needs a list of 2 to {MAX_ENTRANTS} entrants.")
    deals = whole_number("deals", deals, 1, min(MAX_DECKS, MAX_MARGINS // len(specs) ** 2))
    matches = max(1, deals // 20) if matches is None else matches
    matches = whole_number("matches", matches, 0, MAX_DECKS)
    at_once, records = read_jobs(jobs), true_or_false("records", records)
    folder = arena_folder(out)
    with contextlib.ExitStack() as stack:
        connection = stack.enter_context(connect(cluster))  # before anything is compiled
        config, entered = set_up(specs, game, players, rules, seed, decks, keep_going, time_limit)
        pairs = pairs_to_play(entered, config.rules)
        blocks = [*blocks_of(entered, pairs, deals), *blocks_of(entered, pairs, matches, True)]
        ordered = itertools.permutations(range(len(entered)), 2)
        totals = {pair: PairingTotals(config.rules, deals, matches) for pair in ordered}

        store, dispatcher = stack.enter_context(open_store(folder, config, entered)), None
        if connection is not None:
            required = requirements_of((entrant.name, entrant.source) for entrant in entered)
            dispatcher = stack.enter_context(Dispatcher(connection, required, folder, jobs))
        scheduler, in_all = Scheduler(config, entered, store), len(pairs) * (deals + matches)
        for block, arrays in scheduler.run(blocks, in_all, dispatcher or at_once, progress):
            totals[block.agent, block.opponent].add(block, arrays)
            if config.rules.sides == 2:
                swapped = swap_sides(config.rules, arrays)
                totals[block.opponent, block.agent].add(block, swapped)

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
            **_summarise(entered, totals, scheduler.faults),
        )
        set_aside_other_records(result, folder)
        write_report(result, folder)
        if records:  # the deals of the valid pairings, read back one block at a time
            with atomic_file(folder / RECORDS_FILE) as file:
                for block in blocks:
                    a, b = block.agent, block.opponent
                    if not (block.whole_match or scheduler.faults.keys() & {(a, b), (b, a)}):
                        names = entered[a].name, entered[b].name
                        lines = record_lines(config.rules, *names, store.read_back(block))
                        file.write("".join(lines).encode())
    return result


def _summarise(
    entrants: list[Entrant], totals: dict[Pair, PairingTotals], faults: dict[Pair, list[Fault]]
) -> dict[str, Any]:
    names = [entrant.name for entrant in entrants]
    pairings = {}
    for (a, b), total in totals.items():
        culprits = [f.entrant for pair in ((a, b), (b, a)) for f in faults.get(pair, ())]
        invalid = Pairing(names[a], names[b], False, culprits.count(a), culprits.count(b))
        pairings[a, b] = invalid if culprits else total.pairing(names[a], names[b])

    margins = {pair: totals[pair].margins for pair in pairings if pairings[pair].valid}
    counter = identify(load("counter")).key
    anchor = next((n for n, entrant in enumerate(entrants) if entrant.key == counter), None)
    ratings = fit_ratings(len(entrants), margins, anchor)
    ladder = []
    for number, name in enumerate(names):
        own = [pairing for (agent, _), pairing in pairings.items() if agent == number]
        ladder.append(make_standing(name, ratings[number], own))
    ladder.sort(key=lambda standing: (standing.rating is None, -(standing.rating or 0)))

    ahead = {pair for pair, p in pairings.items() if p.margin_ci and p.margin_ci[0] > 0}
    beats = {(a, b) for a, b in ahead if (b, a) not in ahead}
    examples = {f.entrant: f for each in faults.values() for f in reversed(each)}
    return {
        "anchor": None if anchor is None or ratings[anchor] is None else names[anchor],
        "ladder": ladder,
        "results": list(pairings.values()),
        "cycles": [tuple(names[n] for n in cycle) for cycle in find_cycles(len(entrants), beats)],
        "failures": [Failure(names[n], f.problem, explain(f)) for n, f in sorted(examples.items())],
    }
