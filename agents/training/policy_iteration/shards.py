"""Runs the champion's compiled rollouts and backward pass on threads, 16 deals to a shard."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from tablanette_env import Rules
from tablanette_env.descriptions import describe
from tablanette_env.jit.arrays import Array, aligned_zeros, per_thread
from tablanette_env.rules import blank_game

from ...io.tensor_file import Tensors
from ...players.champion.compiled.state import BELIEF_SIZE, SCRATCH, Context
from ...players.champion.weights import Packed
from ..compiled.champion_gradients import LOSSES, GradientBuffers, backward, transpose_all
from ..compiled.exact_values import new_solver
from ..compiled.paired_rollouts import RolloutParams, Samples, blank_samples, collect_samples
from .settings import DEALS_AT_ONCE

# The fields of each kind of sample that its loss reads
_FIELDS = {
    "policy": ("state", "moves", "advantage"),
    "belief": ("inputs", "copies"),
    "value": ("inputs", "targets"),
}


class Shard(NamedTuple):
    key: int  # of its decks and its sampling noise
    params: RolloutParams
    nets: tuple[Packed, Packed]  # the learner, and a frozen opponent
    believes: tuple[bool, bool]


class ShardsResult(NamedTuple):
    gradient: Array  # summed over the deals, and laid out as `Packed.flat`
    losses: dict[str, float]  # means over the samples
    stats: Array  # (shards,) STATS


class Played(NamedTuple):
    samples: dict[str, Tensors]  # by kind, and then by field
    stats: Array  # (1,) STATS


class Shards:
    """No result depends on the threads."""

    def __init__(
        self, rules: Rules, packed: Packed, threads: int, endings: int = 0, solver: bool = False
    ) -> None:
        self._rules, self._record, self._threads = rules, blank_game(rules).copy(), threads
        self._transposed = aligned_zeros(len(packed.flat), np.float32)
        self._samples = per_thread(
            lambda: blank_samples(DEALS_AT_ONCE, endings, new_solver() if solver else None)
        )
        self._errors = per_thread(lambda: aligned_zeros(packed.unit_count, np.float32))
        self._pool = ThreadPoolExecutor(threads)

    def run(
        self,
        trained: Packed,
        shards: Iterable[Shard],
        collect: Callable[..., Any] = collect_samples,
    ) -> ShardsResult:
        transpose_all(trained.net, self._transposed)
        results = self._map(lambda shard: self._learn(trained, shard, collect), shards)
        gradients, losses, all_stats = zip(*results, strict=True)
        stats = np.concatenate(all_stats)
        counts = [int(stats[name].sum()) for name in ("policy", "belief", "value")]
        by_name = zip(LOSSES, np.sum(losses, axis=0), counts, strict=True)
        return ShardsResult(
            np.sum(gradients, axis=0), {k: loss / n for k, loss, n in by_name if n}, stats
        )

    def play(self, shards: Iterable[Shard]) -> Iterator[Played]:
        """Their samples, in order. The threads play on while the caller learns from the first."""
        return self._map(self._copy_samples, shards)

    def close(self) -> None:
        self._pool.shutdown()

    def _map(self, task: Callable[[Shard], Any], shards: Iterable[Shard]) -> Iterator[Any]:
        return map(task, shards) if self._threads == 1 else self._pool.map(task, shards)

    def _collect(self, shard: Shard, collect: Callable[..., Any]) -> tuple[Samples, Array]:
        samples, scratch = self._samples(), np.zeros(1, SCRATCH)
        samples.stats[:], scratch["believes"] = 0, shard.believes
        work = describe(self._rules).kernels.workspace()
        context = Context((shard.nets[0].net, shard.nets[1].net), scratch, work)
        collect(context, self._record, shard.key, shard.params, samples)
        return samples, scratch

    def _copy_samples(self, shard: Shard) -> Played:
        samples, _ = self._collect(shard, collect_samples)
        filled = {kind: getattr(samples, kind)[: samples.stats[kind][0]] for kind in _FIELDS}
        copies = {k: {name: filled[k][name].copy() for name in _FIELDS[k]} for k in _FIELDS}
        return Played(copies, samples.stats.copy())

    def _learn(
        self, trained: Packed, shard: Shard, collect: Callable[..., Any]
    ) -> tuple[Any, Any, Array]:
        samples, scratch = self._collect(shard, collect)
        gradient, losses = aligned_zeros(len(trained.flat), np.float32), np.zeros(len(LOSSES))
        belief = np.zeros(BELIEF_SIZE, np.float32)
        buffers = GradientBuffers(self._transposed, self._errors(), gradient, losses, belief)
        backward(trained.net, samples, self._rules.sides, buffers, scratch)
        return gradient, losses, samples.stats.copy()
