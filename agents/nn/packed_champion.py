"""The champion's weights: their shapes, their initialisation, and their layout for the kernels."""

import numpy as np

from tablanette_env.jit.arrays import Array, aligned_zeros, per_thread

from ..io.tensor_file import MisfitError, Tensors
from .compiled import champion as network
from .compiled.champion import LAYER_NAMES, ROWS, Net
from .compiled.layers import LAYER
from .compiled.simd import WIDTH, padded
from .config import BELIEF_LAYERS, Widths, champion_shapes

OPPONENT_MODEL = "mimic"  # the prefix of its layers' names in files
_INPUT_LAYERS = (network.STATE, network.MOVE, network.BELIEF, network.VALUE)
_OUTPUT_LAYERS = ("rating", "clue_out", "value_out")


def network_layers(weights: Tensors) -> Tensors:
    """Those of the Q-network, the belief network and the value network."""
    return {name: values for name, values in weights.items() if name in LAYER_NAMES}


def initial_weights(widths: Widths, seed: int) -> Tensors:
    """A layer's last row is its bias. The outputs start at 0."""
    rng = np.random.default_rng(seed)
    weights = {}
    for name, (inputs, outputs) in champion_shapes(widths).items():
        weights[name] = np.zeros((inputs + 1, outputs), np.float32)
        if name not in _OUTPUT_LAYERS:
            weights[name][:-1] = rng.normal(0, (1.5 / inputs) ** 0.5, (inputs, outputs))
    return weights


def widened(weights: Tensors, fresh: Tensors) -> Tensors:
    """`fresh`, changed so as to compute what the narrower `weights` do (Net2Net).

    New units keep their random inputs, and feed the old ones by weights of 0.
    """
    grown = {name: layer.copy() for name, layer in fresh.items()}
    for name, layer in grown.items():
        old = weights.get(name)
        if old is not None and np.greater_equal(old.shape, layer.shape).all():
            grown[name] = old.copy()
        elif old is not None:
            columns = layer[:, : old.shape[1]]
            columns[:] = 0
            columns[: len(old) - 1], columns[-1] = old[:-1], old[-1]
    return grown


def with_belief_of(widths: Widths, weights: Tensors) -> Widths:
    """A network keeps the belief that it was given, which may be of another width than its own."""
    shape = weights[BELIEF_LAYERS[0]].shape if BELIEF_LAYERS[0] in weights else ()
    return widths.model_copy(update={"belief": shape[1]}) if len(shape) == 2 else widths


class Packed:
    """The networks' weights in one flat array, with each thread's own scratch."""

    def __init__(self, widths: Widths, weights: Tensors, reads_playouts: bool = False) -> None:
        self._shapes = champion_shapes(widths)
        self.reads_playouts = reads_playouts
        self.layers = np.zeros(len(self._shapes), LAYER)
        size = units = 0
        for number, (inputs, outputs) in enumerate(self._shapes.values()):
            room = 1 if outputs == 1 else padded(outputs)
            if number in _INPUT_LAYERS:
                source = units
                units = units + ROWS * inputs
            else:
                source = self.layers["result"][number - 1]
            self.layers[number] = inputs, room, size, size + inputs * room, source, units
            size += inputs * room + padded(room)
            units += padded(ROWS * room)
        self.unit_count = units
        self.flat = aligned_zeros(size, np.float32)
        self._units = per_thread(lambda: aligned_zeros(units, np.float32))
        self.set(weights)

    @property
    def net(self) -> Net:
        return Net(self.layers, self.flat, self._units(), self.reads_playouts)

    def set(self, weights: Tensors) -> None:
        wanted = {name: (inputs + 1, outputs) for name, (inputs, outputs) in self._shapes.items()}
        if {name: values.shape for name, values in weights.items()} != wanted:
            raise MisfitError
        for number, name in enumerate(self._shapes):
            matrix, bias = self._parts(self.flat, number)
            padded = np.zeros((len(weights[name]), len(bias)), np.float32)
            padded[:, : wanted[name][1]] = weights[name]
            matrix[:], bias[:] = padded[:-1].reshape(matrix.shape), padded[-1]

    def unpack(self, flat: Array) -> Tensors:
        """The reverse of `set`, for weights or their gradient."""
        tensors = {}
        for number, (name, (inputs, outputs)) in enumerate(self._shapes.items()):
            matrix, bias = self._parts(flat, number)
            tensors[name] = np.vstack([matrix.reshape(inputs, -1), bias])[:, :outputs].copy()
        return tensors

    def _parts(self, flat: Array, number: int) -> tuple[Array, Array]:
        """Views: the matrix as (inputs, blocks, SIMD width), and the bias."""
        inputs, outputs, matrix, bias, _, _ = self.layers[number].item()
        blocks = flat[matrix:bias].reshape(-1, inputs, min(outputs, WIDTH))
        return blocks.transpose(1, 0, 2), flat[bias : bias + outputs]
