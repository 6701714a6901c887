"""Policy iteration's gradients in compiled code, for the champion's network in self-play.

It chooses among whole moves, learns the belief network if asked to, and plays each minibatch's
deals with the newest weights.
"""

from collections.abc import Iterator

import torch

from tablanette_env.envs.episodes import Episodes
from tablanette_env.jit.arrays import Array
from tablanette_env.seeds import derive_seed

from ...io.tensor_file import Tensors
from ...nn.config import BELIEF_LAYERS
from ...nn.networks import Network
from ...players.champion.compiled.network import LAYER_NAMES
from ...players.champion.weights import Packed, with_belief_of
from ..compiled.paired_rollouts import RolloutParams
from .settings import DEALS_AT_ONCE, Minibatch, PolicyIterationSettings
from .shards import Shard, Shards


class CompiledBackend:
    def __init__(
        self, network: Network, episodes: Episodes, settings: PolicyIterationSettings
    ) -> None:
        self._layers = {name: network.get_parameter(name) for name in LAYER_NAMES}
        widths = with_belief_of(network.config.widths, self._weights())
        self._packed = Packed(widths, self._weights(), reads_playouts=True)
        self._settings = settings
        extras = settings.endings, settings.solver
        self._shards = Shards(episodes.rules, self._packed, episodes.games._threads.count, *extras)
        self._episodes = episodes
        self._minibatches = max(1, len(episodes.all) // settings.batch_deals)
        self._shards_each = -(-settings.batch_deals // DEALS_AT_ONCE)

    def gradients(self, seed: int, temperature: float) -> Iterator[Minibatch]:
        """Set the parameters' gradient for each minibatch, for the caller to step and clear."""
        packed, deals = self._packed, self._shards_each * DEALS_AT_ONCE
        frozen = () if self._settings.learn_belief else (*BELIEF_LAYERS, "belief_loss")
        for minibatch in range(self._minibatches):
            packed.set(self._weights())
            result = self._shards.run(packed, self._shards_of(minibatch, seed, temperature))
            for name, gradient in packed.unpack(result.gradient / deals).items():
                if name not in frozen:
                    self._layers[name].grad = torch.from_numpy(gradient)
            losses = {name: loss for name, loss in result.losses.items() if name not in frozen}
            yield self._report(result.stats, losses)

    def _shards_of(self, minibatch: int, seed: int, temperature: float) -> list[Shard]:
        settings, nets = self._settings, (self._packed, self._packed)
        alternatives = settings.alternative_temperature, settings.min_probability
        returns = settings.horizon, settings.td_lambda
        params = RolloutParams(temperature, 0.0, 0.0, *alternatives, *returns, settings.endings)
        believes = settings.learn_belief or bool(self._layers[BELIEF_LAYERS[-1]].any())
        return [
            Shard(derive_seed(seed, f"shard {minibatch} {number}"), params, nets, (believes, False))
            for number in range(self._shards_each)
        ]

    def _report(self, stats: Array, losses: dict[str, float]) -> Minibatch:
        moves, deals = int(stats["moves"].sum()), len(stats) * DEALS_AT_ONCE
        return Minibatch(moves, moves, deals, float(stats["margin"].sum() / deals), losses)

    def _weights(self) -> Tensors:
        return {name: layer.detach().cpu().numpy() for name, layer in self._layers.items()}
