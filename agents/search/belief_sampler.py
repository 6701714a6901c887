"""Samples determinizations from the posterior over the other seats' hands and opponent types.

It is importance resampling: the belief network proposes, and the moves' likelihood weighs.
"""

import numpy as np

from tablanette_env.engine.api import MAX_SEATS, PACK_SIZE
from tablanette_env.jit.arrays import Array

from ..nn.compiled.positions import POSITION, Context
from .compiled import belief_sampler as determinizations
from .compiled.belief_sampler import CACHE_ENTRY, CACHE_SIZE, DETERMINIZATION
from .compiled.history import replay

_PROPOSALS = 3  # for each sample that is drawn


class BeliefSampler:
    """For one turn. With the belief turned off, hands are uniform and types follow their prior."""

    def __init__(self, context: Context, position: Array) -> None:
        self._context = context
        self._position = position
        self.moves_evaluated = 0  # for their likelihood, which costs about a move of a rollout
        # By seat, when this batch began
        self.type_probs = np.tile(context.scratch["type_prior"], (MAX_SEATS, 1))
        if not context.scratch["believes"][0]:
            self._position = position.copy()
            self._position["game"]["moves_made"] = 0
        games = self._position["game"].copy()
        self._history = np.empty(games["moves_made"][0] + 2, POSITION)
        self._cache = np.zeros((games["players"][0], CACHE_SIZE), CACHE_ENTRY)
        self._cache["hand"] = -1
        replay(context, games, self._history, self.type_probs)
        past = self._history["game"][:-2]
        in_batch = past[past["stock_size"] == games["stock_size"]]
        # The most moves that one sample can add to `moves_evaluated`
        self.max_cost = _PROPOSALS * int((in_batch["to_move"] != games["to_move"]).sum())

    def draw(self, number: int, key: int) -> Array:
        """DETERMINIZATION records of equal weight, by systematic resampling."""
        samples = self.propose(_PROPOSALS * number, key)
        self.weigh(samples, key + 1)
        samples = samples[np.argsort(samples["sort_key"], kind="stable")]
        ends = np.exp(samples["log_weight"] - samples["log_weight"].max()).cumsum()
        steps = np.arange(number) + np.random.default_rng(key % (1 << 64)).random()
        return samples[np.searchsorted(ends[:-1], steps * ends[-1] / number)]

    def propose(self, number: int, key: int) -> Array:
        """Hands from the belief network alone."""
        samples = np.zeros(number, DETERMINIZATION)
        buffers = np.empty((2, PACK_SIZE), np.uint8)
        determinizations.propose(self._position, key, samples, *buffers)
        return samples

    def weigh(self, samples: Array, key: int) -> None:
        past = self._history, self.type_probs, self._cache
        self.moves_evaluated += determinizations.weigh(
            self._context, self._position, past, key, samples
        )
