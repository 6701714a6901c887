"""What sweeps and the most cards are worth in Tablić and Tablanette."""

from ...jit.compiler import compiled, implements
from .. import family, scoring
from ..cardsets import (
    ACE,
    JACK,
    KINDS,
    TEN_OF_DIAMONDS,
    TWO_OF_CLUBS,
    Counts,
    count,
    every,
    first_kind,
    one,
)
from ..matches import CARDS, CARDS_BONUS, award
from ..scoring import POINTS, POINTS_FOR_CARDS, cards_lead, cards_left, chance_of_lead
from ..seats import Game
from .state import GAME
from .values import VALUES

TABLANETTE_MAJORITY = 27
NO_READING = -1
WORTHLESS_KINDS = sum(1 << k for k in range(KINDS) if POINTS[k] == 0 and k != TWO_OF_CLUBS)


@compiled
def two_point_kinds(game: Game) -> int:
    """A bit for each, as in WORTHLESS_KINDS."""
    return 1 << TEN_OF_DIAMONDS | (game.two_of_clubs == 2) << TWO_OF_CLUBS


@implements(family.takes_any_table, GAME)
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


@implements(scoring.sweep_bonus, GAME)
def sweep_bonus(game: Game, kind: int, table: Counts) -> int:
    if not game.is_tablanette:
        return 1
    if kind == JACK:
        return 0
    return VALUES[kind] + sum_as_groups(table, VALUES[kind])


@implements(scoring.award_final_points, GAME)
def award_final_points(game: Game) -> None:
    for side in range(game.sides):
        has_enough = game.tally[CARDS, side] >= TABLANETTE_MAJORITY
        if has_enough if game.is_tablanette else cards_lead(game, side) > 0:
            award(game, CARDS_BONUS, side, POINTS_FOR_CARDS)


@implements(scoring.points_to_come, GAME)
def points_to_come(game: Game, side: int) -> float:
    left = cards_left(game)
    lead = cards_lead(game, side) + 0.0
    if game.is_tablanette:
        lead = 2 * (game.tally[CARDS, side] + left / game.sides - TABLANETTE_MAJORITY + 0.5)
    return POINTS_FOR_CARDS * chance_of_lead(lead, left)
