"""`BatchedPPO` for the scorer on a CPU, where compiled layers do the work of torch's.

The torch network and optimizer stay the record: they are read before each rollout and written
after each update.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from tablanette_env.jit.arrays import Array
from tablanette_env.sparse import SparseObservation, join

from ...io.tensor_file import with_prefix
from ...nn.packed import PackedScorer
from ..compiled import ppo_update as update
from ..rollout_buffer import PolicyOutput
from .base import BatchedPPO

_PART = 256  # steps of a minibatch that one thread differentiates at a time
_MOST_PARTS = 16
_MOMENTS = ("exp_avg", "exp_avg_sq")


class CompiledPPO(BatchedPPO):
    def __init__(self, *arguments: Any, packed: PackedScorer, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._packed, self._threads = packed, self.env.episodes.games._threads
        self._transposed = packed.zeros()
        self._moments = {name: packed.zeros() for name in _MOMENTS}
        parts = min(-(-self.batch_size // _PART), _MOST_PARTS)
        self._gradients = packed.zeros(parts).reshape(parts, -1)

    def collect_rollouts(self, *arguments: Any, **options: Any) -> bool:
        critic = self.policy.hidden_critic
        weights = self.policy.network.weights()
        self._packed.set_weights(
            weights | with_prefix("critic", critic.weights() if critic else {})
        )
        return super().collect_rollouts(*arguments, **options)

    def _decide(self, seen: SparseObservation, uniforms: Array) -> PolicyOutput:
        logits, values = self._packed.score(seen, self._threads)
        places, log_probs = np.empty(len(values), np.int64), np.empty_like(values)
        update.sample(seen.starts, logits, uniforms, places, log_probs)
        return PolicyOutput(places, log_probs, values)

    def _keep(self, seen: SparseObservation) -> SparseObservation:
        return seen

    def _learn(self, minibatches: Iterator[Array], clip_range: float) -> Array:
        packed, rollout = self._packed, self.rollout
        settings = self.policy.optimizer.param_groups[0]
        seen, count, done = join(rollout.observations), self._read_optimizer(), 0
        metrics = np.zeros((len(self._gradients), len(update.LOSSES)))
        for steps in minibatches:
            advantages = rollout.targets.advantages[steps]
            spread = advantages.mean(), advantages.std(ddof=1) + 1e-8
            loss = update.Loss(*map(float, (*spread, clip_range, self.ent_coef, self.vf_coef)))
            update.transpose_all(packed.net, self._transposed)
            given = packed.net, self._transposed, seen, rollout.targets, steps, loss
            arguments, parts = (*given, self._gradients, metrics), len(self._gradients)
            self._threads.run(update.differentiate, arguments, parts, packed.scratch, 1, 1)
            self._gradients[:, packed.unused] = 0

            done += 1
            betas = settings["betas"]
            first, second = (1 - beta ** (count + done) for beta in betas)
            rates = settings["lr"] / first, math.sqrt(second), *betas, settings["eps"]
            adam = update.Adam(*map(float, (*rates, self.max_grad_norm)))
            means, squares = self._moments.values()
            update.descend(packed.net.weights, self._gradients, means, squares, adam)
        self._write_back(count + done)
        return metrics.sum(axis=0) / max(done, 1)

    def _parameters(self) -> Iterator[tuple[Array, torch.Tensor]]:
        """Each with its places among the packed weights."""
        for prefix, module in (("", self.policy.network), ("critic/", self.policy.hidden_critic)):
            for name, parameter in module.named_parameters() if module else ():
                yield self._packed.places[prefix + name], parameter

    def _read_optimizer(self) -> int:
        """Returns the number of steps that it has taken."""
        for places, parameter in self._parameters():
            state = self.policy.optimizer.state[parameter]
            if not state:
                state["step"] = torch.zeros(())
                state |= {name: torch.zeros_like(parameter) for name in _MOMENTS}
            for name, moments in self._moments.items():
                moments[places] = state[name].numpy()
        return int(state["step"])

    def _write_back(self, count: int) -> None:
        for places, parameter in self._parameters():
            state = self.policy.optimizer.state[parameter]
            state["step"].fill_(count)
            parameter.detach().numpy()[...] = self._packed.net.weights[places]
            for name, moments in self._moments.items():
                state[name].numpy()[...] = moments[places]
