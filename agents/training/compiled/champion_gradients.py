"""The gradients of the three losses, summed over a round's lessons.

policy  half the squared error of the gap between two moves' ratings
belief  -log of the true hand's chance
value   half the squared error of each side's points
"""

from typing import NamedTuple

from tablanette_env.engine.api import KINDS, count
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from ...nn.compiled.layers import add_gradient, add_row, clear, head_back, pass_back, transpose
from ...players.champion.compiled.belief import SUREST, write_revised
from ...players.champion.compiled.hand_probabilities import surprise
from ...players.champion.compiled.network import (
    CLUE,
    CLUE_OUT,
    CONTEXT,
    DEEP,
    MOVE,
    RATING,
    STATE,
    VALUE,
    VALUE_OUT,
    Net,
    output,
    run_chain,
    run_policy,
)
from ...players.champion.compiled.state import Scratch
from .paired_rollouts import Samples

LOSSES = ("policy_loss", "belief_loss", "value_loss")
_CHUNK = 32  # lessons at once


class Tape(NamedTuple):
    transposed: Array  # the weights, for passing errors back
    errors: Array  # laid out as the units are
    gradient: Array  # laid out as the weights are
    losses: Array  # by LOSSES
    belief: Array  # scratch


@kernel
def transpose_all(net: Net, transposed: Array) -> None:
    for number in range(len(net.layers)):
        if number != RATING:
            transpose(net.layers[number], net.weights, transposed)


@kernel
def learn(net: Net, lessons: Samples, sides: int, tape: Tape, minds: Array) -> None:
    """Add to `tape.gradient` and `tape.losses`."""
    tally = lessons.tally[0]
    for first in range(0, tally.pairs, _CHUNK):
        _learn_pairs(net, lessons.pairs[first : min(first + _CHUNK, tally.pairs)], tape)
    for first in range(0, tally.hands, _CHUNK):
        _learn_hands(net, lessons.hands[first : min(first + _CHUNK, tally.hands)], tape, minds[0])
    for first in range(0, tally.outcomes, _CHUNK):
        _learn_outcomes(
            net, lessons.outcomes[first : min(first + _CHUNK, tally.outcomes)], sides, tape
        )


@compiled
def _set_inputs(net: Net, first: int, row: int, inputs: Array) -> None:
    start = net.layers[first].source + row * len(inputs)
    for place in range(len(inputs)):
        net.units[start + place] = inputs[place]


@compiled
def _blank_errors(net: Net, last: int, row: int, tape: Tape) -> int:
    layer = net.layers[last]
    clear(tape.errors, layer.result + row * layer.outputs, layer.outputs)
    return layer.result + row * layer.outputs


@compiled
def _back_through(net: Net, first: int, last: int, rows: int, tape: Tape) -> None:
    for number in range(last, first - 1, -1):
        add_gradient(net.layers[number], rows, net.units, tape.errors, tape.gradient)
        if number > first:
            pass_back(net.layers[number], rows, tape.transposed, net.units, tape.errors, False)


@compiled
def _learn_pairs(net: Net, pairs: Array, tape: Tape) -> None:
    for row in range(len(pairs)):
        _set_inputs(net, STATE, row, pairs[row].state)
        _set_inputs(net, MOVE, 2 * row, pairs[row].moves[0])
        _set_inputs(net, MOVE, 2 * row + 1, pairs[row].moves[1])
    run_policy(net, len(pairs), 2)
    head, joined, context = net.layers[RATING], net.layers[MOVE], net.layers[CONTEXT]
    for row in range(len(pairs)):
        gap = output(net, RATING, 2 * row, 0) - output(net, RATING, 2 * row + 1, 0)
        error = gap - pairs[row].gap
        tape.errors[head.result + 2 * row], tape.errors[head.result + 2 * row + 1] = error, -error
        tape.losses[0] += error * error / 2
    head_back(head, 2 * len(pairs), net.weights, net.units, tape.errors, tape.gradient)
    _back_through(net, MOVE, DEEP, 2 * len(pairs), tape)
    width = joined.outputs
    clear(tape.errors, context.result, len(pairs) * width)
    for row in range(2 * len(pairs)):
        add_row(tape.errors, joined.result + row * width, context.result + row // 2 * width, width)
    _back_through(net, STATE, CONTEXT, len(pairs), tape)


@compiled
def _learn_hands(net: Net, hands: Array, tape: Tape, mind: Scratch) -> None:
    for row in range(len(hands)):
        _set_inputs(net, CLUE, row, hands[row].inputs)
    run_chain(net, CLUE, CLUE_OUT, len(hands))
    for row in range(len(hands)):
        write_revised(net, row, tape.belief)
        tape.losses[1] += surprise(tape.belief, hands[row].pool, hands[row].hand, mind)
        errors = tape.errors[_blank_errors(net, CLUE_OUT, row, tape) :]
        for kind in range(KINDS):
            copies = count(hands[row].hand, kind)
            errors[kind] = mind.holds[0, kind] - min(1, copies)
            errors[KINDS + kind] = mind.spares[0, kind] - max(0, copies - 1)
        for place in range(2 * KINDS):  # at the limit, only a pull back inside counts
            if abs(tape.belief[place]) >= SUREST and errors[place] * tape.belief[place] < 0:
                errors[place] = 0
    _back_through(net, CLUE, CLUE_OUT, len(hands), tape)


@compiled
def _learn_outcomes(net: Net, outcomes: Array, sides: int, tape: Tape) -> None:
    for row in range(len(outcomes)):
        _set_inputs(net, VALUE, row, outcomes[row].inputs)
    run_chain(net, VALUE, VALUE_OUT, len(outcomes))
    for row in range(len(outcomes)):
        errors = tape.errors[_blank_errors(net, VALUE_OUT, row, tape) :]
        for side in range(sides):
            errors[side] = output(net, VALUE_OUT, row, side) - outcomes[row].targets[side]
            tape.losses[2] += errors[side] ** 2 / 2
    _back_through(net, VALUE, VALUE_OUT, len(outcomes), tape)
