"""Linear layers, forwards and backwards, that skip every input that is 0.

Most are: the observation is sparse, and a ReLU silences about half of its units. That, and staying
in the cache, makes these faster than dense matrix products of this size.

All arrays are flat float32, and a LAYER says where its parts lie. Sizes are whole SIMD vectors.
`weights` and `gradient` have one layout, and so have `units` and `errors`, the loss's derivative
by each unit.
"""

from typing import Any, TypeAlias

import numpy as np

from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import lowest_bit
from tablanette_env.jit.compiler import compiled

from .simd import WIDTH, add, broadcast, gated, load, multiply_add, nonzero_bits, store, total

Layer: TypeAlias = Any  # one LAYER record

LAYER = np.dtype(
    [
        ("inputs", np.int64),
        ("outputs", np.int64),  # 1 for a head
        # In `weights`: (outputs / WIDTH, inputs, WIDTH), or a head's (inputs,)
        ("matrix", np.int64),
        ("bias", np.int64),  # in `weights`: (outputs,)
        ("source", np.int64),  # in `units`: (rows, inputs)
        ("result", np.int64),  # in `units`: (rows, outputs)
    ]
)


@compiled
def _add_product(sums: Any, flat: Array, row: int, length: int, matrices: Array, block: int) -> Any:
    """`sums`, plus the row at `row` of `flat` times the (length, WIDTH) matrix at `block`."""
    for chunk in range(0, length, WIDTH):
        bits = nonzero_bits(load(flat, row + chunk))
        while bits:
            place = chunk + lowest_bit(bits)
            bits &= bits - 1
            factor = broadcast(flat[np.uint64(row + place)])
            sums = multiply_add(factor, load(matrices, block + place * WIDTH), sums)
    return sums


@compiled
def apply(layer: Layer, rows: int, weights: Array, units: Array, with_relu: bool) -> None:
    inputs = layer.inputs
    outputs = layer.outputs
    source = layer.source
    result = layer.result
    for column in range(0, outputs, WIDTH):
        bias = layer.bias + column
        block = layer.matrix + column * inputs
        for row in range(rows):
            sums = load(weights, bias)
            sums = _add_product(sums, units, source + row * inputs, inputs, weights, block)
            store(units, result + row * outputs + column, gated(sums, sums) if with_relu else sums)


@compiled
def add_gradient(layer: Layer, rows: int, units: Array, errors: Array, gradient: Array) -> None:
    inputs = layer.inputs
    outputs = layer.outputs
    source = layer.source
    matrix = layer.matrix
    for column in range(0, outputs, WIDTH):
        for row in range(rows):
            error = load(errors, layer.result + row * outputs + column)
            store(gradient, layer.bias + column, add(error, load(gradient, layer.bias + column)))
            for chunk in range(0, inputs, WIDTH):
                at = source + row * inputs + chunk
                block = matrix + column * inputs + chunk * WIDTH
                bits = nonzero_bits(load(units, at))
                while bits:
                    lane = lowest_bit(bits)
                    bits &= bits - 1
                    factor = broadcast(units[np.uint64(at + lane)])
                    place = block + lane * WIDTH
                    store(gradient, place, multiply_add(factor, error, load(gradient, place)))


@compiled
def pass_back(
    layer: Layer, rows: int, transposed: Array, units: Array, errors: Array, adds: bool
) -> None:
    """Set the errors of the source, which a ReLU has gated; or with `adds`, add to them."""
    inputs = layer.inputs
    outputs = layer.outputs
    source = layer.source
    result = layer.result
    for column in range(0, inputs, WIDTH):
        block = layer.matrix + column * outputs
        for row in range(rows):
            at = source + row * inputs + column
            sums = load(errors, at) if adds else broadcast(0)
            sums = _add_product(sums, errors, result + row * outputs, outputs, transposed, block)
            store(errors, at, gated(sums, load(units, at)))


@compiled
def transpose(layer: Layer, weights: Array, transposed: Array) -> None:
    inputs = layer.inputs
    outputs = layer.outputs
    matrix = layer.matrix
    for chunk in range(0, inputs, WIDTH):
        for column in range(0, outputs, WIDTH):
            old = weights[matrix + column * inputs + chunk * WIDTH :]
            new = transposed[matrix + chunk * outputs + column * WIDTH :]
            for output in range(WIDTH):
                for lane in range(WIDTH):
                    new[output * WIDTH + lane] = old[lane * WIDTH + output]


@compiled
def clear(flat: Array, first: int, length: int) -> None:
    for at in range(first, first + length, WIDTH):
        store(flat, at, broadcast(0))


@compiled
def add_row_with_relu(flat: Array, source: int, target: int, length: int) -> None:
    for at in range(0, length, WIDTH):
        sums = add(load(flat, source + at), load(flat, target + at))
        store(flat, target + at, gated(sums, sums))


@compiled
def add_row(flat: Array, source: int, target: int, length: int) -> None:
    for at in range(0, length, WIDTH):
        store(flat, target + at, add(load(flat, source + at), load(flat, target + at)))


@compiled
def apply_head(head: Layer, rows: int, weights: Array, units: Array) -> None:
    for row in range(rows):
        sums = broadcast(0)
        for chunk in range(0, head.inputs, WIDTH):
            source = load(units, head.source + row * head.inputs + chunk)
            sums = multiply_add(source, load(weights, head.matrix + chunk), sums)
        units[head.result + row] = total(sums) + weights[head.bias]


@compiled
def head_back(
    head: Layer, rows: int, weights: Array, units: Array, errors: Array, gradient: Array
) -> None:
    """Add to the head's gradient, and set the errors of its source, which a ReLU has gated."""
    for row in range(rows):
        gradient[head.bias] += errors[head.result + row]
        error = broadcast(errors[head.result + row])
        for chunk in range(0, head.inputs, WIDTH):
            at = head.source + row * head.inputs + chunk
            place = head.matrix + chunk
            source = load(units, at)
            store(gradient, place, multiply_add(source, error, load(gradient, place)))
            store(
                errors, at, gated(multiply_add(load(weights, place), error, broadcast(0)), source)
            )
