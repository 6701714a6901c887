"""The two networks: a scorer that all actions share, and a plain MLP."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from tablanette_env.engine.actions import ACTIONS
from tablanette_env.engine.cardsets import KINDS
from tablanette_env.engine.layout import FIELDS, PREVIEW_COLUMNS
from tablanette_env.engine.state import Array
from tablanette_env.observations import Observation

from .config import NetworkConfig
from .tensor_file import Tensors

MASKED = -1e8  # the logit of an illegal action

# A typical large value of each input, which divides it. Inputs not listed are counts of 0 to 4.
_FIELD_SIZES = {"seen": 4, "piles": 26, "points": 11, "sweeps": 20, "hand_sizes": 6, "stock": 36}
_COLUMN_SIZES = {
    **{"kind": KINDS, "points": 2, "cards": 4, "sweep": 1, "points_left": 3},
    **{"reply_gain": 20, "reply_bonus": 4, "capture_risk": 255, "sweep_risk": 128, "follow_up": 10},
}
_BONUS_COLUMNS = ("sweep", "reply_bonus", "follow_up")
_TABLANETTE_BONUS = 8  # how much larger those columns run in Tablanette


class Network(nn.Module):
    """From observations and (games, ACTIONS) bool masks to masked logits and (games,) values."""

    field_scale: Tensor
    row_scale: Tensor

    def __init__(self, previews: bool, game: str) -> None:
        super().__init__()
        self.previews = previews
        fields = [_FIELD_SIZES.get(f.name, 1) for f in FIELDS for _ in range(f.length)]
        bonus = _TABLANETTE_BONUS if game == "tablanette" else 1
        columns = [
            _COLUMN_SIZES.get(column.name, 1) * (bonus if column.name in _BONUS_COLUMNS else 1)
            for column in PREVIEW_COLUMNS
            for _ in range(column.length)
        ]
        # Buffers are stored with the weights, so a model keeps the scales that it learned with.
        self.register_buffer("field_scale", 1 / torch.tensor(fields))
        self.register_buffer("row_scale", 1 / torch.tensor(columns))

    def fields(self, observations: dict[str, Tensor]) -> Tensor:
        """(games, inputs): everything but the previews, scaled."""
        return torch.cat([observations[f.name].float() for f in FIELDS], dim=1) * self.field_scale

    def logits(self, observations: Observation, masks: Array) -> Array:
        """The network as a policy for `from_policy`."""
        tensors = {key: torch.as_tensor(values) for key, values in observations.items()}
        with torch.inference_mode():
            logits: Array = self(tensors, torch.as_tensor(masks))[0].numpy()
        return logits

    def weights(self) -> Tensors:
        return {name: values.numpy().copy() for name, values in self.state_dict().items()}

    def set_weights(self, weights: Tensors) -> None:
        self.load_state_dict({name: torch.from_numpy(np.array(w)) for name, w in weights.items()})


class Scorer(Network):
    """Encodes the cards once, adds each legal action's preview, and scores each sum alike."""

    def __init__(self, config: NetworkConfig, previews: bool, game: str) -> None:
        super().__init__(previews, game)
        width, narrow = config.width, config.action_width
        self.cards = _encoder(len(self.field_scale), config)
        self.context = _linear(width, narrow, gain=1)
        self.action = nn.Embedding(ACTIONS, narrow)
        nn.init.normal_(self.action.weight, std=0.1)
        if previews:
            self.row = _linear(len(self.row_scale) + KINDS - 1, narrow, gain=1)
        self.score = nn.Sequential(
            nn.ReLU(), _linear(narrow, narrow), nn.ReLU(), _linear(narrow, 1, gain=0.01)
        )
        self.value = nn.Sequential(_linear(width, narrow), nn.ReLU(), _linear(narrow, 1, gain=1))

    def forward(self, observations: dict[str, Tensor], masks: Tensor) -> tuple[Tensor, Tensor]:
        cards = self.cards(self.fields(observations))
        games, actions = masks.nonzero(as_tuple=True)
        encoded = self.context(cards).index_select(0, games) + self.action(actions)
        if self.previews:
            rows = observations["previews"][games, actions]
            kinds = rows[:, :1] == torch.arange(1, KINDS + 1)
            encoded += self.row(torch.cat([kinds.float(), (rows * self.row_scale)[:, 1:]], dim=1))
        logits = torch.full(masks.shape, MASKED)
        logits[games, actions] = self.score(encoded)[:, 0]
        return logits, self.value(cards)[:, 0]


class Mlp(Network):
    """The baseline: everything flattened, and an output for each action."""

    def __init__(self, config: NetworkConfig, previews: bool, game: str) -> None:
        super().__init__(previews, game)
        inputs = len(self.field_scale) + previews * ACTIONS * len(self.row_scale)
        self.actor = nn.Sequential(*_encoder(inputs, config), _linear(config.width, ACTIONS, 0.01))
        self.critic = nn.Sequential(*_encoder(inputs, config), _linear(config.width, 1, gain=1))

    def forward(self, observations: dict[str, Tensor], masks: Tensor) -> tuple[Tensor, Tensor]:
        inputs = self.fields(observations)
        if self.previews:
            inputs = torch.cat([inputs, (observations["previews"] * self.row_scale).flatten(1)], 1)
        return self.actor(inputs).masked_fill(~masks, MASKED), self.critic(inputs)[:, 0]


def build_network(config: NetworkConfig, previews: bool, game: str) -> Network:
    """A new network, drawn from torch's global generator."""
    return (Scorer if config.kind == "scorer" else Mlp)(config, previews, game)


def rebuild_network(config: NetworkConfig, previews: bool, weights: Tensors) -> Network:
    """A stored network. The global generator is left as it was."""
    with torch.random.fork_rng(devices=[]):
        network = build_network(config, previews, "tablic")
    network.set_weights(weights)
    return network.eval()


def _linear(inputs: int, outputs: int, gain: float = math.sqrt(2)) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def _encoder(inputs: int, config: NetworkConfig) -> nn.Sequential:
    layers = [_linear(*pair) for pair in pairwise([inputs, *[config.width] * config.layers])]
    # Training on single deals never shows match totals, so their weights would stay as drawn and
    # add noise when the model plays a match. They start at zero instead.
    names = [field.name for field in FIELDS for _ in range(field.length)]
    with torch.no_grad():
        layers[0].weight[:, [place for place, name in enumerate(names) if name == "totals"]] = 0
    return nn.Sequential(*(module for layer in layers for module in (layer, nn.ReLU())))
