"""Formats cards, moves and sweeps as a player would say them."""

from collections.abc import Iterable

from tablanette_env import Card, Move, Rules

from .families import words_for

_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}


def pretty(cards: Iterable[Card]) -> str:
    return " ".join(card.rank + _SYMBOLS[card.suit] for card in cards)


def pretty_move(move: Move) -> str:
    return pretty([move.card]) + (f" takes {pretty(move.captured)}" if move.captured else " trails")


def sweep_name(rules: Rules) -> str:
    return words_for(rules).sweep


def a_sweep(rules: Rules, *points: int) -> str:
    worth = " or ".join(map(str, sorted(set(points))))
    return f"a {sweep_name(rules)}" + ("" if words_for(rules).has_one_bonus else f" of {worth}")


def one_of(names: list[str]) -> str:
    """As in "an 8, 9 or Q"."""
    listed = f"{', '.join(names[:-1])} or {names[-1]}" if len(names) > 1 else names[0]
    return f"{'an' if names[0] in ('A', '8') else 'a'} {listed}"


def percent(chance: float) -> str:
    """Only a certainty is 0% or 100%."""
    if 0 < chance < 0.005 or 0.995 <= chance < 1:
        return "under 1%" if chance < 0.5 else "over 99%"
    return f"{chance:.0%}"
