"""Writes what one seat sees into a `batch_of_observations`."""

from typing import Any

from ...jit.bits import unsigned
from ...jit.compiler import dispatched, implements
from .. import family
from ..cardsets import counts_of, one, one_of_each, write_counts
from ..layout import observation_type
from ..observation import write_sides_and_seats
from ..seats import Game
from ..state import LAST_CAPTURE_VOID, NO_KIND
from .dealing import cards_due
from .layout import FIELDS_WITH_BOTTOM
from .state import DEAL_LENGTH, GAME
from .values import HIGHEST_VALUE


@implements(family.write_observation, GAME)
def write_observation(game: Game, seat: int, out: Any, row: int) -> None:
    seat = unsigned(seat)
    hand = counts_of(game.hands[seat])
    table = counts_of(game.table)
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

    out.sweep_at_stake[row, 0] = (game.last_sweep != 0) & (game.last_tabla == LAST_CAPTURE_VOID)
    out.buried_jacks[row, 0] = game.jacks_due
    _write_bottom(out, row, game)
    write_sides_and_seats(game, seat, out, row)
    if game.stock_size > DEAL_LENGTH:  # the field's bound, which a small opening table can pass
        out.stock[row, 0] = DEAL_LENGTH


@dispatched
def _write_bottom(out: Any, row: int, game: Game) -> None:
    """Only under `show_bottom` has `out` a field for it."""


@implements(_write_bottom, observation_type(FIELDS_WITH_BOTTOM))
def _write_shown_bottom(out: Any, row: int, game: Game) -> None:
    write_counts(one_of_each(cards_due(game)), out.bottom[row])
