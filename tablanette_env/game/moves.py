"""A move: one card played, and the table cards that it takes."""

import functools
from dataclasses import dataclass

from ..errors import CardError
from .cards import CARD, Card, CardNames, from_set, in_order, read_cards, spelled


@dataclass(frozen=True, slots=True, init=False, repr=False)
class Move:
    """A card played, and those that it takes: `Move("KS", ["AH", "3D"])`, or `Move("KS")` to trail.

    Two moves are equal when they name the same cards, in any order.
    """

    card: Card
    captured: tuple[Card, ...]

    def __init__(self, card: str, captured: CardNames = ()) -> None:
        object.__setattr__(self, "card", Card(card))
        object.__setattr__(self, "captured", in_order(read_cards(captured, "the capture")))
        if self.card in self.captured:
            raise CardError(f"{self.card} cannot capture itself. Name only table cards after it.")

    def __repr__(self) -> str:
        captured = f", {list(self.captured)}" if self.captured else ""
        return f"Move({self.card!r}{captured})"

    def __str__(self) -> str:
        action = f"takes {spelled(self.captured)}" if self.captured else "trails"
        return f"{self.card} {action}"


@functools.lru_cache(maxsize=4096)
def move_from_engine(card: int, captured: int) -> Move:
    """Of a card's number and a set of cards, which need no checks."""
    move = object.__new__(Move)
    object.__setattr__(move, "card", CARD[card])
    object.__setattr__(move, "captured", from_set(captured))
    return move
