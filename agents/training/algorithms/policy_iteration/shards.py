"""Runs the champion's compiled rollouts and backward pass on threads, 16 deals to a shard."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from tablanette_env import Rules
from tablanette_env.game.descriptions import describe
from tablanette_env.game.rules import blank_game
from tablanette_env.jit.arrays import Array, aligned_zeros, per_thread

from ....nn.compiled.positions import BELIEF_SIZE, SCRATCH, Context
from ....nn.packed_champion import Packed
from ....players.shipped import shipped_critic
from .compiled.champion_gradients import LOSSES, GradientBuffers, backward, transpose_all
from .compiled.exact_values import new_solver
from .compiled.paired_rollouts import RolloutParams, blank_samples, collect_samples
from .settings import DEALS_AT_ONCE


class ShardsResult(NamedTuple):
    gradient: Array  # summed over the deals, and laid out as `Packed.flat`
    losses: dict[str, float]  # means over the samples
    stats: Array  # (shards,) STATS


class Shards:
    """No result depends on the threads."""

    def __init__(self, rules: Rules, packed: Packed, threads: int, endings: int, solver: bool):
        self._rules = rules
        self._record = blank_game(rules).copy()
        self._packed = packed
        self._transposed = aligned_zeros(len(packed.flat), np.float32)
        self._samples = per_thread(
            lambda: blank_samples(DEALS_AT_ONCE, endings, new_solver() if solver else None)
        )
        self._errors = per_thread(lambda: aligned_zeros(packed.unit_count, np.float32))
        self._pool = ThreadPoolExecutor(threads) if threads > 1 else None

    def run(self, keys: Iterable[int], params: RolloutParams, believes: bool) -> ShardsResult:
        """A shard for each key, which gives its decks and its sampling noise."""
        transpose_all(self._packed.net, self._transposed)
        apply = self._pool.map if self._pool else map
        results = apply(lambda key: self._learn(key, params, believes), keys)
        gradients, losses, all_stats = zip(*results, strict=True)
        stats = np.concatenate(all_stats)
        counts = [int(stats[name].sum()) for name in ("policy", "belief", "value")]
        by_name = zip(LOSSES, np.sum(losses, axis=0), counts, strict=True)
        means = {name: loss / count for name, loss, count in by_name if count}
        return ShardsResult(np.sum(gradients, axis=0), means, stats)

    def _learn(self, key: int, params: RolloutParams, believes: bool) -> tuple[Array, Array, Array]:
        """One shard's gradient, losses and stats."""
        net = self._packed.net
        samples = self._samples()
        samples.stats[:] = 0
        scratch = np.zeros(1, SCRATCH)
        scratch["believes"] = believes
        context = Context(net, net, scratch, describe(self._rules).kernels.workspace())
        collect_samples(context, self._record, key, params, samples)

        gradient = aligned_zeros(len(self._packed.flat), np.float32)
        losses = np.zeros(len(LOSSES))
        belief = np.zeros(BELIEF_SIZE, np.float32)
        buffers = GradientBuffers(self._transposed, self._errors(), gradient, losses, belief)
        backward(net, samples, self._rules.sides, buffers, scratch)
        return gradient, losses, samples.stats.copy()


def rehearse(rules: Rules) -> None:
    """One shard, with the shipped network for these rules."""
    if model := shipped_critic(rules):
        params = RolloutParams(1.0, 1.0, 0.01, horizon=1, td_lambda=1.0, endings=0)
        Shards(rules, model.packed, 1, 0, solver=False).run([0], params, believes=True)
