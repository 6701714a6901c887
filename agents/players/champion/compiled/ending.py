"""The ending network's forward pass. It corrects the Q-values of a two-player deal's last batch.

    state -> STATE --+
    move -> MOVE ----+-> residual blocks of two layers -> the correction

It costs about twenty times what the Q-network does, so no rollout uses it. A model that has none
has a `Net` with no layers. Each layer has room for its own inputs.
"""

import math

from agents.nn.compiled.layers import Layer, add_row, apply, apply_head
from agents.nn.compiled.simd import WIDTH, broadcast, gated, load, multiply_add, store, total
from agents.nn.config import IS_LAST_BATCH, RMS_EPSILON
from tablanette_env.engine.api import Game, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from . import network
from .network import Q_VALUE, blank_inputs, copy_into, inputs_at, output, run_policy
from .policy import compute_q_values
from .state import Net, Scratch

STATE, MOVE = range(2)


@compiled
def _normalize(units: Array, source: int, layer: Layer, rows: int) -> None:
    """Make the layer's inputs of these rows, each divided by its root mean square."""
    for row in range(0, rows * layer.inputs, layer.inputs):
        squares = broadcast(0)
        for at in range(row, row + layer.inputs, WIDTH):
            squares = multiply_add(load(units, source + at), load(units, source + at), squares)
        scale = broadcast(1 / math.sqrt(total(squares) / layer.inputs + RMS_EPSILON))
        for at in range(row, row + layer.inputs, WIDTH):
            scaled = multiply_add(load(units, source + at), scale, broadcast(0))
            store(units, layer.source + at, scaled)


@compiled
def _gate(units: Array, source: int, layer: Layer, rows: int) -> None:
    """Make the layer's inputs of rows twice as long: the ReLU of one half times the other."""
    width = layer.inputs
    for row in range(0, rows * width, width):
        for at in range(0, width, WIDTH):
            gates = load(units, source + 2 * row + at)
            products = multiply_add(gates, load(units, source + 2 * row + width + at), broadcast(0))
            store(units, layer.source + row + at, gated(products, gates))


@compiled
def _run_ending(ending: Net, rows: int) -> None:
    layers, weights, units = ending
    stream, width, head = layers[MOVE].result, layers[MOVE].outputs, layers[len(layers) - 1]
    apply(layers[STATE], 1, weights, units, False)
    apply(layers[MOVE], rows, weights, units, False)
    for row in range(rows):
        add_row(units, layers[STATE].result, stream + row * width, width)
    for number in range(MOVE + 1, len(layers) - 1, 2):
        first, second = layers[number], layers[number + 1]
        _normalize(units, stream, first, rows)
        apply(first, rows, weights, units, False)
        _gate(units, first.result, second, rows)
        apply(second, rows, weights, units, False)
        add_row(units, second.result, stream, rows * width)
    _normalize(units, stream, head, rows)
    apply_head(head, rows, weights, units)


@compiled
def _correct(net: Net, ending: Net, rows: int) -> None:
    """In the last batch, add to the Q-values that `net` has just computed."""
    state = net.units[inputs_at(net, network.STATE, 0) :]
    if len(ending.layers) and state[IS_LAST_BATCH]:
        moves = net.units[inputs_at(net, network.MOVE, 0) :]
        copy_into(ending.units[inputs_at(ending, STATE, 0) : inputs_at(ending, STATE, 1)], state)
        copy_into(ending.units[inputs_at(ending, MOVE, 0) : inputs_at(ending, MOVE, rows)], moves)
        _run_ending(ending, rows)
        for row in range(rows):
            correction = output(ending, len(ending.layers) - 1, row, 0)
            net.units[net.layers[Q_VALUE].result + row] += correction


@compiled
def compute_root_q_values(
    net: Net, ending: Net, game: Game, beliefs: Array, scratch: Scratch, work: Work
) -> int:
    """`compute_q_values`, for a move that is really to be made."""
    listed = compute_q_values(net, game, beliefs, scratch, work)
    if listed > 1:
        _correct(net, ending, listed)
        for number in range(listed):
            scratch.moves[number].value = output(net, Q_VALUE, number, 0)
    return listed


@kernel
def score_rows(
    net: Net, ending: Net, states: Array, starts: Array, moves: Array, q_values: Array
) -> None:
    """Fill (entries,) `q_values`, from the lookahead of a `SparseObservation`."""
    for game in range(len(states)):
        first, count = starts[game], starts[game + 1] - starts[game]
        copy_into(net.units[blank_inputs(net, network.STATE, 0) :], states[game])
        for row in range(count):
            copy_into(net.units[blank_inputs(net, network.MOVE, row) :], moves[first + row])
        run_policy(net, 1, count)
        _correct(net, ending, count)
        for row in range(count):
            q_values[first + row] = output(net, Q_VALUE, row, 0)
