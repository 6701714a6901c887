"""The champion's networks on many games in one call."""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import MAX_SEATS
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import kernel
from tablanette_env.jit.sharing import NO_ROW, Shares, first_row, next_row

from .belief import update_from_history
from .champion import Net
from .policy import compute_q_values, pick_move
from .positions import BELIEF_SIZE


@kernel
def make_policy_moves(
    games: Array,
    where: Array,
    rng: Array,
    auto_batch: bool,
    own: tuple[Net, Array, Array, Array],
    shares: Shares,
) -> None:
    """`own` has this thread's net, (1,) SCRATCH, (seats, BELIEF_SIZE) beliefs and workspace."""
    net = own[0]
    scratch = own[1][0]
    beliefs = own[2]
    work = own[3][0]
    row = first_row(shares)
    while row != NO_ROW:
        game = games[where[row]]
        keys = rng[where[row]]
        for seat in range(MAX_SEATS):
            for place in range(BELIEF_SIZE):
                beliefs[seat, place] = 0
        if scratch.believes:
            update_from_history(net, game, beliefs, game.to_move, work)
        listed = compute_q_values(net, game, beliefs, scratch, work)
        keys[game.to_move] += 1
        move = scratch.moves[pick_move(game, listed, keys[game.to_move], scratch)]
        engine.make_move_of_kinds(game, move.kind, move.taken)
        if auto_batch:
            engine.deal_batch_if_due(game)
        row = next_row(shares, row)
