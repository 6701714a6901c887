"""Writes the `lookahead` observation, with an entry for each legal action."""

from ....jit.arrays import Array
from ....jit.compiler import kernel
from ....jit.sharing import NO_ROW, Shares, first_row, next_row
from ..cardsets import counts_of, table_after
from ..previews import richest_move
from ..replies import fetch_ahead
from .features import encode_move, encode_state
from .hand_probabilities import weigh_seats


@kernel
def observe_lookahead(
    games: Array,
    where: Array,
    starts: Array,
    actions: Array,
    beliefs: Array,
    states: Array,
    rows: Array,
    work: Array,
    shares: Shares,
) -> None:
    """Fill zeroed (m, STATE_FEATURES) `states` and (entries, MOVE_FEATURES) `rows`.

    `beliefs` is (m, MAX_SEATS, 2 * KINDS) log-weights, and zeros make all unseen cards alike.
    """
    row, own = first_row(shares), work[0]
    while row != NO_ROW:
        game, first = games[where[row]], starts[row]
        for entry in range(first, starts[row + 1]):
            move = own.moves[entry - first]
            move.kind, move.taken = richest_move(game, actions[entry], own)
            fetch_ahead(game, table_after(counts_of(game.table), move.kind, move.taken), own)
        weigh_seats(game, game.to_move, beliefs[row], own)
        encode_state(game, states[row], own, own)
        for entry in range(first, starts[row + 1]):
            move = own.moves[entry - first]
            encode_move(game, move.kind, move.taken, rows[entry], own, own)
        row = next_row(shares, row)
