"""Backpropagates the champion's three losses, summed over a set of samples.

policy  half the squared error of the difference between two moves' Q-values
belief  the negative log-likelihood of the true hand
value   half the squared error of each side's points
"""

from typing import NamedTuple

from tablanette_env.engine.api import KINDS, count, log_loss
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from .....nn.compiled import champion as network
from .....nn.compiled.belief import MAX_LOG_WEIGHT, write_updated
from .....nn.compiled.champion import Q_VALUE, Net, copy_into, inputs_at, output
from .....nn.compiled.layers import add_gradient, add_row, clear, head_back, pass_back, transpose
from .....nn.compiled.positions import Scratch
from .paired_rollouts import Samples

LOSSES = ("policy_loss", "belief_loss", "value_loss")
_CHUNK = 32  # samples in one forward and backward pass


class GradientBuffers(NamedTuple):
    transposed: Array  # the weights, for passing errors back
    errors: Array  # laid out as the units are
    gradient: Array  # laid out as the weights are
    losses: Array  # by LOSSES
    belief: Array  # scratch


@kernel
def transpose_all(net: Net, transposed: Array) -> None:
    for number in range(len(net.layers)):
        if number != Q_VALUE:
            transpose(net.layers[number], net.weights, transposed)


@kernel
def backward(net: Net, samples: Samples, sides: int, out: GradientBuffers, scratch: Array) -> None:
    """Add to `out.gradient` and `out.losses`."""
    stats = samples.stats[0]
    for first in range(0, stats.policy, _CHUNK):
        _policy_loss(net, samples.policy[first : min(first + _CHUNK, stats.policy)], out)
    for first in range(0, stats.belief, _CHUNK):
        chunk = samples.belief[first : min(first + _CHUNK, stats.belief)]
        _belief_loss(net, chunk, out, scratch[0])
    for first in range(0, stats.value, _CHUNK):
        _value_loss(net, samples.value[first : min(first + _CHUNK, stats.value)], sides, out)


@compiled
def _blank_errors(net: Net, last: int, row: int, out: GradientBuffers) -> int:
    layer = net.layers[last]
    clear(out.errors, layer.result + row * layer.outputs, layer.outputs)
    return layer.result + row * layer.outputs


@compiled
def _back_through(net: Net, first: int, last: int, rows: int, out: GradientBuffers) -> None:
    for number in range(last, first - 1, -1):
        add_gradient(net.layers[number], rows, net.units, out.errors, out.gradient)
        if number > first:
            pass_back(net.layers[number], rows, out.transposed, net.units, out.errors, False)


@compiled
def _policy_loss(net: Net, pairs: Array, out: GradientBuffers) -> None:
    for row in range(len(pairs)):
        copy_into(net.units[inputs_at(net, network.STATE, row) :], pairs[row].state)
        copy_into(net.units[inputs_at(net, network.MOVE, 2 * row) :], pairs[row].moves[0])
        copy_into(net.units[inputs_at(net, network.MOVE, 2 * row + 1) :], pairs[row].moves[1])
    network.run_policy(net, len(pairs), 2)
    head = net.layers[Q_VALUE]
    for row in range(len(pairs)):
        predicted = output(net, Q_VALUE, 2 * row, 0) - output(net, Q_VALUE, 2 * row + 1, 0)
        error = predicted - pairs[row].advantage
        out.errors[head.result + 2 * row] = error
        out.errors[head.result + 2 * row + 1] = -error
        out.losses[0] += error * error / 2
    head_back(head, 2 * len(pairs), net.weights, net.units, out.errors, out.gradient)
    _back_through(net, network.MOVE, network.DEEP, 2 * len(pairs), out)
    joined = net.layers[network.MOVE]
    context = net.layers[network.CONTEXT]
    width = joined.outputs
    clear(out.errors, context.result, len(pairs) * width)
    for row in range(2 * len(pairs)):
        add_row(out.errors, joined.result + row * width, context.result + row // 2 * width, width)
    _back_through(net, network.STATE, network.CONTEXT, len(pairs), out)


@compiled
def _belief_loss(net: Net, samples: Array, out: GradientBuffers, scratch: Scratch) -> None:
    for row in range(len(samples)):
        copy_into(net.units[inputs_at(net, network.BELIEF, row) :], samples[row].inputs)
    network.run_chain(net, network.BELIEF, network.BELIEF_OUT, len(samples))
    for row in range(len(samples)):
        write_updated(net, row, out.belief)
        out.losses[1] += log_loss(out.belief, samples[row].pool, samples[row].hand, scratch)
        errors = out.errors[_blank_errors(net, network.BELIEF_OUT, row, out) :]
        for kind in range(KINDS):
            copies = count(samples[row].hand, kind)
            errors[kind] = scratch.holds[0, kind] - min(1, copies)
            errors[KINDS + kind] = scratch.extras[0, kind] - max(0, copies - 1)
        for place in range(2 * KINDS):  # where a log-weight is clipped, only a pull back counts
            if abs(out.belief[place]) >= MAX_LOG_WEIGHT and errors[place] * out.belief[place] < 0:
                errors[place] = 0
    _back_through(net, network.BELIEF, network.BELIEF_OUT, len(samples), out)


@compiled
def _value_loss(net: Net, samples: Array, sides: int, out: GradientBuffers) -> None:
    for row in range(len(samples)):
        copy_into(net.units[inputs_at(net, network.VALUE, row) :], samples[row].inputs)
    network.run_chain(net, network.VALUE, network.VALUE_OUT, len(samples))
    for row in range(len(samples)):
        errors = out.errors[_blank_errors(net, network.VALUE_OUT, row, out) :]
        for side in range(sides):
            errors[side] = output(net, network.VALUE_OUT, row, side) - samples[row].targets[side]
            out.losses[2] += errors[side] ** 2 / 2
    _back_through(net, network.VALUE, network.VALUE_OUT, len(samples), out)
