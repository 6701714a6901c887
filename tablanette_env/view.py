"""A view: all that one seat may know, and no more."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .cards import Card, CardNames, card_numbers, from_set, read_cards, spelled, to_set
from .engine import kernels
from .engine.dealing import unseen_cards
from .engine.state import Array
from .engine.workspace import workspace
from .errors import CardError, IllegalMoveError, TablanetteError, shown, whole_number
from .moves import Move
from .public_state import PublicState
from .rules import Rules
from .seeds import Generator, read_rng

if TYPE_CHECKING:
    from .deal import Deal


class View(PublicState):
    """An immutable snapshot, from `Deal.view` or `Games.view`.

    It does not hold the hidden cards, even privately: views of two deals that differ only in
    those are equal to the byte.
    """

    _viewer: int

    def __init__(self) -> None:
        raise TablanetteError("A view comes from a deal: use deal.view(seat).")

    @property
    def seat(self) -> int:
        return self._viewer

    @property
    def side(self) -> int:
        return self.seat % self.rules.sides

    @property
    def hand(self) -> tuple[Card, ...]:
        return from_set(self._field("hands")[self.seat])

    @property
    def unseen(self) -> tuple[Card, ...]:
        """The cards in other hands and the stock, apart from buried jacks."""
        return from_set(unseen_cards(self._games.view(np.recarray)[0], self.seat))

    def legal_moves(self) -> Sequence[Move]:
        """As `Deal.legal_moves`, or none if it is not this seat's turn."""
        return self._legal_moves() if self.to_move == self.seat else []

    def random_move(self, rng: Generator | int | None = None) -> Move:
        """As `Deal.random_move`. It must be this seat's turn."""
        return read_turn(self)._random_move(rng)

    def sample_deal(self, rng: Generator | int | None = None) -> "Deal":
        """A deal drawn uniformly from those that give this view. `rng` may also be a seed."""
        cards = list(self.unseen)
        read_rng(rng).shuffle(cards)
        return self._deal_with(tuple(cards))

    def guess_deal(self, unseen: CardNames) -> "Deal":
        """The deal in which the unseen cards lie in this order.

        They fill the other hands, by seat number, and then the stock from its top. Buried jacks
        are left out: their place is known.
        """
        cards = read_cards(unseen, "the guess")
        if wrong := from_set(to_set(cards) ^ to_set(self.unseen)):
            raise CardError(
                f"A guess must hold exactly the cards of view.unseen. They differ in "
                f"{shown(spelled(wrong))}."
            )
        return self._deal_with(cards)

    def _deal_with(self, unseen: tuple[Card, ...]) -> "Deal":
        from .deal import Deal

        games = self._games.copy()
        kernels.lay_out_guess(games, self.seat, card_numbers(unseen))
        return Deal._around(self.rules, games)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[int, bytes]:
        return self.seat, self._games.tobytes()

    def __repr__(self) -> str:
        return (
            f"<View of seat {self.seat} in {self.rules}: hand {spelled(self.hand)}, "
            f"table {spelled(self.table)}, {self._progress()}>"
        )


def take_view(rules: Rules, games: Array, index: int, seat: object) -> View:
    view = View._around(rules, games[index : index + 1].copy())
    view._viewer = whole_number("seat", seat, 0, rules.players - 1)
    kernels.conceal(view._games, view.seat, workspace())
    return view


def read_turn(view: object) -> View:
    """A view whose seat is to move."""
    if not isinstance(view, View):
        raise TablanetteError(f"Expected a view, as from deal.view(seat), not {shown(view)}.")
    if view.to_move != view.seat:
        turn = "nobody" if view.to_move is None else f"seat {view.to_move}"
        raise IllegalMoveError(f"This is the view of seat {view.seat}, but {turn} is to move.")
    return view
