"""The points for cards, coins, the 7♦ and the primiera, and what the bots make of a card."""

import math

import numpy as np

from ...jit.arrays import Array
from ...jit.bits import count_bits, unsigned
from ...jit.compiler import compiled, implements
from .. import family, lookahead, scoring
from ..cards import SUITS
from ..cardsets import Counts, kind_bits
from ..matches import CARD_POINTS, CARDS, CARDS_BONUS, award
from ..scoring import cards_lead, cards_left
from ..seats import Game
from .cardsets import ALL_CARDS, CLUBS, KIND_NAMES, RANKS, counts_of, of_value
from .state import GAME

COINS = CLUBS << SUITS.index("D")
SEVEN_OF_COINS = KIND_NAMES.index("7D")
SUIT_COUNT = len(SUITS)
TWENTIETHS = 20  # of a point, in which gains are kept
PRIMIERA = {
    "7": 21,
    "6": 18,
    "A": 16,
    "5": 15,
    "4": 14,
    "3": 13,
    "2": 12,
    "J": 10,
    "Q": 10,
    "K": 10,
}
_CLUBS_BY_PRIMIERA = np.array([4 * RANKS.index(rank) for rank in PRIMIERA], dtype=np.int64)
_PRIMIERA = np.array(list(PRIMIERA.values()), dtype=np.int64)
# From a bit for each rank: what the best of them counts
_BEST = np.max([(np.arange(1024) >> n & 1) * PRIMIERA[r] for n, r in enumerate(RANKS)], axis=0)
_SEVENS = of_value(7)
_SIXES = of_value(6)
_ACES = of_value(1)


@implements(scoring.gain_unit, GAME)
def gain_unit(game: Game) -> int:
    return TWENTIETHS


@implements(scoring.card_points, GAME)
def card_points(game: Game, counts: Counts) -> int:
    return (counts >> SEVEN_OF_COINS) & 1


@implements(scoring.worth, GAME)
def worth(game: Game, counts: Counts) -> int:
    """The 7♦'s point, and roughly what each card adds to the chances of the other three."""
    primiera = 5 * count_bits(counts & _SEVENS) + 2 * count_bits(counts & _SIXES)
    primiera += count_bits(counts & _ACES)
    shares = 2 * count_bits(counts) + 4 * count_bits(counts & COINS) + primiera
    return shares + TWENTIETHS * card_points(game, counts)


@implements(scoring.points_in_hand, GAME)
def points_in_hand(game: Game, kind: int) -> float:
    return worth(game, 1 << kind) / TWENTIETHS


@compiled
def best_of_suit(pile: Counts, suit: int) -> int:
    """What the pile's best card of this suit counts for the primiera, or 0."""
    return int(_BEST[unsigned(kind_bits((pile >> suit) & CLUBS))]) + 0


@compiled
def primiera(pile: Counts) -> int:
    """0 for a pile that lacks a suit."""
    total = 0
    for suit in range(SUIT_COUNT):
        best = best_of_suit(pile, suit)
        if best == 0:
            return 0
        total += best
    return total


@compiled
def _coins_lead(game: Game, side: int) -> int:
    most = 0
    for other in range(game.sides):
        if other != side:
            most = max(most, count_bits(counts_of(game, game.piles[other]) & COINS))
    return count_bits(counts_of(game, game.piles[side]) & COINS) - most


@compiled
def final_card_points(game: Game, side: int) -> tuple[int, int]:
    """The side's points for coins and for the primiera, once the piles are complete."""
    own = primiera(counts_of(game, int(game.piles[side])))
    is_best = True
    for other in range(game.sides):
        if other != side and primiera(counts_of(game, int(game.piles[other]))) >= own:
            is_best = False
    return int(_coins_lead(game, side) > 0) + 0, int(is_best) + 0


def card_point_parts(game: Game, side: int) -> dict[str, tuple[int | None, int]]:
    """Of a finished deal, by name: what was counted, if anything, and the points for it."""
    pile = counts_of(game, int(game.piles[side]))
    for_coins, for_primiera = final_card_points(game, side)
    return {
        "Coins": (count_bits(pile & COINS), for_coins),
        "7♦": (None, card_points(game, pile)),
        "Primiera": (primiera(pile), for_primiera),
    }


@implements(scoring.award_final_points, GAME)
def award_final_points(game: Game) -> None:
    for side in range(game.sides):
        for_coins, for_primiera = final_card_points(game, side)
        award(game, CARD_POINTS, side, for_coins + for_primiera)
        award(game, CARDS_BONUS, side, int(cards_lead(game, side) > 0) + 0)


@compiled
def _chance(lead: float, variance: float) -> float:
    """That a lead will end above 0. A tie counts as half, which is right for a margin."""
    return 1 / (1 + math.exp(-1.5 * lead / math.sqrt(variance + 0.05)))


@compiled
def _expected_primiera(game: Game, side: int) -> tuple[float, float]:
    """Its mean and variance, if each card that is still in play is as likely to go to any side."""
    pile = counts_of(game, game.piles[side])
    left = counts_of(game, ALL_CARDS & ~game.seen)
    mean = variance = 0.0
    for suit in range(SUIT_COUNT):
        undecided = 1.0
        first = 0.0
        second = 0.0
        for place in range(len(_PRIMIERA)):
            kind = _CLUBS_BY_PRIMIERA[place] + suit
            chance = undecided * (((pile >> kind) & 1) + ((left >> kind) & 1) / game.sides)
            first += chance * _PRIMIERA[place]
            second += chance * _PRIMIERA[place] * _PRIMIERA[place]
            undecided -= chance
            if undecided == 0:
                break
        mean += first
        variance += second - first * first
    return mean, variance


@compiled
def _chances(game: Game, side: int) -> tuple[float, float, float]:
    """Of the points for cards, coins and the primiera."""
    (own, variance) = _expected_primiera(game, side)
    best = 0.0
    its_variance = 0.0
    for other in range(game.sides):
        if other != side:
            mean, spread = _expected_primiera(game, other)
            best, its_variance = (mean, spread) if mean >= best else (best, its_variance)
    coins_left = count_bits(counts_of(game, ALL_CARDS & ~game.seen) & COINS)
    return (
        _chance(cards_lead(game, side) + 0.0, 1.6 * cards_left(game)),
        _chance(_coins_lead(game, side) + 0.0, coins_left + 0.0),
        _chance(own - best, 1.5 * (variance + its_variance)),
    )


@implements(scoring.points_to_come, GAME)
def points_to_come(game: Game, side: int) -> float:
    for_cards, for_coins, for_primiera = _chances(game, side)
    return for_cards + for_coins + for_primiera


@implements(lookahead.encode_pile, GAME)
def encode_pile(game: Game, side: int, row: Array, at: int) -> None:
    pile = counts_of(game, game.piles[side])
    row[at], row[at + 1] = game.tally[CARDS, side] / 20, count_bits(pile & COINS) / 5
    row[at + 2], row[at + 3], row[at + 4] = _chances(game, side)
    row[at + 5], row[at + 6] = card_points(game, pile), count_bits(pile & _SEVENS) / 2
    for suit in range(SUIT_COUNT):
        row[at + 7 + suit] = max(0, best_of_suit(pile, suit) - 9) / 12


@implements(family.position_key, GAME)
def position_key(game: Game) -> tuple[int, int, int]:
    """Coins and the primiera do not add up card by card, so the key holds a whole pile."""
    pile = counts_of(game, game.piles[0])
    hand = counts_of(game, game.hands[game.to_move]) | (pile & 0xFFFFF) << 40
    other = counts_of(game, game.hands[1 - game.to_move]) | (pile >> 20) << 40
    return hand, other, counts_of(game, game.table)
