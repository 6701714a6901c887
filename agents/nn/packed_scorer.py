"""Lays a scorer's weights out for the compiled layers, and runs it. This needs no torch."""

import numpy as np

from tablanette_env.game.descriptions import GameDescription
from tablanette_env.jit.arrays import Array, aligned_zeros, per_thread
from tablanette_env.jit.threads import Threads
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import SparseObservation

from ..io.tensor_file import Tensors
from .compiled import scorer
from .compiled.scorer import TILE, Net
from .config import NetworkConfig
from .layout import Layout, require_shapes

_scratch = per_thread(lambda: [np.zeros(0, np.float32)])  # as large as any network has needed


def has_compiled_form(config: NetworkConfig, options: ObservationOptions) -> bool:
    is_plain = not (options.lookahead or options.history) and config.temperature == 1
    return config.kind == "scorer" and is_plain


class PackedScorer:
    """`places` says where each of torch's parameters lies in `net.weights`, by its name.

    A critic's names begin with "critic/".
    """

    def __init__(
        self, game: GameDescription, config: NetworkConfig, previews: bool, critic_width: int = 0
    ) -> None:
        self.places: Tensors = {}
        self._layout = layout = Layout(scorer.CARDS + config.layers)
        narrow = config.action_width
        entries = TILE * game.max_legal_actions
        actions = len(game.actions)
        kinds = len(game.kinds)

        cards = layout.room(TILE, game.input_size)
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
        entry = self._add(
            scorer.ENTRY, "row", layout.room(entries, inputs), inputs, narrow, entries
        )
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
                scorer.CRITIC, "critic/layers.0", layout.room(TILE, inputs), inputs, width
            )
            second = self._add(scorer.CRITIC_2, "critic/layers.2", first, width, width)
            self._add_head(scorer.CRITIC_HEAD, "critic/layers.4", second, width)
        sizes = game.input_size, game.preview_size, game.input_size + game.hidden_size
        scales = (np.ones(size, np.float32) for size in sizes)
        self.net = Net(actions, kinds, layout.layers, self.zeros(), *scales)

    def zeros(self, parts: int = 1) -> Array:
        """Room for the weights, or for something laid out as they are."""
        return aligned_zeros(parts * self._layout.weight_count, np.float32)

    def set_weights(self, weights: Tensors) -> None:
        """Raises a MisfitError if they are not this network's."""
        scales = {"field_scale": self.net.field_scale, "row_scale": self.net.row_scale}
        if self._layout.layers[scorer.CRITIC]["inputs"]:
            scales["critic/field_scale"] = self.net.critic_scale[: len(self.net.field_scale)]
        require_shapes(weights, self.places | scales)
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
        if len((own := _scratch())[0]) < 2 * self._layout.unit_count:
            own[0] = aligned_zeros(2 * self._layout.unit_count, np.float32)
        return own[0]

    def _add(
        self, number: int, name: str, source: int, inputs: int, outputs: int, rows: int = TILE
    ) -> int:
        """Returns where the layer's result lies."""
        self._name(name, *self._layout.add(number, source, inputs, outputs, rows))
        return self._layout.result_of(number)

    def _add_head(self, number: int, name: str, source: int, inputs: int, rows: int = TILE) -> None:
        self._name(name, *self._layout.add_head(number, source, inputs, rows))

    def _name(self, name: str, matrix: Array, bias: Array) -> None:
        self.places |= {f"{name}.weight": matrix, f"{name}.bias": bias}
