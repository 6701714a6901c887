"""Runs a trained network's weights as a policy: from observations to logits."""

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from tablanette_env import Games, TablanetteError
from tablanette_env.batch.memories import Memories
from tablanette_env.game.descriptions import GameDescription
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import ONE_THREAD, Threads
from tablanette_env.observations.arrays import Observation, ObservationOptions
from tablanette_env.observations.sparse import SparseObservation, from_dense, observe

from ..io.tensor_file import Tensors
from ..nn.belief import belief_in
from ..nn.config import NetworkConfig
from ..nn.packed_scorer import PackedScorer, has_compiled_form
from ..nn.q_network import CompiledQNetwork
from ..search.distribution import LegalLogits
from .direct_policy import DirectPolicy, by_action

if TYPE_CHECKING:
    from ..nn.networks import Network


class WeightsPolicy(DirectPolicy):
    """A compiled network loads no torch. Weights that do not fit raise a MisfitError."""

    def __init__(
        self,
        game: GameDescription,
        config: NetworkConfig,
        options: ObservationOptions,
        weights: Tensors,
        network: "Network | None" = None,  # that has these weights, if it cannot be built by name
    ) -> None:
        self._game = game
        self.options = options._replace(belief=belief_in(weights), flat=False)
        self._definition = (config, options, game, weights)
        self._network = network
        self._score: Callable[[SparseObservation, Threads], tuple[Array, ...]]
        if network is not None:
            self._score = network.run
        elif has_compiled_form(config.model_copy(update={"temperature": 1}), options):
            packed = PackedScorer(game, config, options.previews)
            packed.set_weights(weights)
            self._score = functools.partial(_tempered, packed, config.temperature)
        elif config.kind == "champion" and options.lookahead:
            self._score = CompiledQNetwork(config, weights).score
        else:
            from ..nn.building import rebuild_network

            self._score = rebuild_network(config, options, game, weights).run

    @property
    def version(self) -> object:
        """That of the user's class, if it has one."""
        return getattr(getattr(self._network, "own", None), "version", None)

    def __call__(self, observations: Observation, masks: Array) -> Array:
        return self._logits(self.sparse(observations, masks), ONE_THREAD)[0]

    def sparse(self, observations: Observation, masks: Array) -> SparseObservation:
        """One that learned under `show_bottom` sees no card there at a table without it."""
        unshown = {"bottom": np.zeros((len(masks), len(self._game.kinds)), np.uint8)}
        return from_dense(self._game, unshown | observations, masks, self.options)

    def in_games(
        self, games: Games, where: Array, memories: Memories | None = None
    ) -> tuple[Array, Array]:
        return self._logits(self._observe(games, where), games.threads)

    def legal_logits(self, games: Games) -> LegalLogits:
        seen = self._observe(games, games.indices)
        return LegalLogits(seen.starts, seen.actions, self._score(seen, games.threads)[0])

    def values_in(self, games: Games) -> Array | None:
        """The compiled form of the champion's network has no value head, so that runs in torch."""
        if self._network is not None and not self._network.has_values:
            return None
        seen = self._observe(games, games.indices)
        _, *values = self._score(seen, games.threads)
        return values[0] if values else self._in_torch.run(seen)[1]

    @functools.cached_property
    def _in_torch(self) -> "Network":
        return self.torch_network()

    def _observe(self, games: Games, where: Array) -> SparseObservation:
        if games.state_with_hidden_cards.dtype != self._game.record:
            raise TablanetteError(f"A network for {self._game.title} cannot play {games.rules}.")
        return observe(games, where, self.options, self._game)

    def torch_network(self) -> "Network":
        """A copy of the network that plays, in torch."""
        from ..nn.building import rebuild_network

        if self._network is None:
            return rebuild_network(*self._definition)
        return copy.deepcopy(self._network)

    def _logits(self, seen: SparseObservation, threads: Threads) -> tuple[Array, Array]:
        return by_action(self._game, seen, self._score(seen, threads)[0])


def _tempered(
    packed: PackedScorer, temperature: float, seen: SparseObservation, threads: Threads
) -> tuple[Array, Array]:
    scores, values = packed.score(seen, threads)
    return scores / np.float32(temperature), values
