"""The sentences in which games differ."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tablanette_env import Card, Rules


class Words(NamedTuple):
    sweep: str  # its name
    has_one_bonus: bool  # every sweep scores the same
    opening: Callable[[Rules], str]
    turn: Callable[[Rules], str]
    points: Callable[[Rules], str]
    sweeps: str
    examples: str  # of typed moves, and where a suit is needed
    prizes: Callable[[Sequence[Card]], list[str]] = lambda _: []  # in these, beside card points
    counts: dict[str, Callable[[int], str]] = {}  # by part of the score: what was counted for it
    ranks: dict[str, str] = {"D": "Q"}  # names for ranks that not every game has: D is a dama
    unclear_ranks: dict[str, str] = {}  # names that players differ on, and what to type instead


def a_side(rules: Rules) -> str:
    return "side" if rules.players == 4 else "player"


def card_points(rules: Rules) -> str:
    """Of the 52-card games."""
    if {"10D", "2C"}.isdisjoint(rules.pack):
        return "Every ten, ace, king, queen and jack scores 1."
    special = "The 10♦ scores 2 and the 2♣ scores 1"
    if rules.two_of_clubs == 2:
        special = "The 10♦ and the 2♣ score 2 each"
    return f"{special}. Every other ten, and every ace, king, queen and jack, scores 1."


def card_points_and_most_cards(rules: Rules) -> str:
    most = f"The {a_side(rules)} with most cards scores 3, or nobody in a tie."
    return f"{card_points(rules)} {most}"
