"""One deal, played a move at a time."""

import copy
from collections.abc import Sequence

from .cards import Card, CardNames, from_set, read_deck, spelled
from .engine import kernels
from .engine.state import Array
from .engine.workspace import workspace
from .errors import TablanetteError, whole_number
from .moves import Move
from .position import build_position
from .public_state import PublicState
from .record import FIRST, NO_DECKS, play_move
from .rules import Rules, blank_game, read_rules
from .seeds import Generator, derive_seed, read_seed
from .view import View, take_view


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
    ) -> "Deal":
        """A deal with no history. Cards named nowhere are out of play, and score for nobody.

        The dealer is the last seat unless given, and the seat to move follows from the hands.
        """
        games = build_position(read_rules(rules), hands, table, stock, piles, dealer, last_capturer)
        return cls._around(rules, games)

    def hand(self, seat: int) -> tuple[Card, ...]:
        seat = whole_number("seat", seat, 0, self.rules.players - 1)
        return from_set(self._field("hands")[seat])

    def view(self, seat: int) -> View:
        """All that `seat` may know now."""
        return take_view(self.rules, self._games, 0, seat)

    def legal_moves(self) -> Sequence[Move]:
        """One move for each distinct effect, with the lowest suits.

        It is a list, up to 10,000 captures. Past that it is lazy, with the trails first, and what
        needs all of it, such as `len`, raises `TooManyMovesError`.
        """
        return self._legal_moves()

    def random_move(self, rng: Generator | int | None = None) -> Move:
        """A legal move, on a table of any size. `rng` may also be a seed.

        It is uniform over `legal_moves()` where that is a list.
        """
        return self._random_move(rng)

    def play(self, move: Move) -> None:
        """Make any legal move for the seat to move, with exactly the cards named."""
        play_move(self._games, 0, move)

    def copy(self) -> "Deal":
        return copy.copy(self)

    def __repr__(self) -> str:
        hands = " | ".join(spelled(self.hand(seat)) for seat in range(self.rules.players))
        return (
            f"<Deal of {self.rules}: hands {hands}, table {spelled(self.table)}, "
            f"{self._progress()}>"
        )


def first_deal(rules: Rules, seed: int | None, deck: CardNames | None) -> Array:
    """(1,) GAME at the start of a match."""
    games = blank_game(rules).copy()
    games["deck_key"] = derive_seed(read_seed(seed), "decks")
    decks = NO_DECKS if deck is None else read_deck(deck)[None]
    kernels.open_deals(games, FIRST, decks, True, True, workspace())
    return games
