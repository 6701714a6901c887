"""The results of a review: an agent's lost points by situation, and its worst moves."""

import bisect
import dataclasses
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from tablanette_env import Rules, TablanetteError, View
from tablanette_env.system.printing import printable

from ..arena.records import Record, read_record
from ..io.files import user_path, write_atomically
from ..io.results import StoredResult, optional
from ..io.tables import as_frame
from ..io.text import aligned, counted, interval_notes, plus_minus
from ..players.names import short_names
from ..stats.intervals import Interval, loss_interval, ratio_interval
from .exploited_states import Weaknesses

_TABLE_SIZES = {0: "empty", 2: "1 or 2", 4: "3 or 4", 7: "5 to 7", 52: "8 or more"}  # by the most


@dataclasses.dataclass(frozen=True)
class ReviewedMove:
    deck: int
    deal: int
    number: int  # in its deal, from 1
    seat: int
    batch: int  # from 1
    table_size: int
    kind: str  # a capture or a trail, and whether it could have captured
    gave_sweep: bool  # the next seat scored one at once
    lost: float  # a noisy estimate, which may be below 0


@dataclasses.dataclass(frozen=True)
class Situation:
    """The losses per deal of one group's situations add up to those of the group "all"."""

    group: str
    situation: str
    moves: float  # per deal
    moves_ci: Interval | None
    lost_per_move: float
    lost_per_move_ci: Interval | None
    lost_per_deal: float
    lost_per_deal_ci: Interval | None


@dataclasses.dataclass(frozen=True)
class Mistake:
    number: int  # of the move in its deal, from 1
    seat: int
    hand: str
    table: str
    played: str
    best: str
    lost: float
    lost_ci: Interval | None
    record_line: str = dataclasses.field(repr=False)

    @property
    def record(self) -> Record:
        return read_record(self.record_line.encode())

    @property
    def view(self) -> View:
        """What the agent saw."""
        return self.record.replay(self.number - 1).view(self.seat)


@dataclasses.dataclass(frozen=True, repr=False)
class Review(StoredResult):
    """What `review` found. Printing it gives the tables."""

    package_version: str
    rules: Rules
    agent: str
    opponents: list[str]
    judge: str
    decks: int
    deals: int
    situations: list[Situation]
    worst: list[Mistake]
    moves: list[ReviewedMove]
    weaknesses: Weaknesses | None = optional()  # in a game that can be solved, unless from records
    _kind = "review"

    @property
    def labels(self) -> dict[str, str]:
        """Short names."""
        return short_names([self.agent, *self.opponents])

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each of the agent's moves."""
        return as_frame(self.moves)

    def save_worst(self, path: str | os.PathLike[str]) -> None:
        """Write the deals of the worst moves as game records, which `play.py` can open."""
        if (path := user_path(path)).suffix.lower() != ".jsonl":
            raise TablanetteError(f"Records go into a file named .jsonl, not {path}.")
        write_atomically(path, "".join(each.record_line for each in self.worst).encode())

    def __repr__(self) -> str:
        label = self.labels
        against = ", ".join(map(label.__getitem__, self.opponents)) or "itself"
        lines = [
            f"{label[self.agent]} against {against} in {self.rules}",
            f"Points lost in {counted(self.deals, 'deal')} of {counted(self.decks, 'deck')}, as "
            f"{self.judge} judges them, with 95% intervals",
            "",
            *aligned([_situation_cells(each) for each in self.situations]),
        ]
        if self.worst:
            lines += ["", *aligned([_mistake_cells(*each) for each in enumerate(self.worst, 1)])]
        intervals = [each.lost_ci for each in self.worst]
        for each in self.situations:
            intervals += [each.moves_ci, each.lost_per_move_ci, each.lost_per_deal_ci]
        if notes := interval_notes(intervals, "decks or samples"):
            lines += ["", *notes]
        if self.weaknesses:
            lines += ["", *self.weaknesses.lines()]
        return printable("\n".join(lines))


def title_of_situation(each: Situation) -> str:
    return "all moves" if each.group == "all" else f"{each.group}: {each.situation}"


def _situation_cells(each: Situation) -> dict[str, str]:
    return {
        "situation": title_of_situation(each),
        "moves a deal": plus_minus(each.moves, each.moves_ci, ""),
        "lost a move": plus_minus(each.lost_per_move, each.lost_per_move_ci, ""),
        "lost a deal": plus_minus(each.lost_per_deal, each.lost_per_deal_ci, ""),
    }


def _mistake_cells(rank: int, each: Mistake) -> dict[str, str]:
    cells = {"worst": str(rank), "move": str(each.number), "hand": each.hand, "table": each.table}
    lost = plus_minus(each.lost, each.lost_ci, "")
    return cells | {"played": each.played, "better": each.best, "lost": lost}


def _table_size(move: ReviewedMove) -> tuple[int, str]:
    return list(_TABLE_SIZES.items())[bisect.bisect_left(list(_TABLE_SIZES), move.table_size)]


# For each group: a move's situation, after a number by which the situations are listed
_GROUPS: dict[str, Callable[[ReviewedMove], tuple[int, str]]] = {
    "all": lambda move: (0, "all"),
    "batch": lambda move: (move.batch, str(move.batch)),
    "table size": _table_size,
    "move": lambda move: (0, move.kind),
    "sweep given away": lambda move: (move.gave_sweep, "yes" if move.gave_sweep else "no"),
}
_FIXED_BY_THE_RULES = ("all", "batch")  # groups in which a seat's number of moves is exact


def situations_of(moves: list[ReviewedMove]) -> list[Situation]:
    """The deck is the unit of the intervals."""
    decks = np.array([m.deck for m in moves])
    lost = np.array([m.lost for m in moves])
    deals = np.bincount(list({move.deal: move.deck for move in moves}.values()))

    def loss(sums: Any, counts: Any) -> tuple[float, Interval | None]:
        return float(sums.sum() / counts.sum()), loss_interval(sums, counts)

    found = []
    for group, situation_of in _GROUPS.items():
        situations = list(map(situation_of, moves))
        for situation in sorted(set(situations)):
            is_in = np.array([each == situation for each in situations])
            counts = np.bincount(decks, is_in)
            sums = np.bincount(decks, lost * is_in)
            per_deal = float(counts.sum() / deals.sum())
            per_deal_ci = ratio_interval(counts, deals)
            if group in _FIXED_BY_THE_RULES and (counts == per_deal * deals).all():
                per_deal_ci = per_deal, per_deal
            losses = *loss(sums, counts), *loss(sums, deals)
            found.append(Situation(group, situation[1], per_deal, per_deal_ci, *losses))
    return found
