"""The champion's networks in torch. Their compiled form in `compiled/` is held to this."""

import torch
from torch import Tensor, nn

from tablanette_env import TablanetteError
from tablanette_env.game.descriptions import GameDescription
from tablanette_env.observations.arrays import ObservationOptions

from .batch import Batch
from .config import NetworkConfig, champion_shapes
from .networks import Network

_OUTPUT_LAYERS = ("rating", "_out", "baseline")  # how their names end. They start at 0.


class ChampionNetwork(Network):
    """A Q-network over the lookahead features, a belief network, and an all-seeing critic.

    A layer is one (inputs + 1, outputs) matrix, whose last row is the bias, and its inputs are
    padded with zeros. `baseline` is a value head that sees no hidden card, for PPO.
    """

    def __init__(
        self, config: NetworkConfig, options: ObservationOptions, game: GameDescription
    ) -> None:
        if not options.lookahead:
            raise TablanetteError("The champion's network reads the lookahead. Set lookahead=True.")
        super().__init__(config, options, game)
        widths = config.widths
        shapes = champion_shapes(widths) | {"baseline": (widths.state, 1)}
        for name, (inputs, outputs) in shapes.items():
            self.register_parameter(name, new_layer(inputs, outputs, name.endswith(_OUTPUT_LAYERS)))

    def scores(self, batch: Batch) -> tuple[Tensor, Tensor]:
        return self.q_values(batch.position, batch.lookahead, batch.owners)

    def q_values(self, states: Tensor, moves: Tensor, owners: Tensor) -> tuple[Tensor, Tensor]:
        """(moves,) Q-values and (states,) values."""
        state = self._chain(states, "state").relu()
        joint = self._chain(moves, "move") + self._chain(state, "context").index_select(0, owners)
        q_values = self._chain(joint.relu(), "joint", "deep", "rating")
        return q_values.flatten(), self._chain(state, "baseline").flatten()

    def _chain(self, inputs: Tensor, *names: str) -> Tensor:
        return run_layers(inputs, [getattr(self, name) for name in names])


def new_layer(inputs: int, outputs: int, is_output: bool) -> nn.Parameter:
    layer = torch.zeros(inputs + 1, outputs)
    if not is_output:
        layer[:-1].normal_(0, (1.5 / inputs) ** 0.5)
    return nn.Parameter(layer)


def run_layers(units: Tensor, layers: list[Tensor]) -> Tensor:
    """A ReLU follows each but the last."""
    for layer in layers:
        units = torch.addmm(layer[-1], units, layer[: units.shape[1]])
        units = units if layer is layers[-1] else units.relu_()
    return units
