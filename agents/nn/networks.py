"""The networks: a scorer that all actions share, a plain MLP, a user's own, and a critic."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from tablanette_env.descriptions import GameDescription
from tablanette_env.errors import TablanetteError, shown
from tablanette_env.jit.arrays import Array
from tablanette_env.sparse import SparseObservation

from ..io.own_code import call_attribute
from ..io.tensor_file import MisfitError, Tensors
from .batch import Batch
from .config import NetworkConfig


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

    def __init__(self, previews: bool, game: GameDescription) -> None:
        super().__init__()
        self.previews, self.game = previews, game
        columns = [column.scale for column in game.preview_columns for _ in range(column.length)]
        # Buffers are stored with the weights, so a model keeps the scales that it learned with.
        self.register_buffer("field_scale", _field_scale(game))
        self.register_buffer("row_scale", 1 / torch.tensor(columns))

    @torch.no_grad()
    def run(self, seen: SparseObservation, _threads: object = None) -> tuple[Array, Array]:
        """`forward`, from and to arrays."""
        logits, values = self(Batch.of(self.game, seen, self.field_scale.device))
        return logits.cpu().numpy(), values.cpu().numpy()


class Scorer(Network):
    """Encodes the cards once, adds each legal action's preview, and scores each sum alike."""

    def __init__(self, config: NetworkConfig, previews: bool, game: GameDescription) -> None:
        super().__init__(previews, game)
        width, narrow = config.width, config.action_width
        self.cards = _encoder(game, len(self.field_scale), config.width, config.layers)
        self.context = _linear(width, narrow, gain=1)
        self.action = nn.Embedding(len(game.actions), narrow)
        nn.init.normal_(self.action.weight, std=0.1)
        if previews:
            self.row = _linear(len(self.row_scale) + len(game.kinds) - 1, narrow, gain=1)
        self.score = nn.Sequential(
            _relu(), _linear(narrow, narrow), _relu(), _linear(narrow, 1, gain=0.01)
        )
        self.value = nn.Sequential(_linear(width, narrow), _relu(), _linear(narrow, 1, gain=1))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        cards = self.cards(batch.inputs * self.field_scale)
        encoded = self.context(cards).index_select(0, batch.owners)
        if self.previews:
            self._add_previews(encoded, batch)
        else:
            encoded += self.action.weight.index_select(0, batch.actions)
        return self.score(encoded).flatten(), self.value(cards).flatten()

    def _add_previews(self, encoded: Tensor, batch: Batch) -> None:
        """`row` takes the kind played as a one-hot, which here is looked up with the action."""
        kinds = len(self.game.kinds)
        for_kinds, for_rest = self.row.weight.split([kinds, len(self.row_scale) - 1], dim=1)
        by_action_and_kind = self.action.weight[:, None] + (for_kinds.T + self.row.bias)
        pairs = batch.actions * kinds + batch.previews[:, 0] - 1
        encoded += by_action_and_kind.flatten(0, 1).index_select(0, pairs)
        encoded.addmm_(batch.previews[:, 1:].float(), (for_rest * self.row_scale[1:]).T)


class Mlp(Network):
    """The baseline: everything flattened, and an output for each action."""

    def __init__(self, config: NetworkConfig, previews: bool, game: GameDescription) -> None:
        super().__init__(previews, game)
        actions = len(game.actions)
        inputs = game.input_size + previews * actions * game.preview_size
        shape = inputs, config.width, config.layers
        self.actor = nn.Sequential(*_encoder(game, *shape), _linear(config.width, actions, 0.01))
        self.critic = nn.Sequential(*_encoder(game, *shape), _linear(config.width, 1, gain=1))

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        inputs = batch.inputs * self.field_scale
        if self.previews:
            previews = batch.by_action(batch.previews * self.row_scale, 0)
            inputs = torch.cat([inputs, previews.flatten(1)], dim=1)
        return self.actor(inputs)[batch.owners, batch.actions], self.critic(inputs).flatten()


class OwnNetwork(Network):
    """A user's module, which takes the plain observations and masks."""

    def __init__(self, module: object, previews: bool, game: GameDescription) -> None:
        super().__init__(previews, game)
        if not isinstance(module, nn.Module) or not list(module.parameters()):
            raise TablanetteError(
                f"network.kind must make a torch module with weights, not {shown(module)}."
            )
        self.own = module

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        masks = batch.by_action(torch.ones_like(batch.actions, dtype=torch.bool), False)
        # Copies, as the batch is learned from again and the module may scale them in place
        output = self.own({key: part.clone() for key, part in batch.observations().items()}, masks)
        parts = output if isinstance(output, tuple | list) else [output]
        shapes = [tuple(part.shape) if isinstance(part, Tensor) else type(part) for part in parts]
        size, wanted = batch.size, tuple(masks.shape)
        if shapes not in ([wanted, (size,)], [wanted, (size, 1)]):
            raise TablanetteError(
                f"{type(self.own).__name__}.forward must return logits and values, tensors of "
                f"shapes {wanted} and {(size,)}. It returned {shown(shapes)}."
            )
        return output[0][batch.owners, batch.actions].float(), output[1].flatten().float()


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


def build_network(config: NetworkConfig, previews: bool, game: GameDescription) -> Network:
    """A new network, drawn from torch's global generator. The user's own code is imported."""
    if config.is_own:
        return OwnNetwork(call_attribute(config.kind, config.options), previews, game)
    return (Scorer if config.kind == "scorer" else Mlp)(config, previews, game)


def rebuild_network(
    config: NetworkConfig, previews: bool, game: GameDescription, weights: Tensors
) -> Network:
    """A stored network. The global generator is left as it was."""
    with torch.random.fork_rng(devices=[]):
        network = build_network(config, previews, game)
    network.set_weights(weights)
    return network.eval()


def _field_scale(game: GameDescription) -> Tensor:
    return 1 / torch.tensor([f.scale for f in game.fields for _ in range(f.length)])


def _relu() -> nn.ReLU:
    return nn.ReLU(inplace=True)


def _linear(inputs: int, outputs: int, gain: float = math.sqrt(2)) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the QR decomposition rounds otherwise with more
    nn.init.orthogonal_(layer.weight, gain)
    torch.set_num_threads(threads)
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
