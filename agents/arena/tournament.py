"""A round robin, on all cores, that can be stopped and taken up again."""

import contextlib
import itertools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tablanette_env
from tablanette_env import Rules, TablanetteError
from tablanette_env.errors import true_or_false, whole_number

from ..cluster.connection import connect
from ..cluster.dispatch import Dispatch
from ..cluster.needs import needs_of
from ..io.files import atomic_file, full_disk_explained, locked, user_path
from ..players.built_in import BUILT_IN
from ..players.loading import AgentLike
from ..stats.ratings import find_cycles, fit_ratings
from .blocks import Block
from .entrants import Entrant
from .evaluation import MAX_DECKS
from .faults import explain
from .pairings import Ledger, Pairing, from_the_other_side
from .preparation import DEFAULT_TIME_LIMIT, progress_bar, read_jobs, set_up
from .records import RECORDS_FILE, record_lines
from .report import set_aside_other_records, write_report
from .schedule import Schedule, blocks_of, pairs_to_play
from .standings import Failure, Tournament, make_standing
from .store import AFTER_A_FULL_DISK, Store, require_arena_folder

DEFAULT_DEALS = 1000
DEFAULT_FOLDER = "runs/arena"
MAX_ENTRANTS = 100
MAX_MARGINS = 200_000_000  # decks times pairings, at 8 bytes each
_ALL_BUILT_IN = (
    *(n for n, each in BUILT_IN.items() if each.is_everywhere),
    "counter,endgame=true",
)

Pair = tuple[int, int]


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
    """Play every entrant against every other: by default, the bots, styles and searches.

    Each pairing plays the same `deals` decks and `matches` matches (by default one for every 20
    decks) from each side, in `jobs` processes. Finished blocks and the reports go into `out`, and
    blocks that are already there are not played again. If a user's agent fails, this raises
    `AgentError`, or with `keep_going` marks the pairing invalid. The rest is as in `evaluate`.

    `cluster` is the address of a Dask scheduler, whose workers then play, at most `jobs` at once.
    """
    specs = _ALL_BUILT_IN if entrants is None else entrants
    if (
        isinstance(specs, str)
        or not isinstance(specs, Sequence)
        or not 2 <= len(specs) <= MAX_ENTRANTS
    ):
        raise TablanetteError(f"A tournament needs a list of 2 to {MAX_ENTRANTS} entrants.")
    deals = whole_number("deals", deals, 1, min(MAX_DECKS, MAX_MARGINS // len(specs) ** 2))
    matches = (
        max(1, deals // 20) if matches is None else whole_number("matches", matches, 0, MAX_DECKS)
    )
    at_once, records = read_jobs(jobs), true_or_false("records", records)
    folder = user_path(out)
    require_arena_folder(folder)
    with contextlib.ExitStack() as stack:
        connection = stack.enter_context(connect(cluster))  # before anything is compiled
        setting, field = set_up(specs, game, players, rules, seed, decks, keep_going, time_limit)
        pairs = pairs_to_play(field, setting.rules)
        blocks = [b for pair in pairs for b in blocks_of(field, *pair, deals)]
        blocks += [b for pair in pairs for b in blocks_of(field, *pair, matches, whole_match=True)]
        ordered = itertools.permutations(range(len(field)), 2)
        ledgers = {pair: Ledger(setting.rules, deals, matches) for pair in ordered}

        stack.enter_context(full_disk_explained(folder, lambda: AFTER_A_FULL_DISK))
        stack.enter_context(locked(folder, "holding a tournament"))
        store, dispatch = Store(folder, setting, field), None
        if connection is not None:
            needs = needs_of((entrant.name, entrant.source) for entrant in field)
            dispatch = stack.enter_context(Dispatch(connection, needs, folder, jobs))
        schedule = Schedule(setting, field, store, dispatch or at_once)
        with progress_bar(len(pairs) * (deals + matches), progress) as bar:
            for block, arrays in schedule.run(blocks, bar):
                ledgers[block.agent, block.opponent].add(block, arrays)
                if setting.rules.sides == 2:
                    swapped = from_the_other_side(setting.rules, arrays)
                    ledgers[block.opponent, block.agent].add(block, swapped)

        result = Tournament(
            package_version=tablanette_env.__version__,
            rules=setting.rules,
            seed=setting.seed,
            decks=setting.decks,
            deals=deals,
            matches=matches,
            agents={entrant.name: entrant.described for entrant in field},
            blocks_played=schedule.played,
            blocks_reused=schedule.reused,
            **_judge(field, ledgers, schedule),
        )
        set_aside_other_records(result, folder)
        write_report(result, folder)
        if records:
            _write_records(folder / RECORDS_FILE, setting.rules, field, store, blocks, schedule)
    return result


def _judge(field: list[Entrant], ledgers: dict[Pair, Ledger], schedule: Schedule) -> dict[str, Any]:
    names = [entrant.name for entrant in field]
    pairings = {}
    for (a, b), ledger in ledgers.items():
        culprits = [f.entrant for pair in ((a, b), (b, a)) for f in schedule.faults.get(pair, ())]
        invalid = Pairing(names[a], names[b], False, culprits.count(a), culprits.count(b))
        pairings[a, b] = invalid if culprits else ledger.pairing(names[a], names[b])

    margins = {pair: ledgers[pair].margins for pair in pairings if pairings[pair].valid}
    anchor = next((n for n, entrant in enumerate(field) if entrant.is_counter), None)
    ratings = fit_ratings(len(field), margins, anchor)
    ladder = []
    for number, name in enumerate(names):
        own = [pairing for (agent, _), pairing in pairings.items() if agent == number]
        ladder.append(make_standing(name, ratings[number], sum(p.forfeits for p in own), own))
    ladder.sort(key=lambda standing: (standing.rating is None, -(standing.rating or 0)))

    ahead = {pair for pair, p in pairings.items() if p.margin_ci and p.margin_ci[0] > 0}
    beats = {(a, b) for a, b in ahead if (b, a) not in ahead}
    examples = {f.entrant: f for faults in schedule.faults.values() for f in reversed(faults)}
    return {
        "anchor": None if anchor is None or ratings[anchor] is None else names[anchor],
        "ladder": ladder,
        "results": list(pairings.values()),
        "cycles": [tuple(names[n] for n in cycle) for cycle in find_cycles(len(field), beats)],
        "failures": [Failure(names[n], f.problem, explain(f)) for n, f in sorted(examples.items())],
    }


def _write_records(
    path: Path,
    rules: Rules,
    field: list[Entrant],
    store: Store,
    blocks: list[Block],
    schedule: Schedule,
) -> None:
    """The deals of the valid pairings, read back one block at a time."""
    with atomic_file(path) as file:
        for block in blocks:
            pair = block.agent, block.opponent
            is_valid = pair not in schedule.faults and pair[::-1] not in schedule.faults
            if is_valid and not block.whole_match:
                names = field[block.agent].name, field[block.opponent].name
                file.write("".join(record_lines(rules, *names, store.read_back(block))).encode())
