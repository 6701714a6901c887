"""Plays a live torch network from sparse observations, as a model's file does."""

import torch

from tablanette_env import Games
from tablanette_env.batch.memories import Memories
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import Belief, ObservationOptions
from tablanette_env.observations.sparse import SparseObservation, observe

from ..nn.dense import DensePolicy, device_of, evaluating
from ..nn.networks import Network
from ..search.distribution import LegalLogits
from .direct_policy import DirectPolicy, by_action


class ModulePolicy(DensePolicy, DirectPolicy):  # type: ignore[misc]  # its logits may be a tensor
    """`module` is one of our networks or a `RowNetwork`, and `network` is it or wraps it."""

    def __init__(self, module: torch.nn.Module, network: Network, belief: Belief | None) -> None:
        super().__init__(network, network.options, network.game)
        self._module = module
        self.__name__ = type(module).__name__
        self._network = network
        self._options: ObservationOptions = network.options._replace(belief=belief)

    def in_games(
        self, games: Games, where: Array, memories: Memories | None = None
    ) -> tuple[Array, Array]:
        return by_action(self._network.game, *self._scored(games, where))

    def legal_logits(self, games: Games) -> LegalLogits:
        seen, logits = self._scored(games, games.indices)
        return LegalLogits(seen.starts, seen.actions, logits)

    def _scored(self, games: Games, where: Array) -> tuple[SparseObservation, Array]:
        network = self._network
        self.check_rules(games.rules)
        seen = observe(games, where, self._options, network.game)
        if network.field_scale.device != (device := device_of(self._module)):
            network.to(device)
        with evaluating(network):
            return seen, network.run(seen)[0]
