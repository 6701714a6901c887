"""Writes what one seat sees into an OBSERVATION record."""

from typing import Any

from ...jit.bits import count_bits
from ...jit.compiler import compiled
from ..matches import CARD_POINTS, CARDS, SWEEP_POINTS
from ..seats import NOBODY, Game, next_seat, side_of
from .cardsets import HIGHEST_VALUE, counts_of, one, write_counts
from .layout import TOTALS_LIMIT
from .state import LAST_CAPTURE_VOID, NO_KIND


@compiled
def write_observation(game: Game, seat: int, out: Any) -> None:
    """Fill a zeroed record. Sides and seats are listed in playing order, from `seat`."""
    hand, table = counts_of(game.hands[seat]), counts_of(game.table)
    if seat == game.to_move and game.playing != NO_KIND:
        hand -= one(game.playing)
        table -= game.taking
        out.playing[game.playing] = 1
        write_counts(game.taking, out.taking)
        for total in range(HIGHEST_VALUE):
            out.open_sums[total] = (game.open_sums >> total) & 1
    write_counts(hand, out.hand)
    write_counts(table, out.table)
    write_counts(counts_of(game.seen), out.seen)

    other = seat
    for place in range(game.players):
        out.hand_sizes[place] = count_bits(game.hands[other])
        if other == game.dealer:
            out.seat[game.players - 1 - place] = 1
        if place < game.sides:
            _write_side(game, side_of(game, other), place, out)
        other = next_seat(game, other)
    out.sweep_at_stake[0] = game.last_sweep != 0 and game.last_tabla == LAST_CAPTURE_VOID
    out.buried_jacks[0] = game.jacks_due
    out.stock[0] = game.stock_size


@compiled
def _write_side(game: Game, side: int, place: int, out: Any) -> None:
    out.piles[place] = game.tally[CARDS, side]
    out.points[place] = game.tally[CARD_POINTS, side]
    out.sweeps[place] = game.tally[SWEEP_POINTS, side]
    out.last_capturer[place] = (
        game.last_capturer != NOBODY and side_of(game, game.last_capturer) == side
    )
    share = game.totals[side] / game.target
    out.totals[place] = share if share < TOTALS_LIMIT else TOTALS_LIMIT
