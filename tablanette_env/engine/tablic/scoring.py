"""What cards, sweeps and the most cards are worth."""

from ...jit.bits import count_bits
from ...jit.compiler import compiled
from ..cards import Cards
from ..matches import CARD_POINTS, CARDS, CARDS_BONUS, award
from ..seats import Game
from .cardsets import (
    ACE,
    JACK,
    KINDS,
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
    pack_weights,
    weighed,
)

POINTS_FOR_CARDS = 3
TABLANETTE_MAJORITY = 27
FIFTHS = 5  # the bots count a card as a fifth of a point, so gains are kept in whole fifths
NO_READING = -1

# By kind. What the 2♣ scores is a house rule.
_POINTS = [
    (kind in (ACE, TEN, JACK, QUEEN, KING)) + 2 * (kind == TEN_OF_DIAMONDS) for kind in range(KINDS)
]
_EVEN_POINTS, _ODD_POINTS = pack_weights(_POINTS)
_EVEN_WORTH, _ODD_WORTH = pack_weights([1 + FIFTHS * points for points in _POINTS])
_ODD_TWO_OF_CLUBS = pack_weights([kind == TWO_OF_CLUBS for kind in range(KINDS)])[1]
WORTHLESS_KINDS = sum(1 << k for k in range(KINDS) if _POINTS[k] == 0 and k != TWO_OF_CLUBS)


@compiled
def two_point_kinds(game: Game) -> int:
    """A bit for each, as in WORTHLESS_KINDS."""
    return 1 << TEN_OF_DIAMONDS | (game.two_of_clubs == 2) << TWO_OF_CLUBS


@compiled
def card_points(game: Game, counts: Counts) -> int:
    return weighed(counts, _EVEN_POINTS, _ODD_POINTS + int(game.two_of_clubs) * _ODD_TWO_OF_CLUBS)


@compiled
def worth(game: Game, counts: Counts) -> int:
    """The gain of adding these cards to a pile, in fifths of a point."""
    return weighed(counts, _EVEN_WORTH, _ODD_WORTH + game.two_of_clubs * FIFTHS * _ODD_TWO_OF_CLUBS)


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
    award(game, CARDS, side, count_bits(cards))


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
