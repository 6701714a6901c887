"""The networks: a scorer that all actions share, one with a memory, a plain MLP, and a critic."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tablanette_env import TablanetteError
from tablanette_env.game.descriptions import GameDescription
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import SparseObservation

from ..io.tensor_file import MisfitError, Tensors
from .batch import Batch
from .config import (
    BELIEF_LAYERS,
    NEEDS_MEMORY,
    REMEMBERS_MATCH,
    NetworkConfig,
    RecurrentOptions,
    history_rows,
)
from .devices import one_thread

_LONGEST_MEMORY = 100


class Weighted(nn.Module):
    """A module whose weights go to and from plain arrays."""

    def weights(self) -> Tensors:
        return {name: values.cpu().numpy().copy() for name, values in self.state_dict().items()}

    def set_weights(self, weights: Tensors) -> None:
        """Raises a MisfitError if they are not this module's."""
        try:
            self.load_state_dict({key: torch.from_numpy(np.array(w)) for key, w in weights.items()})
        except RuntimeError as error:
            raise MisfitError from error


class Network(Weighted):
    """From a `Batch` to (entries,) logits and (games,) values."""

    field_scale: Tensor
    row_scale: Tensor
    has_values = True  # False once a user's module has returned scores alone
    learned_decks = frozenset[int]()  # of the model that it was loaded from
    memory_size = 0  # of a recurrent one's hidden state

    def __init__(
        self, config: NetworkConfig, options: ObservationOptions, game: GameDescription
    ) -> None:
        super().__init__()
        self.config = config
        self.options = options._replace(belief=None)
        self.game = game
        # Buffers are stored with the weights, so a model keeps the scales that it learned with.
        self.register_buffer("field_scale", _field_scale(game))
        self.register_buffer("row_scale", _column_scale(game.preview_columns))
        if options.history:
            self.register_buffer("history_scale", _column_scale(game.history_columns))

    def scores(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """As `forward`, before the temperature. A value-based learner's Q-values are these."""
        raise NotImplementedError

    def scores_alone(self, batch: Batch) -> Tensor:
        """For an algorithm that has no use for the values."""
        return self.scores(batch)[0]

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        scores, values = self.scores(batch)
        return scores if self.config.temperature == 1 else scores / self.config.temperature, values

    def set_belief(self, weights: Tensors) -> None:
        """Keep the belief network in `weights`, under which this one's lookahead is observed."""
        for name in (name for name in BELIEF_LAYERS if name in weights):
            values = torch.tensor(weights[name], device=self.field_scale.device)
            if hasattr(self, name):
                getattr(self, name).data = values
            else:
                self.register_buffer(name, values)

    def set_weights(self, weights: Tensors) -> None:
        self.set_belief(weights)
        super().set_weights(weights)

    @property
    def state_size(self) -> int:
        game = self.game
        options = self.options
        history = options.history * history_rows(game) * game.history_shape[1]
        return game.input_size + options.lookahead * game.lookahead_sizes[1] + history

    def states(self, batch: Batch) -> Tensor:
        """(games, state_size): all that is observed of the position, scaled."""
        parts = [batch.inputs * self.field_scale]
        if self.options.lookahead:
            parts.append(batch.position)
        if self.options.history:
            history = batch.history[:, : history_rows(self.game)]
            parts.append((history * self.get_buffer("history_scale")).flatten(1))
        return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]

    @torch.no_grad()
    def run(self, seen: SparseObservation, _threads: object = None) -> tuple[Array, Array]:
        """`forward`, from and to arrays. A recurrent network takes each game for a first turn."""
        batch = self.batch_of(seen)
        if self.memory_size:
            blank = np.zeros((batch.size, self.memory_size), np.float32)
            batch = self.with_memory(batch, blank, np.ones(batch.size, np.bool_))
        logits, values = self(batch)
        return logits.cpu().numpy(), values.cpu().numpy()

    def batch_of(self, seen: SparseObservation) -> Batch:
        return Batch.of(self.game, seen, self.field_scale.device)

    # A recurrent network reads each of its seat's turns into its memory, and then scores with that.

    def read(self, batch: Batch) -> Tensor:
        """(games, ...): what `remember` takes of each position."""
        raise NotImplementedError

    def remember(self, read: Tensor, memory: Tensor) -> Tensor:
        """(games, memory_size), after one more turn."""
        raise NotImplementedError

    def with_memory(self, batch: Batch, states: Array, is_due: Array) -> Batch:
        """The batch with these states, of which those that are due have read its positions."""
        device = self.field_scale.device
        memory = torch.from_numpy(states).to(device)
        if is_due.any():
            later = self.remember(self.read(batch), memory)
            memory = torch.where(torch.from_numpy(is_due).to(device)[:, None], later, memory)
        return batch._replace(memory=memory)

    @property
    def lasts_a_match(self) -> bool:
        """Whether its memory does. It is stored among the weights, and so goes where they go."""
        return bool(self.memory_size and self.get_buffer(REMEMBERS_MATCH) > 0.5)

    def set_episode(self, episode: str) -> None:
        """Let any memory last for a "deal" or a "match"."""
        if self.memory_size:
            self.get_buffer(REMEMBERS_MATCH).fill_(episode == "match")

    def _add_memory(self, size: int) -> None:
        self.memory_size = size
        self.register_buffer(REMEMBERS_MATCH, torch.zeros(1))

    @staticmethod
    def _memory_in(batch: Batch) -> Tensor:
        if batch.memory is None:
            raise TablanetteError(NEEDS_MEMORY)
        return batch.memory


class Scorer(Network):
    """Encodes the cards once, adds each legal action's preview, and scores each sum alike."""

    def __init__(
        self, config: NetworkConfig, options: ObservationOptions, game: GameDescription
    ) -> None:
        super().__init__(config, options, game)
        width = config.width
        narrow = config.action_width
        self.cards = _encoder(game, self.state_size, config.width, config.layers)
        self.context = _linear(width, narrow, gain=1)
        self.action = nn.Embedding(len(game.actions), narrow)
        nn.init.normal_(self.action.weight, std=0.1)
        if options.previews:
            self.row = _linear(len(self.row_scale) + len(game.kinds) - 1, narrow, gain=1)
        if options.lookahead:
            self.ahead = _linear(game.lookahead_sizes[0], narrow, gain=1)
        self.score = nn.Sequential(
            _relu(), _linear(narrow, narrow), _relu(), _linear(narrow, 1, gain=0.01)
        )
        self.value = nn.Sequential(_linear(width, narrow), _relu(), _linear(narrow, 1, gain=1))

    def scores(self, batch: Batch) -> tuple[Tensor, Tensor]:
        cards = self._encode(batch)
        encoded = self.context(cards).index_select(0, batch.owners)
        if self.options.previews:
            self._add_previews(encoded, batch)
        else:
            encoded += self.action.weight.index_select(0, batch.actions)
        if self.options.lookahead:
            encoded += self.ahead(batch.lookahead)
        return self.score(encoded).flatten(), self.value(cards).flatten()

    def _encode(self, batch: Batch) -> Tensor:
        return self.cards(self.states(batch))

    def _add_previews(self, encoded: Tensor, batch: Batch) -> None:
        """`row` takes the kind played as a one-hot, which here is looked up with the action."""
        kinds = len(self.game.kinds)
        for_kinds, for_rest = self.row.weight.split([kinds, len(self.row_scale) - 1], dim=1)
        by_action_and_kind = self.action.weight[:, None] + (for_kinds.T + self.row.bias)
        pairs = batch.actions * kinds + batch.previews[:, 0] - 1
        encoded += by_action_and_kind.flatten(0, 1).index_select(0, pairs)
        encoded.addmm_(batch.previews[:, 1:].float(), (for_rest * self.row_scale[1:]).T)


class RecurrentScorer(Scorer):
    """The scorer, whose first layer also takes the state of a GRU over the seat's turns."""

    def __init__(
        self, config: NetworkConfig, options: ObservationOptions, game: GameDescription
    ) -> None:
        super().__init__(config, options, game)
        size = RecurrentOptions.model_validate(config.options).memory
        self._add_memory(size)
        self.reader = _encoder(game, self.state_size, size, 1)
        self.cell = nn.GRUCell(size, size)
        self.recall = _linear(size, config.width, gain=0.1)  # so that it starts much as its twin
        with torch.no_grad():
            # The update gates begin by keeping units for spans from 2 turns to the longest
            self.cell.bias_hh[size : 2 * size] = torch.linspace(0, math.log(_LONGEST_MEMORY), size)

    def read(self, batch: Batch) -> Tensor:
        return self.reader(self.states(batch))

    def remember(self, read: Tensor, memory: Tensor) -> Tensor:
        return self.cell(read, memory)

    def _encode(self, batch: Batch) -> Tensor:
        first, *later = self.cards
        encoded = first(self.states(batch)) + self.recall(self._memory_in(batch))
        for layer in later:
            encoded = layer(encoded)
        return encoded


class Mlp(Network):
    """The baseline: everything flattened, and an output for each action."""

    def __init__(
        self, config: NetworkConfig, options: ObservationOptions, game: GameDescription
    ) -> None:
        super().__init__(config, options, game)
        actions = len(game.actions)
        inputs = self.state_size + actions * (
            options.previews * game.preview_size + options.lookahead * game.lookahead_sizes[0]
        )
        shape = inputs, config.width, config.layers
        self.actor = nn.Sequential(*_encoder(game, *shape), _linear(config.width, actions, 0.01))
        self.critic = nn.Sequential(*_encoder(game, *shape), _linear(config.width, 1, gain=1))

    def scores(self, batch: Batch) -> tuple[Tensor, Tensor]:
        inputs = self._flattened(batch)
        return self.actor(inputs)[batch.owners, batch.actions], self.critic(inputs).flatten()

    def scores_alone(self, batch: Batch) -> Tensor:
        return self.actor(self._flattened(batch))[batch.owners, batch.actions]

    def _flattened(self, batch: Batch) -> Tensor:
        inputs = self.states(batch)
        if self.options.previews:
            previews = batch.by_action(batch.previews * self.row_scale, 0)
            inputs = torch.cat([inputs, previews.flatten(1)], dim=1)
        if self.options.lookahead:
            inputs = torch.cat([inputs, batch.by_action(batch.lookahead, 0).flatten(1)], dim=1)
        return inputs


class HiddenCardsCritic(Weighted):
    """What the other hands add to a network's own value. It is no part of a model."""

    field_scale: Tensor

    def __init__(self, game: GameDescription, width: int) -> None:
        super().__init__()
        self.register_buffer("field_scale", _field_scale(game))
        inputs = game.input_size + game.hidden_size
        self.layers = nn.Sequential(*_encoder(game, inputs, width, 2), _linear(width, 1, gain=0.01))

    def forward(self, batch: Batch) -> Tensor:
        inputs = torch.cat([batch.inputs * self.field_scale, batch.hidden], dim=1)
        return self.layers(inputs).flatten()


def _column_scale(columns: Sequence[Any]) -> Tensor:
    return 1 / torch.tensor([column.scale for column in columns for _ in range(column.length)])


def _field_scale(game: GameDescription) -> Tensor:
    return 1 / torch.tensor([f.scale for f in game.fields for _ in range(f.length)])


def _relu() -> nn.ReLU:
    return nn.ReLU(inplace=True)


def _linear(inputs: int, outputs: int, gain: float = math.sqrt(2)) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    with one_thread():
        nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _encoder(game: GameDescription, inputs: int, width: int, depth: int) -> nn.Sequential:
    layers = [_linear(*pair) for pair in pairwise([inputs, *[width] * depth])]
    # Training on single deals never shows match totals, so their weights would stay as drawn and
    # add noise when the model plays a match. They start at zero instead.
    names = [field.name for field in game.fields for _ in range(field.length)]
    with torch.no_grad():
        layers[0].weight[:, [place for place, name in enumerate(names) if name == "totals"]] = 0
    return nn.Sequential(*(module for layer in layers for module in (layer, _relu())))
