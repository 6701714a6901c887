"""A deal on the table, which can be stepped through, and the replay of a finished one."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from tablanette_env import Card, Move, TablanetteError, View
from tablanette_env.game.preview import is_sweep_void

from .catalog import AgentCatalog
from .consequences import table_after
from .hints import MoveReview, review
from .played_deal import PlayedDeal, seat_names, side_names


class LogEntry(NamedTuple):
    seat: int
    move: Move
    sweep: int  # the points for it


class GameSession(ABC):
    """Whatever is refused changes nothing."""

    name: str  # as in the page's address
    source: str | None  # the name of the match or file whose other deals can be opened
    you: int | None = None  # the person's seat, unless they only watch
    notice: str | None = None  # of trouble that does not stop play
    turn = 0  # rises with every change

    def __init__(self, played: PlayedDeal, number: int, catalog: AgentCatalog) -> None:
        self.rules = played.start.rules
        self.names = played.names
        self.catalog = catalog
        self.judge = catalog.judge(self.rules)
        self.seat_names = seat_names(self.names)
        self.side_names = side_names(self.names, self.rules.sides)
        self.played = played  # which goes beyond `log` while somebody looks back
        self.deal_number = number  # from 1
        self._show(0)

    @property
    def is_over(self) -> bool:
        return self.deal.is_over

    @property
    def can_undo(self) -> bool:
        return bool(self.log)

    @property
    @abstractmethod
    def finished_deals(self) -> int:
        """How many the source has."""

    @abstractmethod
    def advance(self) -> None:
        """Let the seat to move make its move."""

    @abstractmethod
    def next_move(self) -> Move:
        """The move that `advance` will make."""

    @abstractmethod
    def finished_deal(self, number: int) -> PlayedDeal: ...

    def undo(self) -> None:
        if not self.can_undo:
            raise TablanetteError("There is no move to take back.")
        self.seek(len(self.log) - 1)

    def seek(self, moves: int) -> None:
        """Show the deal after that many moves. The later ones are kept."""
        self._require_open_hands()
        if not 0 <= moves <= len(self.played.moves):
            raise TablanetteError(f"This deal has had {len(self.played.moves)} moves.")
        self._show(moves)
        self.turn += 1

    def view_of_mover(self) -> View:
        seat = self.deal.to_move
        if seat is None:
            raise TablanetteError("The deal is over.")
        if self.you not in (None, seat):
            raise TablanetteError(f"It is not your turn: {self.seat_names[seat]} is to move.")
        return self.deal.view(seat)

    def position(self, number: int) -> tuple[View, Move]:
        """The view before a move of this deal, counted from 1, and the move that is made there."""
        self._require_open_hands()
        if 1 <= number <= len(self.played.moves):
            return list(self.played.positions())[number - 1]
        if number != len(self.log) + 1:
            raise TablanetteError(f"This deal has not come to move {number}.")
        return self.view_of_mover(), self.next_move()

    def review(self, deal_number: int, seat: int) -> list[MoveReview]:
        played = self.finished_deal(deal_number)
        if not 0 <= seat < self.rules.players:
            raise TablanetteError(
                f"There is no seat {seat}: they are 0 to {self.rules.players - 1}."
            )
        return list(review(played.start, played.moves, seat, self.judge))

    def _require_open_hands(self) -> None:
        if self.you is not None:
            raise TablanetteError("The other hands are hidden while you play. Replay the deal.")

    def _show(self, moves: int) -> None:
        self.deal = self.played.start.copy()
        self.log: list[LogEntry] = []
        self.leftovers: tuple[Card, ...] = ()
        self.voided_sweep = False
        for move in self.played.moves[:moves]:
            self._make(move)

    def _make(self, move: Move) -> None:
        deal = self.deal
        seat = self.deal.to_move or 0
        before = deal.sweep_points
        table = deal.table
        is_void = is_sweep_void(deal)
        deal.play(move)
        gains = [now - was for now, was in zip(deal.sweep_points, before, strict=True)]
        self.log.append(LogEntry(seat, move, 0 if is_void else max(0, gains[seat % len(gains)])))
        if deal.is_over:
            self.leftovers = table_after(table, move)
            self.voided_sweep = min(gains) < 0 or (is_void and not self.leftovers)


class Replay(GameSession):
    """One finished deal of a match or of a file of records."""

    def __init__(
        self,
        name: str,
        played: PlayedDeal,
        number: int,
        catalog: AgentCatalog,
        source: str | None = None,
        finished_deals: int = 0,
    ) -> None:
        super().__init__(played, number, catalog)
        self.name = name
        self.source = source
        self._finished_deals = finished_deals

    @property
    def finished_deals(self) -> int:
        return self._finished_deals

    def advance(self) -> None:
        self._make(self.next_move())
        self.turn += 1

    def next_move(self) -> Move:
        if self.deal.is_over:
            raise TablanetteError("The record ends here.")
        return self.played.moves[len(self.log)]

    def finished_deal(self, number: int) -> PlayedDeal:
        if number != self.deal_number:
            raise TablanetteError(f"This record is of deal {self.deal_number}, not of {number}.")
        return self.played


def pick_deal(deals: Sequence[PlayedDeal], number: int) -> PlayedDeal:
    """A finished one, counted from 1."""
    if not 1 <= number <= len(deals) or deals[number - 1].scores is None:
        raise TablanetteError(f"Deal {number} has no review or replay, as it is not over.")
    return deals[number - 1]
