"""Policy iteration's gradients in compiled code, for the champion's network in self-play.

It chooses among whole moves, learns the belief network if asked to, and plays each minibatch's
deals with the newest weights.
"""

from collections.abc import Iterator

import torch

from tablanette_env.envs.episodes import Episodes
from tablanette_env.seeds import derive_seed

from ...io.tensor_file import Tensors
from ...nn.config import BELIEF_LAYERS, champion_shapes
from ...nn.networks import Network
from ...players.champion.weights import Packed, with_belief_of
from ..compiled.paired_rollouts import RolloutParams
from .settings import DEALS_AT_ONCE, Minibatch, PolicyIterationSettings
from .shards import Shard, Shards


class CompiledBackend:
    def __init__(
        self, network: Network, episodes: Episodes, settings: PolicyIterationSettings
    ) -> None:
        names = champion_shapes(network.config.widths)
        self._layers = {name: network.get_parameter(name) for name in names}
        widths = with_belief_of(network.config.widths, self._weights())
        self._packed, self._settings = Packed(widths, self._weights()), settings
        threads = episodes.games._threads.count
        self._shards = Shards(
            episodes.rules, self._packed, threads, settings.endings, settings.solver_cards
        )
        self._episodes = episodes
        self._minibatches = max(1, len(episodes.all) // settings.batch_deals)

    def gradients(self, seed: int, temperature: float) -> Iterator[Minibatch]:
        """Set the parameters' gradient for each minibatch, for the caller to step and clear."""
        settings, packed = self._settings, self._packed
        alternatives = settings.alternative_temperature, settings.min_probability
        returns = settings.horizon, settings.td_lambda
        params = RolloutParams(temperature, 0.0, 0.0, *alternatives, *returns, settings.endings)
        count = -(-settings.batch_deals // DEALS_AT_ONCE)
        believes = settings.learn_belief or self._episodes.options.belief is not None
        deals, players = count * DEALS_AT_ONCE, ((packed, packed), (believes, False))
        frozen = () if settings.learn_belief else (*BELIEF_LAYERS, "belief_loss")
        for minibatch in range(self._minibatches):
            packed.set(self._weights())
            keys = [derive_seed(seed, f"shard {minibatch} {number}") for number in range(count)]
            result = self._shards.run(packed, [Shard(key, params, *players) for key in keys])
            for name, gradient in packed.unpack(result.gradient / deals).items():
                if name not in frozen:
                    self._layers[name].grad = torch.from_numpy(gradient)
            losses = {name: loss for name, loss in result.losses.items() if name not in frozen}
            moves, margin = int(result.stats["moves"].sum()), result.stats["margin"].sum() / deals
            yield Minibatch(moves, moves, deals, float(margin), losses)

    def _weights(self) -> Tensors:
        return {name: layer.detach().numpy() for name, layer in self._layers.items()}
