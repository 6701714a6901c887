"""Lays a scorer's weights out for the compiled layers, and runs it. This needs no torch."""

import numpy as np

from tablanette_env.game.descriptions import GameDescription
from tablanette_env.jit.arrays import Array, aligned_zeros, per_thread
from tablanette_env.jit.threads import Threads
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import SparseObservation

from ..io.tensor_file import MisfitError, Tensors
from .compiled import scorer
from .compiled.layers import LAYER
from .compiled.scorer import TILE, Net
from .compiled.simd import WIDTH, padded
from .config import NetworkConfig

_scratch = per_thread(lambda: [np.zeros(0, np.float32)])  # as large as any network has needed


def has_compiled_form(config: NetworkConfig, options: ObservationOptions) -> bool:
    is_plain = not (options.lookahead or options.history) and config.temperature == 1
    return config.kind == "scorer" and is_plain


class PackedScorer:
    """`places` says where each of torch's parameters lies in `net.weights`, by its name.

    A critic's names begin with "critic/". The padding is 0, and stays 0 in training.
    """

    def __init__(
        self, game: GameDescription, config: NetworkConfig, previews: bool, critic_width: int = 0
    ) -> None:
        self.places: Tensors = {}
        self._layers = np.zeros(scorer.CARDS + config.layers, LAYER)
        self._weights = self._units = 0
        narrow = config.action_width
        entries = TILE * game.max_legal_actions
        actions = len(game.actions)
        kinds = len(game.kinds)

        cards = self._room(TILE, game.input_size)
        inputs = game.input_size
        for depth in range(config.layers):
            cards = self._add(
                scorer.CARDS + depth, f"cards.{2 * depth}", cards, inputs, config.width
            )
            inputs = config.width
        self._add(scorer.CONTEXT, "context", cards, inputs, narrow)
        value = self._add(scorer.VALUE, "value.0", cards, inputs, narrow)
        self._add_head(scorer.VALUE_HEAD, "value.2", value, narrow)

        inputs = actions + (kinds + game.preview_size - 1) * previews  # the kind as a one-hot
        entry = self._add(scorer.ENTRY, "row", self._room(entries, inputs), inputs, narrow, entries)
        both = self.places.pop("row.weight")
        bias = self.places.pop("row.bias")
        self.places["action.weight"] = both[:, :actions].T
        self.places |= {"row.weight": both[:, actions:], "row.bias": bias} if previews else {}
        self.unused = bias[: 0 if previews else None]  # a bias that the torch network lacks
        hidden = self._add(scorer.SCORE, "score.1", entry, narrow, narrow, entries)
        self._add_head(scorer.SCORE_HEAD, "score.3", hidden, narrow, entries)

        if width := critic_width:
            inputs = game.input_size + game.hidden_size
            first = self._add(
                scorer.CRITIC, "critic/layers.0", self._room(TILE, inputs), inputs, width
            )
            second = self._add(scorer.CRITIC_2, "critic/layers.2", first, width, width)
            self._add_head(scorer.CRITIC_HEAD, "critic/layers.4", second, width)
        sizes = game.input_size, game.preview_size, game.input_size + game.hidden_size
        scales = (np.ones(size, np.float32) for size in sizes)
        self.net = Net(actions, kinds, self._layers, self.zeros(), *scales)

    def zeros(self, parts: int = 1) -> Array:
        """Room for the weights, or for something laid out as they are."""
        return aligned_zeros(parts * self._weights, np.float32)

    def set_weights(self, weights: Tensors) -> None:
        """Raises a MisfitError if they are not this network's."""
        scales = {"field_scale": self.net.field_scale, "row_scale": self.net.row_scale}
        if self._layers[scorer.CRITIC]["inputs"]:
            scales["critic/field_scale"] = self.net.critic_scale[: len(self.net.field_scale)]
        shapes = [
            {name: t.shape for name, t in each.items()} for each in (weights, self.places | scales)
        ]
        if shapes[0] != shapes[1]:
            raise MisfitError
        for name, places in self.places.items():
            self.net.weights[places] = weights[name]
        for name, scale in scales.items():
            scale[:] = weights[name]

    def score(self, seen: SparseObservation, threads: Threads) -> tuple[Array, Array]:
        """(entries,) logits and (games,) values. A critic needs the observation's hidden cards."""
        games = np.arange(len(seen.inputs))
        logits = np.empty(len(seen.actions), np.float32)
        values = np.empty(len(games), np.float32)
        arguments = (self.net, seen, games, logits, values)
        tiles = -(-len(games) // TILE)
        threads.run(scorer.score, arguments, tiles, self.scratch, share=1, least=1)
        return logits, values

    def scratch(self) -> Array:
        """This thread's room for a tile's units, and as much again for their errors."""
        if len((own := _scratch())[0]) < 2 * self._units:
            own[0] = aligned_zeros(2 * self._units, np.float32)
        return own[0]

    def _room(self, rows: int, size: int) -> int:
        first = self._units
        self._units += padded(rows * (1 if size == 0 else padded(size)))
        return first

    def _take(self, count: int) -> Array:
        places = self._weights + np.arange(count)
        self._weights += padded(count)
        return places

    def _add(
        self, number: int, name: str, source: int, inputs: int, outputs: int, rows: int = TILE
    ) -> int:
        """Returns where the layer's result lies."""
        wide = padded(inputs)
        high = padded(outputs)
        matrix = self._take(wide * high)
        bias = self._take(high)
        result = self._room(rows, outputs)
        self._layers[number] = wide, high, matrix[0], bias[0], source, result
        by_output = matrix.reshape(-1, wide, WIDTH).transpose(0, 2, 1).reshape(high, wide)
        self.places |= {
            f"{name}.weight": by_output[:outputs, :inputs],
            f"{name}.bias": bias[:outputs],
        }
        return result

    def _add_head(self, number: int, name: str, source: int, inputs: int, rows: int = TILE) -> None:
        matrix = self._take(inputs)
        bias = self._take(1)
        self._layers[number] = padded(inputs), 1, matrix[0], bias[0], source, self._room(rows, 0)
        self.places |= {f"{name}.weight": matrix[None], f"{name}.bias": bias}
