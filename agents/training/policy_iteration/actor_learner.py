"""Policy iteration for the champion's network, with compiled actors and a learner in torch.

CPU threads play an iteration's deals by the weights at its start. Meanwhile the learner, which may
be on a GPU, takes a gradient step for each minibatch that they finish.
"""

import itertools
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from tablanette_env.envs.episodes import Episodes
from tablanette_env.jit.arrays import Array

from ...nn.champion import ChampionNetwork
from ...nn.networks import Network
from . import champion_losses
from .compiled_backend import CompiledBackend
from .settings import DEALS_AT_ONCE, Minibatch, PolicyIterationSettings
from .shards import Played


class ActorLearnerBackend(CompiledBackend):
    def __init__(
        self, network: Network, episodes: Episodes, settings: PolicyIterationSettings
    ) -> None:
        assert isinstance(network, ChampionNetwork)
        super().__init__(network, episodes, settings)
        self._network, self._device = network, network.field_scale.device

    def gradients(self, seed: int, temperature: float) -> Iterator[Minibatch]:
        self._packed.set(self._weights())
        minibatches = range(self._minibatches)
        shards = [shard for n in minibatches for shard in self._shards_of(n, seed, temperature)]
        played = self._shards.play(shards)
        for _ in minibatches:
            parts = list(itertools.islice(played, self._shards_each))
            stats = np.concatenate([part.stats for part in parts])
            means = self._learn(parts)
            values = torch.stack(list(means.values())).tolist()
            yield self._report(stats, dict(zip(means, values, strict=True)))

    def _learn(self, parts: list[Played]) -> dict[str, Tensor]:
        """Add to the gradients, as the compiled backward pass does. Returns the mean losses."""
        network, sides = self._network, self._episodes.rules.sides
        losses = {
            "policy_loss": champion_losses.policy(network, **self._on_device(parts, "policy")),
            "value_loss": champion_losses.value(network, sides, **self._on_device(parts, "value")),
        }
        if self._settings.learn_belief:
            samples = self._on_device(parts, "belief")
            losses["belief_loss"] = champion_losses.belief(network, **samples)
        (torch.cat(list(losses.values())).sum() / (len(parts) * DEALS_AT_ONCE)).backward()
        return {name: each.detach().mean() for name, each in losses.items() if len(each)}

    def _on_device(self, parts: list[Played], kind: str) -> dict[str, Tensor]:
        return {
            name: torch.cat([self._moved(part.samples[kind][name]) for part in parts])
            for name in parts[0].samples[kind]
        }

    def _moved(self, values: Array) -> Tensor:
        tensor = torch.from_numpy(values)
        if tensor.is_floating_point():
            tensor = tensor.float()  # MPS has no float64
        return tensor.to(self._device)
