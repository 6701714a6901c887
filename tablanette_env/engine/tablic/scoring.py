"""What cards, sweeps and the most cards are worth."""

from ...jit.compiler import compiled
from ..cards import Cards
from ..matches import CARD_POINTS, CARDS, CARDS_BONUS, award
from ..seats import Game
from .cardsets import (
    ACE,
    JACK,
    KING,
    QUEEN,
    TEN,
    TEN_OF_DIAMONDS,
    TWO_OF_CLUBS,
    VALUES,
    Counts,
    count,
    counts_of,
    every,
    first_kind,
    one,
    size,
    weighed_size,
)

POINTS_FOR_CARDS = 3
TABLANETTE_MAJORITY = 27
FIFTHS = 5  # the bots count a card as a fifth of a point, so gains are kept in whole fifths
NO_READING = -1

_ONE_POINT_KINDS = sum(every(kind) for kind in (ACE, TEN, JACK, QUEEN, KING))


@compiled
def _scoring_cards(game: Game, counts: Counts) -> Counts:
    """Each card as many times as it has points."""
    twos = int(game.two_of_clubs) * (counts & every(TWO_OF_CLUBS))
    return (counts & _ONE_POINT_KINDS) + 2 * (counts & every(TEN_OF_DIAMONDS)) + twos


@compiled
def card_points(game: Game, counts: Counts) -> int:
    return size(_scoring_cards(game, counts))


@compiled
def worth(game: Game, counts: Counts) -> int:
    """The gain of adding these cards to a pile, in fifths of a point."""
    return weighed_size(counts, _scoring_cards(game, counts), FIFTHS)


@compiled
def is_sweeping_jack(game: Game, kind: int) -> bool:
    return game.is_tablanette and kind == JACK


@compiled
def sum_as_groups(counts: Counts, value: int) -> int:
    """The cards' sum, with aces read so that it is a multiple of `value`, or NO_READING.

    There is at most one such reading. An ace can be 11 only where `value` is 11 to 14, and none
    of those divides 10, 20, 30 or 40.
    """
    aces = count(counts, ACE)
    total = aces
    rest = counts & ~every(ACE)
    while rest:
        kind = first_kind(rest)
        rest -= one(kind)
        total += VALUES[kind]
    for high_aces in range(aces + 1 if value >= VALUES[ACE] else 1):
        if (total + 10 * high_aces) % value == 0:
            return total + 10 * high_aces
    return NO_READING


@compiled
def sweep_bonus(game: Game, kind: int, table: Counts) -> int:
    """What a card of this kind scores by taking all of `table`, at face value."""
    if not game.is_tablanette:
        return 1
    if kind == JACK:
        return 0
    return VALUES[kind] + sum_as_groups(table, VALUES[kind])


@compiled
def add_to_pile(game: Game, side: int, cards: Cards) -> None:
    game.piles[side] |= cards
    game.seen |= cards
    award(game, CARD_POINTS, side, card_points(game, counts_of(cards)))
    award(game, CARDS, side, size(counts_of(cards)))


@compiled
def award_points_for_cards(game: Game) -> None:
    for side in range(game.sides):
        most_of_others = 0
        for other in range(game.sides):
            if other != side and game.tally[CARDS, other] > most_of_others:
                most_of_others = game.tally[CARDS, other]
        needed = TABLANETTE_MAJORITY if game.is_tablanette else most_of_others + 1
        if game.tally[CARDS, side] >= needed:
            award(game, CARDS_BONUS, side, POINTS_FOR_CARDS)
