"""Game sessions: a match as it is played, or a record as it is stepped through."""

import dataclasses
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agents import Record
from agents.arena.records import line_of
from agents.players.champion.model import ChampionModel
from tablanette_env import Card, Deal, IllegalMoveError, Match, Move, Rules, TablanetteError, View
from tablanette_env.rules import can_join
from tablanette_env.seeds import derive_seed, read_seed

from .catalog import AgentCatalog
from .consequences import is_too_late_to_sweep, table_after
from .formatting import pretty, pretty_move
from .hints import MoveReview, review

YOU, YOUR_NAME = 0, "You"
_MOST_CAPTURES = 20_000  # of one card; past this, no table card is ruled out


class LogEntry(NamedTuple):
    seat: int
    move: Move
    sweep: int  # the points for it


class GameSession(ABC):
    """A deal in play. Whatever is refused changes nothing."""

    you: int | None = None  # the person's seat, unless they only watch
    notice: str | None = None  # of trouble that does not stop play

    def __init__(self, first: Deal, names: Sequence[str], model: ChampionModel | None) -> None:
        self.rules, self.names, self.model = first.rules, tuple(names), model
        self.seat_names = [  # agents of one name are numbered
            f"{name} {names[: seat + 1].count(name)}" if names.count(name) > 1 else name
            for seat, name in enumerate(names)
        ]
        sides = self.rules.sides
        self.side_names = [" & ".join(self.seat_names[side::sides]) for side in range(sides)]
        self.finished: list[tuple[Deal, tuple[Move, ...]]] = []  # each deal's start and moves
        self._begin(first)

    def _begin(self, start: Deal) -> None:
        self._start, self.deal = start.copy(), start.copy()
        self.log: list[LogEntry] = []
        self.leftovers: tuple[Card, ...] = ()
        self.voided_sweep = False

    @property
    def deal_number(self) -> int:
        """From 1."""
        return len(self.finished) + (not self.deal.is_over)

    @property
    def is_over(self) -> bool:
        return self.deal.is_over

    @property
    def can_undo(self) -> bool:
        return bool(self.log)

    @abstractmethod
    def advance(self) -> None:
        """Let the seat to move make its move."""

    def undo(self) -> None:
        if not self.can_undo:
            raise TablanetteError("There is no move to take back.")
        own = [n for n, played in enumerate(self.log) if self.you in (None, played.seat)]
        kept = self.log[: own[-1]]
        if self.deal.is_over:
            self.finished.pop()
        self._begin(self._start)
        for played in kept:
            self._make(played.move)

    def view_of_mover(self) -> View:
        seat = self.deal.to_move
        if seat is None:
            raise TablanetteError("The deal is over.")
        if self.you not in (None, seat):
            raise TablanetteError(f"It is not your turn: {self.names[seat]} is to move.")
        return self.deal.view(seat)

    def review(self, deal_number: int, seat: int) -> list[MoveReview]:
        if not 1 <= deal_number <= len(self.finished):
            raise TablanetteError(f"Deal {deal_number} has no review, as it is not over.")
        if not 0 <= seat < self.rules.players:
            raise TablanetteError(
                f"There is no seat {seat}: they are 0 to {self.rules.players - 1}."
            )
        return list(review(*self.finished[deal_number - 1], seat, self.model))

    def _make(self, move: Move) -> None:
        deal, seat = self.deal, self.deal.to_move or 0
        before, table, is_void = deal.sweep_points, deal.table, is_too_late_to_sweep(deal)
        deal.play(move)
        gains = [now - was for now, was in zip(deal.sweep_points, before, strict=True)]
        self.log.append(LogEntry(seat, move, 0 if is_void else max(0, gains[seat % len(gains)])))
        if deal.is_over:
            self.leftovers = table_after(table, move)
            self.voided_sweep = min(gains) < 0 or (is_void and not self.leftovers)
            self.finished.append((self._start, deal.moves))


class Replay(GameSession):
    def __init__(self, record: Record, catalog: AgentCatalog) -> None:
        super().__init__(record.replay(0), record.seats, catalog.model(record.rules))
        self._moves = record.moves

    def advance(self) -> None:
        if self.deal.is_over:
            raise TablanetteError("The record ends here.")
        self._make(self._moves[len(self.log)])


class LiveMatch(GameSession):
    """A whole match. With one name fewer than there are seats, the person has the first."""

    def __init__(
        self,
        rules: Rules,
        names: Sequence[str],
        catalog: AgentCatalog,
        seed: int | None,
        records: Path | None,
    ) -> None:
        self.check_names(rules, names, catalog)
        self.you = YOU if len(names) < rules.players else None
        seats = range(rules.players - len(names), rules.players)
        self._agents = {
            seat: catalog.instance(name, rules) for seat, name in zip(seats, names, strict=True)
        }
        self.seed = read_seed(seed)
        self.match = Match(rules, self.seed)  # it is told of a deal's moves when that is over
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(3)}"
        self.records = records and records / f"{name}.jsonl"
        self._reset_agents(0)
        everyone = names if self.you is None else [YOUR_NAME, *names]
        super().__init__(self.match.deal, everyone, catalog.model(rules))

    @staticmethod
    def check_names(rules: Rules, names: Sequence[str], catalog: AgentCatalog) -> None:
        if len(names) not in (rules.players - 1, rules.players):
            raise TablanetteError(
                f"Name {rules.players - 1} agents to play with, or {rules.players} to watch."
            )
        for name in names:
            catalog.check(name, rules)

    @property
    def is_over(self) -> bool:
        return self.match.is_over

    @property
    def can_undo(self) -> bool:
        """A finished deal has been scored and saved, and its cards are on show."""
        return not self.deal.is_over and any(self.you in (None, each.seat) for each in self.log)

    def play(self, move: Move) -> None:
        if self.you is None:
            raise TablanetteError("You are only watching this match.")
        self.view_of_mover()
        try:
            self._make(move)
        except IllegalMoveError as error:
            raise IllegalMoveError(explain_illegal_move(move, error)) from None

    def advance(self) -> None:
        seat = self.deal.to_move
        if seat is None or seat == self.you:
            raise TablanetteError("The deal is over." if seat is None else "It is your turn.")
        try:
            self._make(self._agents[seat].choose(self.deal.view(seat)))
        except (Exception, SystemExit) as error:
            error.add_note(f"It was choosing in {self.deal.view(seat)!r}.")
            raise AgentFailedError(self.names[seat]) from error

    def next_deal(self) -> None:
        if self.is_over or not self.deal.is_over:
            raise TablanetteError(
                "The match is over." if self.is_over else "This deal is not over."
            )
        self._reset_agents(len(self.finished))
        self._begin(self.match.deal)

    def _reset_agents(self, deal: int) -> None:
        for seat, agent in self._agents.items():
            if hasattr(agent, "reset"):
                try:
                    agent.reset(derive_seed(self.seed, f"agent {seat} in deal {deal}"))
                except (Exception, SystemExit) as error:
                    raise AgentFailedError(f"The agent at seat {seat}") from error

    def _make(self, move: Move) -> None:
        super()._make(move)
        if self.deal.is_over:
            for each in self.deal.moves:
                self.match.play(each)
            self._save()

    def _save(self) -> None:
        if self.records is None:
            return
        try:
            self.records.parent.mkdir(parents=True, exist_ok=True)
            with self.records.open("a", encoding="utf-8", newline="") as file:
                file.write(line_of(self.deal, self.names))
        except OSError as error:
            self.notice = f"The deal's record was not saved: {error}. Start with --records DIR."


class AgentFailedError(TablanetteError):
    """What went wrong may name the agent's cards, so it is only the cause."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} failed to make a legal move. The terminal has the details.")


def explain_illegal_move(move: Move, error: IllegalMoveError) -> str:
    return f"{pretty_move(move)}: {str(error).partition(' is illegal: ')[2]}"


@dataclasses.dataclass(frozen=True)
class Selection:
    """A capture as it is being picked: what can still join it, and what is wrong with it."""

    can_join: list[Card]
    is_legal: bool  # as it stands
    is_dead_end: bool  # and no further card can make it so
    remark: str  # why it is not legal


def judge_selection(view: View, move: Move) -> Selection:
    try:
        view.sample_deal(0).play(move)
        problem = ""
    except IllegalMoveError as error:
        problem = explain_illegal_move(move, error)
        if move.card not in view.hand or not set(move.captured) <= set(view.table):
            raise IllegalMoveError(problem) from None

    joining = can_join(view.rules, move, view.table, _MOST_CAPTURES)
    if problem and joining and move.captured:
        return Selection(joining, False, False, f"Not yet a capture for the {pretty([move.card])}.")
    return Selection(joining, not problem, bool(problem) and not joining, problem)
