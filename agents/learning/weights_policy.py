"""A network's weights as a policy for `from_policy`."""

from collections.abc import Callable

import numpy as np

from tablanette_env import Games
from tablanette_env.engine.actions import ACTIONS
from tablanette_env.engine.state import Array
from tablanette_env.observations import Observation
from tablanette_env.threads import ONE_THREAD, Threads

from ..policy import DirectPolicy
from .compiled.observing import Sight
from .config import NetworkConfig
from .packed import PackedScorer
from .sight import look, sight_of
from .tensor_file import Tensors


class WeightsPolicy(DirectPolicy):
    """A scorer runs compiled, and loads no torch. Weights that do not fit raise a MisfitError."""

    def __init__(self, config: NetworkConfig, previews: bool, weights: Tensors) -> None:
        self._previews = previews
        self._score: Callable[[Sight, Threads], tuple[Array, Array]]
        if config.kind == "scorer":
            packed = PackedScorer(config, previews)
            packed.set_weights(weights)
            self._score = packed.score
        else:
            from .networks import rebuild_network

            self._score = rebuild_network(config, previews, weights).run

    def __call__(self, observations: Observation, masks: Array) -> Array:
        return self._logits(sight_of(observations, masks, self._previews), ONE_THREAD)[0]

    def in_games(self, games: Games, where: Array) -> tuple[Array, Array]:
        return self._logits(look(games, games._pick(where), self._previews), games._threads)

    def _logits(self, sight: Sight, threads: Threads) -> tuple[Array, Array]:
        size = len(sight.inputs)
        legal = np.repeat(np.arange(size), np.diff(sight.starts)), sight.actions
        logits, masks = np.zeros((size, ACTIONS), np.float32), np.zeros((size, ACTIONS), np.bool_)
        logits[legal], masks[legal] = self._score(sight, threads)[0], True
        return logits, masks
