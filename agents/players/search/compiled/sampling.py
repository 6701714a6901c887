"""The kernels of `search`: the moves worth trying, and their values in each world."""

from tablanette_env.engine.api import counts_of, make_move_of_kinds, next_hand, one
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import kernel

from .moves import list_moves
from .playouts import Weights, judge, play_out, rate_move


@kernel
def rate_moves(games: Array, per_card: int, weights: Weights, moves: Array, work: Array) -> int:
    """List the moves with the quick policy's ratings, and return their number."""
    game = games[0]
    table, hand = counts_of(game.table), counts_of(game.hands[game.to_move])
    reply = next_hand(game)
    listed, _ = list_moves(game, per_card, moves, work[0])
    for index in range(listed):
        move = moves[index]
        rest = hand - one(move.kind)
        move.rating = rate_move(game, rest, table, move.kind, move.taken, reply, weights, work[0])
    return listed


@kernel
def try_moves(
    worlds: Array, moves: Array, weights: Weights, values: Array, spare: Array, work: Array
) -> None:
    """Fill (worlds, moves) `values` with the mover's margins. `spare` is (1,) GAME scratch."""
    for number in range(len(worlds)):
        side = worlds[number].to_move % worlds[number].sides
        for index in range(len(moves)):
            spare[0] = worlds[number]
            make_move_of_kinds(spare[0], moves[index].kind, moves[index].taken)
            play_out(spare[0], weights, work[0])
            values[number, index] = judge(spare[0], side, weights, work[0])
