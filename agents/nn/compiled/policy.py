"""Computes Q-values and samples moves. Each seat sees only its own hand, and the shared beliefs."""

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    Counts,
    Game,
    Work,
    encode_move,
    encode_playout,
    encode_state,
    list_moves,
    table_after,
    weigh_seats,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled
from tablanette_env.jit.streams import random_word

from .belief import update_belief
from .champion import MOVE, Q_VALUE, STATE, Net, blank_inputs, output, run_policy
from .positions import CAPTURES_LISTED, Context, Position, Scratch

# The Gumbel-max trick samples from a softmax. These are the noise's quantiles.
_QUANTILES = 1024
_GUMBEL = -np.log(-np.log((np.arange(_QUANTILES) + 0.5) / _QUANTILES))


@compiled
def compute_q_values(net: Net, game: Game, beliefs: Array, scratch: Scratch, work: Work) -> int:
    """List the moves in `scratch.moves`, and return their number.

    Only differences between Q-values are trained: those of expected margins, in scaled points.
    """
    listed, _ = list_moves(game, CAPTURES_LISTED, scratch.moves, work)
    scratch.moves[0].value = 0.0
    if listed > 1:
        encode_inputs(net, game, beliefs, listed, scratch, work)
        run_policy(net, 1, listed)
        for number in range(listed):
            scratch.moves[number].value = output(net, Q_VALUE, number, 0)
    return listed


@compiled
def encode_inputs(
    net: Net, game: Game, beliefs: Array, listed: int, scratch: Scratch, work: Work
) -> None:
    table = engine.counts_of(game.table)
    scratch.moves_encoded += listed
    for number in range(listed):
        move = scratch.moves[number]
        engine.fetch_ahead(game, table_after(table, move.kind, move.taken), work)
    weigh_seats(game, game.to_move, beliefs, scratch)
    encode_state(game, net.units[blank_inputs(net, STATE, 0) :], scratch, work)
    for number in range(listed):
        move = scratch.moves[number]
        row = net.units[blank_inputs(net, MOVE, number) :]
        encode_move(game, move.kind, move.taken, row, scratch, work)
        if net.reads_playouts:
            encode_playout(game, move.kind, move.taken, row, work)


@compiled
def pick_move(game: Game, listed: int, key: int, scratch: Scratch) -> int:
    """Noise depends only on key, turn and move, so rollouts with one key share random numbers."""
    temperature = scratch.temperature[game.to_move]
    word = random_word(key, game.moves_made)
    best = 0
    highest = -np.inf
    for number in range(listed):
        move = scratch.moves[number]
        quantile = random_word(word + move.taken, move.kind) & (_QUANTILES - 1)
        if move.value + temperature * _GUMBEL[quantile] > highest:
            best = number
            highest = move.value + temperature * _GUMBEL[quantile]
    return best


@compiled
def choose_move(context: Context, position: Position, key: int) -> tuple[int, int]:
    """Returns the number of moves listed, and the one picked."""
    game = position.game
    scratch = context.scratch[0]
    work = context.work[0]
    listed = compute_q_values(context.net, game, position.beliefs, scratch, work)
    return listed, pick_move(game, listed, key, scratch)


@compiled
def advance(context: Context, position: Position, kind: int, taken: Counts) -> None:
    """Make the move, and update the belief about the mover."""
    game = position.game
    scratch = context.scratch[0]
    work = context.work[0]
    seat = game.to_move
    engine.make_move_of_kinds(game, kind, taken)
    held = count_bits(game.hands[seat])
    number = game.moves_made - 1
    if scratch.believes:
        belief = position.beliefs[seat]
        update_belief(context.net, game, number, seat, game.table, game.seen, held, belief, work)
