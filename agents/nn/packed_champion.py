"""The champion's weights: their shapes, their initialisation, and their layout for the kernels."""

import functools

import numpy as np

from tablanette_env.jit.arrays import Array, aligned_zeros, per_thread

from ..io.tensor_file import Tensors
from .compiled import champion as network
from .compiled.champion import LAYER_NAMES, ROWS, Net
from .config import BELIEF_LAYERS, Widths, champion_shapes
from .layout import Layout, require_shapes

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


@functools.cache
def _layout(widths: Widths) -> tuple[Layout, Tensors]:
    """And where each layer's (inputs + 1, outputs) numbers lie in the flat weights."""
    shapes = champion_shapes(widths)
    layout = Layout(len(shapes))
    places = {}
    for number, (name, (inputs, outputs)) in enumerate(shapes.items()):
        is_first = number in _INPUT_LAYERS
        source = layout.room(ROWS, inputs) if is_first else layout.result_of(number - 1)
        if outputs == 1:
            matrix, bias = layout.add_head(number, source, inputs, ROWS)
        else:
            matrix, bias = layout.add(number, source, inputs, outputs, ROWS)
        places[name] = np.ascontiguousarray(np.vstack([matrix.T, bias]))
    return layout, places


class Packed:
    """The networks' weights in one flat array, with each thread's own scratch."""

    def __init__(self, widths: Widths, weights: Tensors, reads_playouts: bool = False) -> None:
        layout, self._places = _layout(widths)
        self.reads_playouts = reads_playouts
        self.layers = layout.layers
        self.unit_count = layout.unit_count
        self.flat = aligned_zeros(layout.weight_count, np.float32)
        self._units = per_thread(lambda: aligned_zeros(layout.unit_count, np.float32))
        self.set(weights)

    @property
    def net(self) -> Net:
        return Net(self.layers, self.flat, self._units(), self.reads_playouts)

    def set(self, weights: Tensors) -> None:
        require_shapes(weights, self._places)
        for name, places in self._places.items():
            self.flat[places] = weights[name]

    def unpack(self, flat: Array) -> Tensors:
        """The reverse of `set`, for weights or their gradient."""
        return {name: flat.take(places) for name, places in self._places.items()}
