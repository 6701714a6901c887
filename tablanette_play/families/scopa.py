"""Scopa and Scopone in a player's words."""

from collections.abc import Sequence

from agents.io.text import counted
from tablanette_env import Card, Rules
from tablanette_env.game.descriptions import describe

from ..vocabulary import RANKS
from .words import Words, a_side

_PICTURES = {"8": "J", "9": "Q", "10": "K"}  # by their values. A C is a cavallo, the 9.


def _opening(rules: Rules) -> str:
    table = (
        "Four cards go on the table." if describe(rules).opening_size else "The table begins empty."
    )
    return f"The pack has 40 cards, with no 8, 9 or 10. {table}"


def _points(rules: Rules) -> str:
    return (
        f"A {a_side(rules)} scores 1 for each of: the most cards, the most coins (diamonds), the "
        "7♦ and the best primiera. A tie scores for nobody. A primiera is the sum of the best card "
        "in each of the four suits, where a 7 counts 21, a 6 18, an ace 16, a 5 15, a 4 14, a 3 "
        f"13, a 2 12 and a picture 10. A {a_side(rules)} that lacks a suit has no primiera."
    )


def _prizes(cards: Sequence[Card]) -> list[str]:
    coins = sum(c.suit == "D" for c in cards)
    sevens = sum(c.rank == "7" for c in cards)
    for_primiera = f"{counted(sevens, 'seven')} for the primiera"
    return [counted(coins, "coin")] * (coins > 0) + [for_primiera] * (sevens > 0)


SCOPA = Words(
    sweep="scopa",
    has_one_bonus=True,
    opening=_opening,
    turn=lambda _: (
        "Play one card. An ace is 1, a jack 8, a queen 9 and a king 10. If the table has a card of "
        "its value, it takes one such card. Otherwise it takes one group that adds up to its "
        "value. A card that can capture must, and any other trails: it stays on the table."
    ),
    points=_points,
    sweeps="Clearing the table with one capture is a scopa, worth 1 point.",
    examples='"K takes 7D 3", or just "5" if it has no choice. A suit is needed where two '
    "cards have the rank.",
    prizes=_prizes,
    counts={
        "Coins": lambda coins: counted(coins, "coin"),
        "Primiera": lambda total: f"sum {total}" if total else "lacks a suit",
    },
    ranks={name: _PICTURES[rank] for name, rank in RANKS.items() if rank in _PICTURES} | {"C": "Q"},
    unclear_ranks=dict.fromkeys(("D", "DONNA"), "Type its value: 8 or 9."),
)
