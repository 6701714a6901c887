"""Ranks and suits, and sets of cards as the bits of a word. Each family numbers its own cards."""

from typing import TypeAlias

from ..jit.compiler import compiled

Cards: TypeAlias = int
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = ("C", "D", "H", "S")


@compiled
def only(card: int) -> Cards:
    """The set of this card alone."""
    return 1 << card
