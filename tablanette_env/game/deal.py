"""One deal, played a move at a time, and a view of it: all that one seat may know, and no more."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np

from ..engine import kernels
from ..engine.one_game import list_unseen, write_view
from ..errors import CardError, IllegalMoveError, TablanetteError, shown, whole_number
from ..jit.arrays import Array
from ..jit.seeds import Generator, derive_seed, read_rng, read_seed
from .cards import Card, CardNames, card_numbers, from_set, read_cards, spelled, to_set
from .descriptions import kernels_of, workspace_of
from .legal_moves import legal_moves
from .moves import Move
from .position import build_position
from .preview import Preview, preview
from .public_state import PublicState
from .record import FIRST, NO_DECKS, play_move
from .rules import Rules, blank_game, copy_of, read_deck, read_rules


class Deal(PublicState):
    """A deal with all its cards, shuffled from `seed` or dealt from the front of `deck`.

    Seat 0 leads and the last seat deals. With neither argument the shuffle is a fresh one.
    """

    def __init__(
        self, rules: Rules, seed: int | None = None, *, deck: CardNames | None = None
    ) -> None:
        if seed is not None and deck is not None:
            raise TablanetteError("Give a deal a seed or a deck, not both.")
        self._rules = read_rules(rules)
        self._games = first_deal(rules, seed, deck)

    @classmethod
    def from_position(
        cls,
        rules: Rules,
        hands: Sequence[CardNames],
        table: CardNames = (),
        *,
        stock: CardNames = (),
        piles: Sequence[CardNames] | None = None,
        dealer: int | None = None,
        last_capturer: int | None = None,
        bottom: str | None = None,
        undealt: CardNames | None = None,
    ) -> Deal:
        """A deal with no history. Cards named nowhere are out of play, and score for nobody.

        The dealer is the last seat unless given, and the seat to move follows from the hands.
        Under `show_bottom`, `bottom` is the stock's last card, or at the end one of the dealer's.
        In a short game, `undealt` are the cards that are never dealt: by default, all the others.
        """
        games = build_position(
            read_rules(rules), hands, table, stock, piles, dealer, last_capturer, bottom, undealt
        )
        return cls.from_state(rules, games)

    def hand(self, seat: int) -> tuple[Card, ...]:
        """The cards that a seat holds."""
        seat = whole_number("seat", seat, 0, self.rules.players - 1)
        return from_set(self._games["hands"].item(seat))

    def view(self, seat: int) -> View:
        """All that `seat` may know now."""
        return take_view(self._rules, self._games, 0, seat)

    def legal_moves(self) -> Sequence[Move]:
        """One move for each distinct effect, with the lowest suits.

        It is a list, up to 10,000 captures. Past that it is lazy, with the trails first, and what
        needs all of it, such as `len`, raises `TooManyMovesError`.
        """
        return legal_moves(self._rules, self._games, self._games["to_move"].item())

    def random_move(self, rng: Generator | int | None = None) -> Move:
        """A legal move, on a table of any size. `rng` may also be a seed.

        It is uniform over `legal_moves()` where that is a list.
        """
        return self._random_move(rng)

    def play(self, move: Move) -> None:
        """Make any legal move for the seat to move, with exactly the cards named."""
        play_move(self._games, 0, move)

    def copy(self) -> Deal:
        return copy.copy(self)

    def __repr__(self) -> str:
        hands = " | ".join(spelled(self.hand(seat)) for seat in range(self.rules.players))
        return (
            f"<Deal of {self.rules}: hands {hands}, table {spelled(self.table)}, "
            f"{self._progress()}>"
        )


def first_deal(rules: Rules, seed: int | None, deck: CardNames | None) -> Array:
    """A (1,) record at the start of a match."""
    games = copy_of(blank_game(rules))
    games["deck_key"] = derive_seed(read_seed(seed), "decks")
    decks = NO_DECKS if deck is None else read_deck(rules, deck)[None]
    kernels.open_deals(games, FIRST, decks, True, True, workspace_of(games))
    return games


class View(PublicState):
    """What one seat knows of a deal: its information set. From `Deal.view` or `Games.view`.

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
        """The player or partnership that this seat scores for."""
        return self.seat % self.rules.sides

    @property
    def hand(self) -> tuple[Card, ...]:
        """This seat's own cards."""
        return from_set(self._games["hands"].item(self._viewer))

    @property
    def unseen(self) -> tuple[Card, ...]:
        """The cards in other hands, in the stock or never dealt, less buried jacks and `bottom`."""
        return from_set(kernels_of(self._games).direct[list_unseen](self._games, self._viewer))

    def legal_moves(self) -> Sequence[Move]:
        """As `Deal.legal_moves`, or none if it is not this seat's turn."""
        return legal_moves(self._rules, self._games, self._viewer)

    def random_move(self, rng: Generator | int | None = None) -> Move:
        """As `Deal.random_move`. It must be this seat's turn."""
        return read_turn(self)._random_move(rng)

    def preview(self, move: Move) -> Preview:
        """What a legal move of this seat wins, the table after it, and the chances of a reply."""
        found = preview(self, self._viewer, move)
        if found is None:
            play_move(copy_of(read_turn(self)._games), 0, move)  # which raises, and says why
        return found  # type: ignore[return-value]

    def sample_deal(self, rng: Generator | int | None = None) -> Deal:
        """A deal drawn uniformly from those that give this view. `rng` may also be a seed."""
        cards = list(self.unseen)
        read_rng(rng).shuffle(cards)
        return self._deal_with(tuple(cards))

    def guess_deal(self, unseen: CardNames) -> Deal:
        """The deal in which the unseen cards lie in this order.

        They fill the other hands, by seat number, and then the stock from its top. The rest are
        never dealt. Buried jacks and `bottom` are left out: their place is known.
        """
        cards = read_cards(unseen, "the guess")
        if wrong := from_set(to_set(cards) ^ to_set(self.unseen)):
            raise CardError(
                f"A guess must hold exactly the cards of view.unseen. They differ in "
                f"{shown(spelled(wrong))}."
            )
        return self._deal_with(cards)

    def _deal_with(self, unseen: tuple[Card, ...]) -> Deal:
        games = copy_of(self._games)
        kernels.lay_out_guess(games, self.seat, card_numbers(unseen))
        return Deal.from_state(self.rules, games)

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
    view = View.__new__(View)
    view._rules = rules
    view._games = np.empty(1, games.dtype)
    view._viewer = whole_number("seat", seat, 0, rules.players - 1)
    own = kernels_of(games)
    own.direct[write_view](games, index, view._viewer, view._games, own.workspace())
    return view


def read_turn(view: object) -> View:
    """A view whose seat is to move."""
    if not isinstance(view, View):
        raise TablanetteError(f"Expected a view, as from deal.view(seat), not {shown(view)}.")
    if view.to_move != view.seat:
        turn = "nobody" if view.to_move is None else f"seat {view.to_move}"
        raise IllegalMoveError(f"This is the view of seat {view.seat}, but {turn} is to move.")
    return view
