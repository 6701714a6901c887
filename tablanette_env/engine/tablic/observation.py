"""Writes what one seat sees into a `batch_of_observations`."""

from typing import Any

from ...jit.bits import count_bits, unsigned
from ...jit.compiler import compiled
from ..matches import CARD_POINTS, CARDS, SWEEP_POINTS
from ..seats import Game, next_seat, side_of
from .cardsets import HIGHEST_VALUE, counts_of, one, write_counts
from .layout import TOTALS_LIMIT
from .state import LAST_CAPTURE_VOID, NO_KIND


@compiled
def write_observation(game: Game, seat: int, out: Any, row: int) -> None:
    """Fill a row of a zeroed record. Sides and seats are listed in playing order, from `seat`."""
    seat, players = unsigned(seat), unsigned(game.players)
    hand, table = counts_of(game.hands[seat]), counts_of(game.table)
    if game.playing != NO_KIND and seat == game.to_move:
        hand -= one(game.playing)
        table -= game.taking
        out.playing[row, game.playing] = 1
        write_counts(game.taking, out.taking[row])
        for total in range(HIGHEST_VALUE):
            out.open_sums[row, total] = (game.open_sums >> total) & 1
    write_counts(hand, out.hand[row])
    write_counts(table, out.table[row])
    write_counts(counts_of(game.seen), out.seen[row])

    after_leader = seat - game.dealer - 1
    out.seat[row, unsigned(after_leader + players * (after_leader < 0))] = 1
    out.sweep_at_stake[row, 0] = (game.last_sweep != 0) & (game.last_tabla == LAST_CAPTURE_VOID)
    out.buried_jacks[row, 0] = game.jacks_due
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
