"""Plays by the policy network. Each seat sees only its own hand, and the shared beliefs."""

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import Counts, Game, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled
from tablanette_env.jit.streams import random_word

from ...search.compiled.moves import list_moves
from .belief import revise
from .features import put_move, put_state
from .hand_probabilities import weigh_seats
from .network import MOVE, RATING, STATE, Net, blank_inputs, output, run_policy
from .state import CAPTURES_RATED, Position, Scratch

# The best rating after adding Gumbel noise is a draw from the softmax. These are its quantiles.
_QUANTILES = 1024
_GUMBEL = -np.log(-np.log((np.arange(_QUANTILES) + 0.5) / _QUANTILES))


@compiled
def rate_moves(net: Net, game: Game, beliefs: Array, mind: Scratch, work: Work) -> int:
    """List the moves in `mind.moves`, and return their number.

    The gap between two ratings is that between the moves' expected margins, in units.
    """
    listed, _ = list_moves(game, CAPTURES_RATED, mind.moves, work)
    mind.moves[0].rating = 0.0
    if listed > 1:
        put_inputs(net, game, beliefs, listed, mind, work)
        run_policy(net, 1, listed)
        for number in range(listed):
            mind.moves[number].rating = output(net, RATING, number, 0)
    return listed


@compiled
def put_inputs(
    net: Net, game: Game, beliefs: Array, listed: int, mind: Scratch, work: Work
) -> None:
    table = engine.counts_of(game.table)
    for number in range(listed):
        move = mind.moves[number]
        engine.fetch_ahead(
            game, table - move.taken if move.taken else table + engine.one(move.kind), work
        )
    weigh_seats(game, game.to_move, beliefs, mind)
    put_state(game, net.units[blank_inputs(net, STATE, 0) :], mind, work)
    for number in range(listed):
        move = mind.moves[number]
        put_move(
            game, move.kind, move.taken, net.units[blank_inputs(net, MOVE, number) :], mind, work
        )


@compiled
def pick_move(game: Game, listed: int, key: int, mind: Scratch) -> int:
    """A move's luck goes by its card and turn, so that lines with one key differ little by luck."""
    temperature, word = mind.temperature[game.to_move], random_word(key, game.moves_made)
    best, highest = 0, -np.inf
    for number in range(listed):
        move = mind.moves[number]
        lot = random_word(word + move.taken, move.kind) & (_QUANTILES - 1)
        if move.rating + temperature * _GUMBEL[lot] > highest:
            best, highest = number, move.rating + temperature * _GUMBEL[lot]
    return best


@compiled
def advance(
    nets: tuple[Net, Net], position: Position, kind: int, taken: Counts, mind: Scratch, work: Work
) -> None:
    """Make the move, and let each net at the table revise its belief about the mover."""
    game = position.game
    seat = game.to_move
    engine.make_move_of_kinds(game, kind, taken)
    held, number = count_bits(game.hands[seat]), game.moves_made - 1
    for net in range(mind.nets):
        belief = position.beliefs[net, seat]
        if mind.believes[net]:
            revise(nets[net], game, number, seat, game.table, game.seen, held, belief, work)


@compiled
def play_one(
    nets: tuple[Net, Net], position: Position, key: int, mind: Scratch, work: Work
) -> None:
    game = position.game
    net = mind.net_of[game.to_move]
    listed = rate_moves(nets[net], game, position.beliefs[net], mind, work)
    move = mind.moves[pick_move(game, listed, key, mind)]
    advance(nets, position, move.kind, move.taken, mind, work)
