"""The chances of the next card's kind. An opening that would need a redeal is never dealt."""

import functools
from collections import Counter

from ...engine.family import needs_redeal
from ...game.cards import CARD, NUMBER, Card
from ...game.descriptions import describe
from ...game.rules import Rules, record_of


def chances(rules: Rules, undealt: bytes, opening: bytes | None) -> list[tuple[int, float]]:
    """`opening` has the cards so far of an opening table that is being dealt."""
    game = describe(rules)
    weights = Counter[int]()
    ranks = tuple(CARD[number].rank for number in opening or b"")
    may_need_redeal = opening is not None and game.redeal
    for card in map(CARD.__getitem__, undealt):
        weights[game.kind_of[card]] += (
            _openings(rules, (*ranks, card.rank)) if may_need_redeal else 1
        )
    total = weights.total()
    return [(kind, weights[kind] / total) for kind in sorted(weights) if weights[kind]]


@functools.cache
def _openings(rules: Rules, ranks: tuple[str, ...]) -> int:
    """In how many ways cards of these ranks can be followed by others to make an opening table."""
    game = describe(rules)
    if len(ranks) == game.opening_size:
        return int(not needs_redeal(record_of(rules), [NUMBER[Card(r + "S")] for r in ranks]))  # type: ignore[arg-type]
    return sum((4 - ranks.count(rank)) * _openings(rules, (*ranks, rank)) for rank in game.values)
