"""Writes the fields that every game's observation has."""

from typing import Any

from ..jit.bits import count_bits, unsigned
from ..jit.compiler import compiled
from .layout import TOTALS_LIMIT
from .matches import CARD_POINTS, CARDS, SWEEP_POINTS
from .seats import Game, next_seat, side_of


@compiled
def write_sides_and_seats(game: Game, seat: int, out: Any, row: int) -> None:
    """They are listed in playing order, from `seat`."""
    seat = unsigned(seat)
    players = unsigned(game.players)
    after_leader = seat - game.dealer - 1
    out.seat[row, unsigned(after_leader + players * (after_leader < 0))] = 1
    out.stock[row, 0] = game.stock_size
    capturing_side = side_of(game, game.last_capturer)
    for place in range(players):
        out.hand_sizes[row, place] = count_bits(game.hands[seat])
        if place < game.sides:
            side = unsigned(side_of(game, seat))
            out.piles[row, place] = game.tally[CARDS, side]
            out.points[row, place] = game.tally[CARD_POINTS, side]
            out.sweeps[row, place] = game.tally[SWEEP_POINTS, side]
            out.last_capturer[row, place] = side == capturing_side
            if game.totals[side]:
                share = game.totals[side] / game.target
                out.totals[row, place] = share if share < TOTALS_LIMIT else TOTALS_LIMIT
        seat = next_seat(game, seat)
