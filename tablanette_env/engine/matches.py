"""What each side has scored, its margin, and who has won the match."""

from ..jit.arrays import Array
from ..jit.compiler import compiled, kernel
from .seats import MAX_SIDES, NOBODY, Game

MAX_DEALS = 1000  # a match that nobody has won by then is abandoned
EVENTS = ("card_points", "cards", "sweeps", "sweep_points", "cards_bonus")
CARD_POINTS, CARDS, SWEEPS, SWEEP_POINTS, CARDS_BONUS = range(len(EVENTS))
EVENT_COUNT = len(EVENTS)


@compiled
def clear_match(game: Game) -> None:
    game.deal_number = 0
    for side in range(MAX_SIDES):
        game.totals[side] = 0
        for event in range(EVENT_COUNT):
            game.match_tally[event, side] = 0


@compiled
def award(game: Game, event: int, side: int, amount: int) -> None:
    game.tally[event, side] += amount
    game.match_tally[event, side] += amount


@compiled
def score(tally: Array, side: int) -> int:
    return tally[CARD_POINTS, side] + tally[SWEEP_POINTS, side] + tally[CARDS_BONUS, side]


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


@compiled
def margin_of(game: Game, side: int) -> float:
    everybody = 0
    for other in range(MAX_SIDES):
        everybody += score(game.match_tally, other)
    own = score(game.match_tally, side)
    return own - (everybody - own) * (1.0 if game.sides == 2 else 0.5)


@kernel
def judge_matches(games: Array, over: Array, winners: Array) -> None:
    for index in range(len(games)):
        over[index] = match_is_over(games[index])
        winners[index] = match_winner(games[index])
