"""Policy iteration's gradients in compiled code, for the champion's network in self-play.

It chooses among whole moves, learns the belief network if asked to, and plays each minibatch's
deals with the newest weights.
"""

from collections.abc import Iterator

import torch

from tablanette_env.envs.episodes import Episodes
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed

from ....io.tensor_file import Tensors
from ....nn.compiled.champion import LAYER_NAMES
from ....nn.config import BELIEF_LAYERS
from ....nn.networks import Network
from ....nn.packed_champion import Packed, with_belief_of
from .compiled.paired_rollouts import RolloutParams
from .settings import DEALS_AT_ONCE, Minibatch, PolicyIterationSettings
from .shards import Shards, ShardsResult


class CompiledBackend:
    def __init__(
        self, network: Network, episodes: Episodes, settings: PolicyIterationSettings
    ) -> None:
        self._layers = {name: network.get_parameter(name) for name in LAYER_NAMES}
        widths = with_belief_of(network.config.widths, self._weights())
        self._packed = Packed(widths, self._weights(), reads_playouts=True)
        self._settings = settings
        threads = episodes.games.threads.count
        self._shards = Shards(
            episodes.rules, self._packed, threads, settings.endings, settings.solver
        )
        self._minibatches = max(1, len(episodes.all) // settings.batch_deals)
        self._shards_each = -(-settings.batch_deals // DEALS_AT_ONCE)

    def gradients(self, seed: int, temperature: float) -> Iterator[Minibatch]:
        """Set the parameters' gradient for each minibatch, for the caller to step and clear."""
        packed = self._packed
        deals = self._shards_each * DEALS_AT_ONCE
        frozen = () if self._settings.learn_belief else (*BELIEF_LAYERS, "belief_loss")
        for minibatch in range(self._minibatches):
            packed.set(self._weights())
            result = self._play(minibatch, seed, temperature)
            for name, gradient in packed.unpack(result.gradient / deals).items():
                if name not in frozen:
                    self._layers[name].grad = torch.from_numpy(gradient).to(
                        self._layers[name].device
                    )
            losses = {name: loss for name, loss in result.losses.items() if name not in frozen}
            yield self._report(result.stats, losses)

    def _play(self, minibatch: int, seed: int, temperature: float) -> ShardsResult:
        settings = self._settings
        params = RolloutParams(
            temperature=temperature,
            alternative_temperature=settings.alternative_temperature,
            min_probability=settings.min_probability,
            horizon=settings.horizon,
            td_lambda=settings.td_lambda,
            endings=settings.endings,
        )
        believes = settings.learn_belief or bool(self._layers[BELIEF_LAYERS[-1]].any())
        keys = [derive_seed(seed, f"shard {minibatch} {n}") for n in range(self._shards_each)]
        return self._shards.run(keys, params, believes)

    def _report(self, stats: Array, losses: dict[str, float]) -> Minibatch:
        moves = int(stats["moves"].sum())
        deals = len(stats) * DEALS_AT_ONCE
        return Minibatch(moves, moves, deals, float(stats["margin"].sum() / deals), losses)

    def _weights(self) -> Tensors:
        return {name: layer.detach().cpu().numpy() for name, layer in self._layers.items()}
