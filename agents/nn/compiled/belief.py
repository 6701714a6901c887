"""The belief about each seat's hand, which a recurrent network updates after that seat's moves.

It reads only what is public, so all seats share it. Earlier batches tell nothing: their cards are
all on show.
"""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    FIFTHS,
    KINDS,
    Cards,
    Game,
    Work,
    encode_counts,
    is_fully_observed,
    moves_in_batch,
    replies_to,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled, kernel

from .champion import BELIEF, BELIEF_OUT, Net, blank_inputs, inputs_at, output, run_chain
from .positions import BELIEF_SIZE

MAX_LOG_WEIGHT = 6.0  # the limit of a log-weight, so that no hand is ever ruled out
_PREVIOUS, BELIEF_SCALE = 0, 0.5  # where the inputs have the belief so far, and its scale there
_TRAILED, _CAPTURED, _MISSED, _COULD, _AFTER, _OPENED, _SWEEPS, _TABLE, _UNSEEN, _REST = range(
    BELIEF_SIZE, BELIEF_SIZE + 10 * KINDS, KINDS
)


@compiled
def needs_update(game: Game, held: int) -> bool:
    """Not for an empty hand, nor where the other player knows every card."""
    return held > 0 and not is_fully_observed(game)


@compiled
def update_belief(
    net: Net,
    game: Game,
    number: int,
    seat: int,
    table: Cards,
    seen: Cards,
    held: int,
    belief: Array,
    work: Work,
) -> None:
    """For move `number`. `table` and `seen` are as it left them, and so are the `held` cards.

    What was believed of a hand that is now empty says nothing of the seat's next batch.
    """
    if not needs_update(game, held):
        belief[:] = 0
        return
    row = net.units[blank_inputs(net, BELIEF, 0) :]
    for place in range(BELIEF_SIZE):
        row[_PREVIOUS + place] = BELIEF_SCALE * belief[place]
    _encode_move(game, number, table, row, work)
    encode_counts(engine.counts_of(game.pack & ~(table | seen)), 0.25, row, _UNSEEN)
    row[_REST + held] = 1
    row[_REST + 6] = game.stock_size / 36
    row[_REST + 7] = game.stock_size == 0
    row[_REST + 8] = seat == game.dealer
    run_chain(net, BELIEF, BELIEF_OUT, 1)
    write_updated(net, 0, belief)


@compiled
def write_updated(net: Net, row: int, belief: Array) -> None:
    previous = net.units[inputs_at(net, BELIEF, row) + _PREVIOUS :]
    for place in range(BELIEF_SIZE):
        updated = previous[place] / BELIEF_SCALE + output(net, BELIEF_OUT, row, place)
        belief[place] = max(-MAX_LOG_WEIGHT, min(MAX_LOG_WEIGHT, updated))


@compiled
def _encode_move(game: Game, number: int, table: Cards, row: Array, work: Work) -> None:
    """Above all, what each kind could have done instead, and what it could do now."""
    card = game.played[number] + 0
    taken = engine.counts_of(game.captured[number])
    before = engine.counts_of((table | game.captured[number]) & ~engine.only(card))
    row[(_CAPTURED if taken else _TRAILED) + engine.kind_of(card)] = 1
    encode_counts(before, 1.0, row, _TABLE)
    made = engine.gain(game, engine.kind_of(card), before, taken)
    row[_REST + 9] = _squashed(made)
    gains = replies_to(game, before, work).gains
    for kind in range(KINDS):
        if gains[kind]:
            row[_COULD + kind] = _squashed(gains[kind])
            row[_MISSED + kind] = _squashed(max(0, gains[kind] - made))
    row[_REST + 10] = row[_MISSED + engine.kind_of(card)]
    replies = replies_to(game, engine.counts_of(table), work)
    for kind in range(KINDS):
        if replies.gains[kind]:
            row[_AFTER + kind] = _squashed(replies.gains[kind])
            row[_OPENED + kind] = row[_AFTER + kind] > row[_COULD + kind]
            row[_SWEEPS + kind] = replies.sweepers & engine.every(kind) != 0


@compiled
def _squashed(fifths: int) -> float:
    return 2 * fifths / (fifths + 1.5 * FIFTHS)


@compiled
def update_from_history(net: Net, game: Game, beliefs: Array, skipped: int, work: Work) -> None:
    """Update zeroed (seats, BELIEF_SIZE) `beliefs` by this batch's moves, but not `skipped`'s."""
    for back in range(moves_in_batch(game), 0, -1):
        seat = (game.to_move - back) % game.players
        if seat == skipped:
            continue
        table = game.table
        seen = game.seen
        for later in range(game.moves_made - 1, game.moves_made - back, -1):
            table = (table | game.captured[later]) & ~engine.only(game.played[later] + 0)
            seen &= ~(game.captured[later] | engine.only(game.played[later] + 0))
        held = count_bits(game.hands[seat]) + (back - 1) // game.players
        update_belief(
            net, game, game.moves_made - back, seat, table, seen, held, beliefs[seat], work
        )


@kernel
def infer_beliefs(net: Net, games: Array, where: Array, beliefs: Array, work: Array) -> None:
    """Fill zeroed (m, seats, BELIEF_SIZE) `beliefs`, of all but the seats to move."""
    for row in range(len(where)):
        game = games[where[row]]
        update_from_history(net, game, beliefs[row], game.to_move, work[0])
