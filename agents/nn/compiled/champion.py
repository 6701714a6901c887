"""The forward passes of the champion's networks, whose inputs are written straight into `units`.

policy  state -> STATE -> CONTEXT --+
        each move -> MOVE ----------+-> JOINT -> DEEP -> Q_VALUE
belief  a seat's move -> BELIEF -> BELIEF_DEEP -> BELIEF_OUT, which is added to the belief so far
value   position -> VALUE -> VALUE_DEEP -> VALUE_OUT, the points still to come for each side

The opponent model is a second `Net`, whose policy has other weights.
"""

from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from .layers import add_row_with_relu, apply, apply_head, clear
from .positions import MAX_MOVES, Net

LAYER_NAMES = (  # in model files, where the Q-value is "rating" and the belief is "clue"
    *("state", "context", "move", "joint", "deep", "rating"),
    *("clue", "clue_deep", "clue_out", "value", "value_deep", "value_out"),
)
STATE, CONTEXT, MOVE, JOINT, DEEP, Q_VALUE = range(6)
BELIEF, BELIEF_DEEP, BELIEF_OUT, VALUE, VALUE_DEEP, VALUE_OUT = range(6, 12)
STATE_INPUTS = 192
MOVE_INPUTS = 128
BELIEF_INPUTS = 192
VALUE_INPUTS = 192
ROWS = MAX_MOVES  # that every layer has room for


@compiled
def inputs_at(net: Net, first: int, row: int) -> int:
    """Where this row of layer `first`'s inputs starts in `units`. Kernels cannot return a slice."""
    return net.layers[first].source + row * net.layers[first].inputs


@compiled
def blank_inputs(net: Net, first: int, row: int) -> int:
    start = inputs_at(net, first, row)
    clear(net.units, start, net.layers[first].inputs)
    return start


@compiled
def copy_into(target: Array, source: Array) -> None:
    """As much as fits. Numba's own `target[:] = source` may allocate, which kernels cannot."""
    for place in range(min(len(target), len(source))):
        target[place] = source[place]


@compiled
def output(net: Net, last: int, row: int, number: int) -> float:
    return net.units[net.layers[last].result + row * net.layers[last].outputs + number]


@compiled
def run_chain(net: Net, first: int, last: int, rows: int) -> None:
    """A ReLU follows each layer but the last."""
    for number in range(first, last + 1):
        apply(net.layers[number], rows, net.weights, net.units, number < last)


@compiled
def run_policy(net: Net, states: int, moves_each: int) -> None:
    run_chain(net, STATE, CONTEXT, states)
    run_chain(net, MOVE, MOVE, states * moves_each)
    context = net.layers[CONTEXT]
    joined = net.layers[MOVE]
    width = net.layers[MOVE].outputs
    for state in range(states):
        for row in range(state * moves_each, (state + 1) * moves_each):
            source = context.result + state * width
            target = joined.result + row * width
            add_row_with_relu(net.units, source, target, width)
    for number in range(JOINT, Q_VALUE):
        apply(net.layers[number], states * moves_each, net.weights, net.units, True)
    apply_head(net.layers[Q_VALUE], states * moves_each, net.weights, net.units)


@kernel
def score_rows(net: Net, states: Array, starts: Array, moves: Array, q_values: Array) -> None:
    """Fill (entries,) `q_values`, from the lookahead of a `SparseObservation`."""
    for game in range(len(states)):
        first = starts[game]
        count = starts[game + 1] - starts[game]
        copy_into(net.units[blank_inputs(net, STATE, 0) :], states[game])
        for row in range(count):
            copy_into(net.units[blank_inputs(net, MOVE, row) :], moves[first + row])
        run_policy(net, 1, count)
        for row in range(count):
            q_values[first + row] = output(net, Q_VALUE, row, 0)
