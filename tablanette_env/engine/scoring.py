"""What cards, sweeps and deals are worth, and who has won the match."""

from .cardsets import (
    ACE,
    JACK,
    KING,
    QUEEN,
    TEN,
    TEN_OF_DIAMONDS,
    TWO_OF_CLUBS,
    VALUES,
    Cards,
    Counts,
    count,
    counts_of,
    every,
    first_kind,
    one,
    size,
    weighed_size,
)
from .compiler import compiled
from .state import (
    CARD_POINTS,
    CARDS,
    CARDS_BONUS,
    MAX_DEALS,
    NOBODY,
    SWEEP_POINTS,
    Array,
    Game,
)

POINTS_FOR_CARDS = 3
TABLANETTE_MAJORITY = 27
FIFTHS = 5  # the bots count a card as a fifth of a point, so gains are kept in whole fifths
NO_READING = -1

_ONE_POINT_KINDS = sum(every(kind) for kind in (ACE, TEN, JACK, QUEEN, KING))


@compiled
def side_of(game: Game, seat: int) -> int:
    return seat if seat < game.sides else seat - game.sides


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
def award(game: Game, event: int, side: int, amount: int) -> None:
    game.tally[event, side] += amount
    game.match_tally[event, side] += amount


@compiled
def add_to_pile(game: Game, side: int, cards: Cards) -> None:
    game.piles[side] |= cards
    game.seen |= cards
    award(game, CARD_POINTS, side, card_points(game, counts_of(cards)))
    award(game, CARDS, side, size(counts_of(cards)))


@compiled
def score(tally: Array, side: int) -> int:
    return tally[CARD_POINTS, side] + tally[SWEEP_POINTS, side] + tally[CARDS_BONUS, side]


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


@compiled
def deal_is_over(game: Game) -> bool:
    return game.to_move == NOBODY and game.stock_size == 0


@compiled
def highest_total(game: Game) -> int:
    highest = 0
    for side in range(game.sides):
        if game.totals[side] > highest:
            highest = game.totals[side]
    return highest


@compiled
def sole_leader(game: Game) -> int:
    """The side with the highest total, or NOBODY if that is shared."""
    highest = highest_total(game)
    leader = NOBODY
    for side in range(game.sides):
        if game.totals[side] == highest:
            if leader != NOBODY:
                return NOBODY
            leader = side
    return leader


@compiled
def match_winner(game: Game) -> int:
    """The side that has won the match, or NOBODY."""
    return sole_leader(game) if highest_total(game) >= game.target else NOBODY


@compiled
def match_is_over(game: Game) -> bool:
    return deal_is_over(game) and (
        match_winner(game) != NOBODY or game.deal_number + 1 >= MAX_DEALS
    )
