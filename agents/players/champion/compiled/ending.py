"""The ending network's forward pass. It replaces the Q-values of a two-player deal's last batch.

    state -> STATE --+
    move -> MOVE ----+-> ReLU -> residual blocks of two layers -> the Q-value

It costs about twenty times what the small Q-network does, so no rollout uses it. A model that has
none has a `Net` with no layers.
"""

from agents.nn.compiled.layers import add_row_with_relu, apply, apply_head
from agents.nn.config import IS_LAST_BATCH
from tablanette_env.engine.api import Game, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from . import network
from .network import Q_VALUE, blank_inputs, copy_into, inputs_at, output, run_policy
from .policy import compute_q_values
from .state import Net, Scratch

STATE, MOVE = range(2)


@compiled
def _run_ending(ending: Net, rows: int) -> None:
    layers, weights, units = ending
    width = layers[MOVE].outputs
    apply(layers[STATE], 1, weights, units, False)
    apply(layers[MOVE], rows, weights, units, False)
    for row in range(rows):
        add_row_with_relu(units, layers[STATE].result, layers[MOVE].result + row * width, width)
    for first in range(MOVE + 1, len(layers) - 1, 2):
        apply(layers[first], rows, weights, units, True)
        apply(layers[first + 1], rows, weights, units, False)
        add_row_with_relu(units, layers[first].source, layers[first + 1].result, rows * width)
    apply_head(layers[len(layers) - 1], rows, weights, units)


@compiled
def _revise(net: Net, ending: Net, rows: int) -> None:
    """In the last batch, write over the Q-values that `net` has just computed."""
    state = net.units[inputs_at(net, network.STATE, 0) :]
    if len(ending.layers) and state[IS_LAST_BATCH]:
        moves = net.units[inputs_at(net, network.MOVE, 0) :]
        copy_into(ending.units[inputs_at(ending, STATE, 0) : inputs_at(ending, STATE, 1)], state)
        copy_into(ending.units[inputs_at(ending, MOVE, 0) : inputs_at(ending, MOVE, rows)], moves)
        _run_ending(ending, rows)
        for row in range(rows):
            value = output(ending, len(ending.layers) - 1, row, 0)
            net.units[net.layers[Q_VALUE].result + row] = value


@compiled
def compute_root_q_values(
    net: Net, ending: Net, game: Game, beliefs: Array, scratch: Scratch, work: Work
) -> int:
    """`compute_q_values`, for a move that is really to be made."""
    listed = compute_q_values(net, game, beliefs, scratch, work)
    if listed > 1:
        _revise(net, ending, listed)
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
        _revise(net, ending, count)
        for row in range(count):
            q_values[first + row] = output(net, Q_VALUE, row, 0)
