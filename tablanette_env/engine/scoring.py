"""What cards, sweeps and the most cards are worth. The defaults are the 52-card games' points."""

import math

from ..jit.bits import count_bits
from ..jit.compiler import compiled, dispatched
from . import family
from .cards import Cards
from .cardsets import (
    ACE,
    JACK,
    KINDS,
    KING,
    QUEEN,
    TEN,
    TEN_OF_DIAMONDS,
    TWO_OF_CLUBS,
    Counts,
    pack_weights,
    weighed,
)
from .family import Table
from .matches import CARD_POINTS, CARDS, CARDS_BONUS, award
from .seats import Game

POINTS_FOR_CARDS = 3
FIFTHS = 5  # the bots count a card as a fifth of a point, so gains are kept in whole fifths

# By kind. What the 2♣ scores is a house rule.
POINTS = [
    (kind in (ACE, TEN, JACK, QUEEN, KING)) + 2 * (kind == TEN_OF_DIAMONDS) for kind in range(KINDS)
]
_EVEN_POINTS, _ODD_POINTS = pack_weights(POINTS)
_EVEN_WORTH, _ODD_WORTH = pack_weights([1 + FIFTHS * points for points in POINTS])
_ODD_TWO_OF_CLUBS = pack_weights([kind == TWO_OF_CLUBS for kind in range(KINDS)])[1]


@dispatched
def gain_unit(game: Game) -> int:
    """A gain is a whole number, of which so many make a point."""
    return FIFTHS


@dispatched
def card_points(game: Game, counts: Counts) -> int:
    """Those that cards score as soon as they are in a pile."""
    return weighed(counts, _EVEN_POINTS, _ODD_POINTS + int(game.two_of_clubs) * _ODD_TWO_OF_CLUBS)


@dispatched
def worth(game: Game, counts: Counts) -> int:
    """The gain of adding these cards to a pile."""
    odd = _ODD_WORTH + int(game.two_of_clubs) * FIFTHS * _ODD_TWO_OF_CLUBS
    return weighed(counts, _EVEN_WORTH, odd)


@dispatched
def points_in_hand(game: Game, kind: int) -> float:
    """What a card would bring to the pile with a later capture, as it would with one now."""
    return card_points(game, family.one(game, kind)) + 0.0


@dispatched
def sweep_bonus(game: Game, kind: int, table: Table) -> int:
    """What a card of this kind scores by taking all of `table`, at face value."""
    return 1


@compiled
def gain(game: Game, kind: int, table: Table, taken: Counts) -> int:
    """What the yardstick bots make of a move, in `gain_unit`s."""
    if taken == 0:
        return 0
    bonus = 0 if family.table_after(game, table, kind, taken) else sweep_bonus(game, kind, table)
    return worth(game, taken + family.one(game, kind)) + gain_unit(game) * bonus


@compiled
def add_to_pile(game: Game, side: int, cards: Cards) -> None:
    game.piles[side] |= cards
    game.seen |= cards
    award(game, CARD_POINTS, side, card_points(game, family.counts_of(game, cards)))
    award(game, CARDS, side, count_bits(cards))


@compiled
def cards_lead(game: Game, side: int) -> int:
    """Over the largest of the other piles."""
    most = 0
    for other in range(game.sides):
        if other != side and game.tally[CARDS, other] > most:
            most = game.tally[CARDS, other] + 0
    return game.tally[CARDS, side] - most


@dispatched
def award_final_points(game: Game) -> None:
    """Those that are settled once the piles are complete."""
    for side in range(game.sides):
        if cards_lead(game, side) > 0:
            award(game, CARDS_BONUS, side, POINTS_FOR_CARDS)


@dispatched
def points_to_come(game: Game, side: int) -> float:
    """An estimate of what `award_final_points` will give, in a deal that is not over."""
    return POINTS_FOR_CARDS * chance_of_lead(cards_lead(game, side) + 0.0, cards_left(game))


@compiled
def cards_left(game: Game) -> int:
    """How many can still go to a pile."""
    return count_bits(family.all_cards(game) & ~game.seen) - family.undealt(game)


@compiled
def chance_of_lead(lead: float, left: int) -> float:
    """A logistic estimate that a lead will last, which grows surer as the cards run out."""
    return 1 / (1 + math.exp(-0.8 * lead / math.sqrt(left)))
