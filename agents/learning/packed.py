"""Lays a scorer's weights out for the compiled layers, and runs it. This needs no torch."""

import threading

import numpy as np

from tablanette_env.engine.actions import ACTIONS
from tablanette_env.engine.cardsets import KINDS
from tablanette_env.engine.layout import PREVIEW
from tablanette_env.engine.state import Array
from tablanette_env.engine.workspace import aligned_zeros
from tablanette_env.threads import Threads

from .compiled import scorer
from .compiled.lanes import LANES
from .compiled.layers import LAYER
from .compiled.observing import MOST_LEGAL, Sight
from .compiled.scorer import TILE, Net
from .config import NetworkConfig
from .sight import HIDDEN_SIZE, INPUT_SIZE
from .tensor_file import MisfitError, Tensors

_ENTRIES = TILE * MOST_LEGAL
_PREVIEW_INPUTS = KINDS + PREVIEW.itemsize - 1  # the kind as a one-hot, and the other columns


class PackedScorer:
    """`places` says where each of torch's parameters lies in `net.weights`, by its name.

    A critic's names begin with "critic/". The padding is 0, and stays 0 in training.
    """

    def __init__(self, config: NetworkConfig, previews: bool, critic_width: int = 0) -> None:
        self.places: Tensors = {}
        self._layers = np.zeros(scorer.CARDS + config.layers, LAYER)
        self._weights = self._units = 0
        narrow = config.action_width

        cards, inputs = self._room(TILE, INPUT_SIZE), INPUT_SIZE
        for depth in range(config.layers):
            cards = self._add(
                scorer.CARDS + depth, f"cards.{2 * depth}", cards, inputs, config.width
            )
            inputs = config.width
        self._add(scorer.CONTEXT, "context", cards, inputs, narrow)
        value = self._add(scorer.VALUE, "value.0", cards, inputs, narrow)
        self._add_head(scorer.VALUE_HEAD, "value.2", value, narrow)

        inputs = ACTIONS + _PREVIEW_INPUTS * previews
        entry = self._add(
            scorer.ENTRY, "row", self._room(_ENTRIES, inputs), inputs, narrow, _ENTRIES
        )
        both, bias = self.places.pop("row.weight"), self.places.pop("row.bias")
        self.places["action.weight"] = both[:, :ACTIONS].T
        self.places |= {"row.weight": both[:, ACTIONS:], "row.bias": bias} if previews else {}
        self.unused = bias[: 0 if previews else None]  # a bias that the torch network lacks
        hidden = self._add(scorer.SCORE, "score.1", entry, narrow, narrow, _ENTRIES)
        self._add_head(scorer.SCORE_HEAD, "score.3", hidden, narrow, _ENTRIES)

        if width := critic_width:
            inputs = INPUT_SIZE + HIDDEN_SIZE
            first = self._add(
                scorer.CRITIC, "critic/layers.0", self._room(TILE, inputs), inputs, width
            )
            second = self._add(scorer.CRITIC_2, "critic/layers.2", first, width, width)
            self._add_head(scorer.CRITIC_HEAD, "critic/layers.4", second, width)
        sizes = INPUT_SIZE, PREVIEW.itemsize, INPUT_SIZE + HIDDEN_SIZE
        self.net = Net(self._layers, self.zeros(), *(np.ones(size, np.float32) for size in sizes))

    def zeros(self, parts: int = 1) -> Array:
        """Room for the weights, or for something laid out as they are."""
        return aligned_zeros(parts * self._weights, np.float32)

    def set_weights(self, weights: Tensors) -> None:
        """Raises a MisfitError if they are not this network's."""
        scales = {"field_scale": self.net.field_scale, "row_scale": self.net.row_scale}
        if self._layers[scorer.CRITIC]["inputs"]:
            scales["critic/field_scale"] = self.net.critic_scale[:INPUT_SIZE]
        shapes = [
            {name: t.shape for name, t in each.items()} for each in (weights, self.places | scales)
        ]
        if shapes[0] != shapes[1]:
            raise MisfitError
        for name, places in self.places.items():
            self.net.weights[places] = weights[name]
        for name, scale in scales.items():
            scale[:] = weights[name]

    def score(self, sight: Sight, threads: Threads) -> tuple[Array, Array]:
        """(entries,) logits and (games,) values. A critic needs the sight's hidden cards."""
        games = np.arange(len(sight.inputs))
        logits, values = np.empty(len(sight.actions), np.float32), np.empty(len(games), np.float32)
        arguments, tiles = (self.net, sight, games, logits, values), -(-len(games) // TILE)
        threads.run(scorer.score, arguments, tiles, share=1, least=1, scratch=self.scratch)
        return logits, values

    def scratch(self) -> Array:
        """This thread's room for a tile's units, and as much again for their errors."""
        if len(_PER_THREAD.scratch) < 2 * self._units:
            _PER_THREAD.scratch = aligned_zeros(2 * self._units, np.float32)
        return _PER_THREAD.scratch

    def _room(self, rows: int, size: int) -> int:
        first = self._units
        self._units += _padded(rows * (1 if size == 0 else _padded(size)))
        return first

    def _take(self, count: int) -> Array:
        places = self._weights + np.arange(count)
        self._weights += _padded(count)
        return places

    def _add(
        self, number: int, name: str, source: int, inputs: int, outputs: int, rows: int = TILE
    ) -> int:
        """Returns where the layer's result lies."""
        wide, high = _padded(inputs), _padded(outputs)
        matrix, bias, result = self._take(wide * high), self._take(high), self._room(rows, outputs)
        self._layers[number] = wide, high, matrix[0], bias[0], source, result
        by_output = matrix.reshape(-1, wide, LANES).transpose(0, 2, 1).reshape(high, wide)
        self.places |= {
            f"{name}.weight": by_output[:outputs, :inputs],
            f"{name}.bias": bias[:outputs],
        }
        return result

    def _add_head(self, number: int, name: str, source: int, inputs: int, rows: int = TILE) -> None:
        matrix, bias = self._take(inputs), self._take(1)
        self._layers[number] = _padded(inputs), 1, matrix[0], bias[0], source, self._room(rows, 0)
        self.places |= {f"{name}.weight": matrix[None], f"{name}.bias": bias}


def _padded(size: int) -> int:
    return -(-size // LANES) * LANES


class _PerThread(threading.local):
    scratch = np.zeros(0, np.float32)


_PER_THREAD = _PerThread()
