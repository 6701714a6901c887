"""Paired differences between two results on the same decks, whose luck then largely cancels."""

from __future__ import annotations

import collections
import dataclasses
import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

import tablanette_env
from tablanette_env import Rules, TablanetteError
from tablanette_env.errors import shown, unknown, whole_number
from tablanette_env.jit.arrays import Array
from tablanette_env.system.printing import printable

from ..arena.descriptions import is_one_agent
from ..arena.outcomes import Pair, deck_margins, tallies_of
from ..arena.results import Evaluation, labels_of
from ..arena.standings import Tournament
from ..io.results import StoredResult, load_any
from ..io.tables import as_frame
from ..io.text import STAR_NOTE, aligned, counted, interval_notes, plus_minus, starred
from ..stats.intervals import Interval, mean_interval

Played: TypeAlias = Evaluation | Tournament
Names: TypeAlias = str | Sequence[str] | None

ALL = "all"  # in place of an opponent: the mean over them


@dataclasses.dataclass(frozen=True)
class Difference:
    """The margin of `agent` over `opponent` in the first result, less that of the other two.

    A name that may mean another agent in the second result ends there in "(second)".
    """

    agent: str
    opponent: str
    other_agent: str
    other_opponent: str
    first: float
    first_ci: Interval | None
    second: float
    second_ci: Interval | None
    difference: float
    difference_ci: Interval | None


@dataclasses.dataclass(frozen=True, repr=False)
class Differences(StoredResult):
    """What `difference` found. Printing it gives the table."""

    package_version: str
    rules: Rules
    other_rules: Rules
    seed: int
    decks: str
    deals: int
    results: list[Difference]  # by pairing
    means: list[Difference]  # for each agent that has several: over "all" its opponents
    labels: dict[str, str]  # short names
    _kind = "differences"

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each pairing, and for each agent's mean."""
        return as_frame([*self.results, *self.means])

    def title_of(self, row: Difference) -> str:
        agents, opponents = (
            " minus ".join(dict.fromkeys(self.labels.get(name, name) for name in names))
            for names in ((row.agent, row.other_agent), (row.opponent, row.other_opponent))
        )
        return f"{agents}, against {opponents}"

    def __repr__(self) -> str:
        tables = " minus ".join(dict.fromkeys(map(str, (self.rules, self.other_rules))))
        decks = counted(self.deals, f"{self.decks} deck")
        rows = [
            {
                "margin of": self.title_of(row),
                "first": plus_minus(row.first, row.first_ci),
                "second": plus_minus(row.second, row.second_ci),
                "difference ": starred(row.difference, row.difference_ci),
            }
            for row in [*self.results, *self.means]
        ]
        heading = f"{tables}; paired on {decks} of seed {self.seed}"
        listed = [*self.results, *self.means]
        notes = interval_notes(
            ci for r in listed for ci in (r.first_ci, r.second_ci, r.difference_ci)
        )
        return printable("\n".join([heading, "", *aligned(rows), "", STAR_NOTE, *notes]))


def difference(
    first: Played | str | os.PathLike[str],
    second: Played | str | os.PathLike[str] | None = None,
    *,
    agent: Names = None,
    opponent: Names = None,
    deals: int | None = None,
) -> Differences:
    """The margins in `first` less those in `second`, deck by deck, with 95% intervals.

    Each is an evaluation or a tournament, or its file or folder. Pairings of the same names are
    matched; or those of the same opponent, if each result has one agent; or else the only two.
    `agent` and `opponent` choose among them: a name for both results, or a pair with one for each.
    With no `second`, both sides come from `first`. `deals` takes only that many of the decks.
    """
    one = _read(first)
    other = one if second is None else _read(second)
    results = one, other
    deals = _common_decks(*results, deals)
    wanted = zip(results, _two("agent", agent), _two("opponent", opponent), strict=True)
    matched = _match(*(_chosen(*each) for each in wanted))
    if second is None and all(a == b for a, b in matched):
        raise TablanetteError(
            "One result differs from itself by 0. Give a second, or name two of its agents."
        )

    labels, renamed = _tell_apart(one, other)
    rows = []
    sums = collections.defaultdict[Pair, Any](int)
    for pairs in matched:
        tallies = (tallies_of(r.outcomes, r.rules, p) for r, p in zip(results, pairs, strict=True))
        margins = np.array([deck_margins(each[:deals]) for each in tallies])
        other_agent, other_opponent = (renamed.get(name, name) for name in pairs[1])
        rows.append(paired(pairs[0], (other_agent, other_opponent), *margins))
        sums[pairs[0][0], other_agent] += margins
    counts = collections.Counter((row.agent, row.other_agent) for row in rows)
    means = [paired((a, ALL), (b, ALL), *sums[a, b] / n) for (a, b), n in counts.items() if n > 1]
    if one.rules.sides == 2:  # the other direction is the same with its sign changed
        place = {pairs: number for number, pairs in enumerate(matched)}
        rows = [rows[n] for (a, b), n in place.items() if place.get((a[::-1], b[::-1]), n) >= n]
    setup = one.rules, other.rules, one.seed, one.decks, deals
    return Differences(tablanette_env.__version__, *setup, rows, means, labels)


def paired(one: Pair, other: Pair, first: Array, second: Array) -> Difference:
    """From their (decks,) margins."""
    figures: Any = [(float(v.mean()), mean_interval(v)) for v in (first, second, first - second)]
    return Difference(*one, *other, *figures[0], *figures[1], *figures[2])


def _tell_apart(one: Played, other: Played) -> tuple[dict[str, str], dict[str, str]]:
    """The labels of both results' agents, and new names for the second's that may be namesakes."""
    labels = labels_of(one.agents | other.agents)
    renamed = {}
    for name in one.agents:
        is_shared = one is not other and name in other.agents
        if is_shared and not is_one_agent(name, one.agents, other.agents):
            renamed[name] = f"{name} (second)"
            labels[renamed[name]] = f"{labels[name]} (second)"
            labels[name] += " (first)"
    return labels, renamed


def _read(result: object) -> Played:
    if isinstance(result, str | os.PathLike):
        return load_any(result, (Evaluation, Tournament, *Evaluation.__subclasses__()))
    if not isinstance(result, Evaluation | Tournament):
        raise TablanetteError(
            "Give what evaluate or tournament returned, or its file, not a "
            f"{type(result).__name__}. To choose a pairing in it, name its agent and opponent."
        )
    return result


def _common_decks(one: Played, other: Played, deals: int | None) -> int:
    if (one.seed, one.decks) != (other.seed, other.decks):
        raise TablanetteError(
            f"These results cannot be paired: one has the {one.decks} decks of seed {one.seed}, "
            f"and the other the {other.decks} decks of seed {other.seed}. Play both on the same."
        )
    if len({(r.game, r.players, r.pack) for r in (one.rules, other.rules)}) > 1:
        raise TablanetteError(
            f"These results cannot be paired: the cards are dealt otherwise in {one.rules} than in "
            f"{other.rules}. Only house rules may differ."
        )
    fewer, more = sorted(max(p.deals for p in each.results) for each in (one, other))
    if deals is None and fewer != more:
        raise TablanetteError(
            f"One result has {counted(fewer, 'deck')}, and the other {more:,}. To pair those that "
            f"both have, set deals to {fewer}."
        )
    return fewer if deals is None else whole_number("deals", deals, 1, fewer)


def _two(role: str, names: Any) -> list[Any]:
    listed = list(names) if isinstance(names, list | tuple) else [names]
    if len(listed) not in (1, 2):
        raise TablanetteError(f"{role} is one name, or one for each result, not {shown(names)}.")
    return [os.fspath(n) if isinstance(n, os.PathLike) else n for n in (listed[0], listed[-1])]


def _chosen(result: Played, agent: str | None, opponent: str | None) -> list[Pair]:
    """The pairings that were played to their end, and that have these names or short names."""
    pairs = list({(p.agent, p.opponent): None for p in result.results if p.deals})
    labels = labels_of(result.agents)
    for place, (role, name) in enumerate((("agent", agent), ("opponent", opponent))):
        if name is not None:
            known = {labels[pair[place]]: pair[place] for pair in pairs}
            known |= {whole: whole for whole in known.values()}
            if not isinstance(name, str) or name not in known:
                raise TablanetteError(unknown(role, name, known))
            pairs = [pair for pair in pairs if pair[place] == known[name]]
    return pairs


def _match(first: list[Pair], second: list[Pair]) -> list[tuple[Pair, Pair]]:
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    in_second = set(second)
    matched = [(pair, pair) for pair in first if pair in in_second]
    for same in (1, 0):  # the same opponent of two agents, or the same agent against two opponents
        is_single = all(len({pair[1 - same] for pair in each}) == 1 for each in (first, second))
        if is_single and not matched:
            matched = [(a, b) for a in first for b in second if a[same] == b[same]]
    if not matched:
        listed = ["; ".join(map(" against ".join, each)) or "none" for each in (first, second)]
        raise TablanetteError(
            f"No pairings match: the first has {shown(listed[0])}, and the second "
            f"{shown(listed[1])}. Name the agent and the opponent in each."
        )
    return matched
