"""What everybody at the table knows of a deal: the part that `Deal` and `View` have in common."""

import copy
from typing import Any, Self

from ..engine.matches import CARD_POINTS, SWEEP_POINTS, SWEEPS, score
from ..engine.seats import NOBODY
from ..errors import IllegalMoveError
from ..jit.arrays import Array
from ..jit.seeds import Generator, read_rng
from .cards import Card, from_set
from .legal_moves import random_move
from .moves import Move, move_from_engine
from .record import in_table_order, why_no_turn
from .rules import Rules, copy_of


class PublicState:
    """Read-only facts. Sequences of cards are sorted by rank and suit, but for Xeri's pile."""

    _rules: Rules
    _games: Array  # (1,) record

    @classmethod
    def from_state(cls, rules: Rules, games: Array) -> Self:
        state = cls.__new__(cls)
        state._rules = rules
        state._games = games
        return state

    @property
    def state(self) -> Array:
        """For compiled code: the engine's (1,) record, whose layout may change in any release."""
        return self._games

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def to_move(self) -> int | None:
        """The seat to move, or None when the deal is over."""
        seat: int = self._games["to_move"].item()
        return None if seat == NOBODY else seat

    @property
    def is_over(self) -> bool:
        return self.to_move is None and self.stock_size == 0

    @property
    def dealer(self) -> int:
        """The seat that deals, and plays last in each round."""
        return self._number("dealer")

    @property
    def last_capturer(self) -> int | None:
        """The seat that captured last."""
        seat = self._number("last_capturer")
        return None if seat == NOBODY else seat

    @property
    def table(self) -> tuple[Card, ...]:
        """The face-up cards that can be captured. In Xeri, the last is the top of the pile."""
        return in_table_order(self._games[0], self._number("table"))

    @property
    def opening_table(self) -> tuple[Card, ...]:
        """The cards with which the table began."""
        return in_table_order(self._games[0], self._number("opening"))

    @property
    def buried_jacks(self) -> tuple[Card, ...]:
        """Tablanette's jacks from the opening cards, which go to the dealer in the last batch."""
        return from_set(self._number("buried") & ~self._number("shown"))

    @property
    def bottom(self) -> Card | None:
        """Under `show_bottom`, the stock's last card. The dealer gets it in the last batch."""
        cards = from_set(self._number("buried"))
        return cards[-1] if cards and self.rules.show_bottom else None

    @property
    def moves(self) -> tuple[Move, ...]:
        """Every move so far. Seats move in rotation, from the seat after the dealer."""
        played = self._row("played")[: self._number("moves_made")]
        return tuple(map(move_from_engine, played, self._row("captured")))

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        """How many cards each seat holds."""
        return tuple(map(int.bit_count, self._row("hands")[: self._rules.players]))

    @property
    def stock_size(self) -> int:
        """How many cards are still to be dealt."""
        return self._number("stock_size")

    @property
    def piles(self) -> tuple[tuple[Card, ...], ...]:
        """Each side's captured cards."""
        return tuple(map(from_set, self._by_side(self._row("piles"))))

    @property
    def card_points(self) -> tuple[int, ...]:
        """Each side's points for the cards in its pile."""
        return self._by_side(self._row("tally")[CARD_POINTS])

    @property
    def sweeps(self) -> tuple[int, ...]:
        """How many sweeps each side has scored."""
        return self._by_side(self._row("tally")[SWEEPS])

    @property
    def sweep_points(self) -> tuple[int, ...]:
        """Each side's points for its sweeps."""
        return self._by_side(self._row("tally")[SWEEP_POINTS])

    @property
    def scores(self) -> tuple[int, ...]:
        """Each side's points in this deal. Before its end, a sweep that may yet be void counts."""
        tally = self._games["tally"][0]
        return tuple(int(score(tally, side)) for side in range(self._rules.sides))

    @property
    def totals(self) -> tuple[int, ...]:
        """Each side's points in the match's finished deals."""
        return self._by_side(self._row("totals"))

    def __copy__(self) -> Self:
        twin = self.from_state(self._rules, self._games)
        twin.__dict__.update(self.__dict__, _games=copy_of(self._games))
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return copy.copy(self)

    def _random_move(self, rng: Generator | int | None) -> Move:
        if self.to_move is None:
            raise IllegalMoveError(f"There is no legal move: {why_no_turn(self._games[0])}.")
        return random_move(self.rules, self._games, int(read_rng(rng).random() * 2**53))

    def _progress(self) -> str:
        turn = "over" if self.is_over else f"seat {self.to_move} to move"
        return f"{turn}, stock {self.stock_size}, scores {self.scores}"

    def _number(self, name: str) -> int:
        return self._games[name].item()

    def _row(self, name: str) -> Any:
        return self._games[name].tolist()[0]

    def _by_side(self, values: list[int]) -> tuple[int, ...]:
        return tuple(values[: self._rules.sides])
