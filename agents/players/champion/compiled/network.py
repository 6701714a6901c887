"""The networks, forwards. Their inputs are written straight into `units`.

policy  state -> STATE -> CONTEXT --+
        each move -> MOVE ----------+-> JOINT -> DEEP -> RATING
belief  a seat's move -> CLUE -> CLUE_DEEP -> CLUE_OUT, which is added to the belief so far
value   position -> VALUE -> VALUE_DEEP -> VALUE_OUT, the points still to come for each side
mimic   a second `Net`, whose policy has other weights
"""

from typing import NamedTuple

from agents.nn.compiled.layers import add_row_with_relu, apply, apply_head, clear
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled

from .state import MOST_MOVES

LAYER_NAMES = (
    *("state", "context", "move", "joint", "deep", "rating"),
    *("clue", "clue_deep", "clue_out", "value", "value_deep", "value_out"),
)
STATE, CONTEXT, MOVE, JOINT, DEEP, RATING = range(6)
CLUE, CLUE_DEEP, CLUE_OUT, VALUE, VALUE_DEEP, VALUE_OUT = range(6, 12)
POLICY_LAYERS = LAYER_NAMES[: RATING + 1]
STATE_INPUTS, MOVE_INPUTS, CLUE_INPUTS, VALUE_INPUTS = 192, 128, 192, 192
ROWS = MOST_MOVES  # that every layer has room for


class Net(NamedTuple):
    layers: Array  # LAYER records
    weights: Array
    units: Array  # scratch of one thread


@compiled
def blank_inputs(net: Net, first: int, row: int) -> int:
    """Clear a row of layer `first`'s inputs, and return its place in `units`."""
    layer = net.layers[first]
    clear(net.units, layer.source + row * layer.inputs, layer.inputs)
    return layer.source + row * layer.inputs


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
    context, joined, width = net.layers[CONTEXT], net.layers[MOVE], net.layers[MOVE].outputs
    for state in range(states):
        for row in range(state * moves_each, (state + 1) * moves_each):
            source, target = context.result + state * width, joined.result + row * width
            add_row_with_relu(net.units, source, target, width)
    for number in range(JOINT, RATING):
        apply(net.layers[number], states * moves_each, net.weights, net.units, True)
    apply_head(net.layers[RATING], states * moves_each, net.weights, net.units)
