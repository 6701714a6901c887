"""`BatchedPPO` for the scorer on a CPU, where compiled layers do the work of torch's.

The torch network and optimizer stay the record: they are read before each rollout and written
after each update. Adam's step is compiled too; any other optimizer takes its own.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from tablanette_env.jit.arrays import Array
from tablanette_env.observations.sparse import SparseObservation, join

from ....io.tensor_file import with_prefix
from ....nn.packed_scorer import PackedScorer
from ...envs.rollout_buffer import PolicyOutput
from .compiled import update
from .update import BatchedPPO

_PART = 256  # steps of a minibatch that one thread differentiates at a time
_MOST_PARTS = 16
_MOMENTS = ("exp_avg", "exp_avg_sq")
_KL = update.LOSSES.index("approx_kl")


class CompiledPPO(BatchedPPO):
    def __init__(self, *arguments: Any, packed: PackedScorer, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._packed, self._threads = packed, self.env.episodes.games.threads
        self._transposed = packed.zeros()
        self._moments = {name: packed.zeros() for name in _MOMENTS}
        parts = min(-(-self.batch_size // _PART), _MOST_PARTS)
        self._gradients = packed.zeros(parts).reshape(parts, -1)

    def _prepare_to_play(self) -> None:
        super()._prepare_to_play()
        critic = self.policy.hidden_critic
        weights = self.policy.network.weights()
        self._packed.set_weights(
            weights | with_prefix("critic", critic.weights() if critic else {})
        )

    def _decide(self, seen: SparseObservation, uniforms: Array) -> PolicyOutput:
        logits, values = self._packed.score(seen, self._threads)
        places = np.empty(len(values), np.int64)
        log_probs = np.empty_like(values)
        update.sample(seen.starts, logits, uniforms, places, log_probs)
        return PolicyOutput(places, log_probs, values)

    def _keep(self, seen: SparseObservation) -> SparseObservation:
        return seen

    def _learn(self, minibatches: Iterator[Array], clip_range: float) -> Array:
        is_adam = isinstance(self.policy.optimizer, torch.optim.AdamW)
        seen = join(self.rollout.observations)
        metrics = []
        count = self._read_optimizer() if is_adam else 0
        for steps in minibatches:
            metrics.append(self._differentiate(seen, steps, clip_range))
            if self._has_strayed(metrics[-1][_KL]):
                break
            count += 1
            if is_adam:
                self._step_adam(count)
            else:
                self._step_in_torch()
        if is_adam:
            self._write_back(count)
        return np.mean(metrics, axis=0) if metrics else np.zeros(len(update.LOSSES))

    def _differentiate(self, seen: SparseObservation, steps: Array, clip_range: float) -> Array:
        """Fill the gradient's parts. Returns the LOSSES."""
        packed = self._packed
        targets = self.rollout.targets
        parts = len(self._gradients)
        advantages = targets.advantages[steps]
        metrics = np.zeros((parts, len(update.LOSSES)))
        spread = advantages.mean(), advantages.std(ddof=1) + 1e-8
        loss = update.Loss(*map(float, (*spread, clip_range, self.ent_coef, self.vf_coef)))
        update.transpose_all(packed.net, self._transposed)
        given = packed.net, self._transposed, seen, targets, steps, loss, self._gradients, metrics
        self._threads.run(update.differentiate, given, parts, packed.scratch, 1, 1)
        self._gradients[:, packed.unused] = 0
        return metrics.sum(axis=0)

    def _step_adam(self, count: int) -> None:
        settings = self.policy.optimizer.param_groups[0]
        weights = self._packed.net.weights
        if settings["weight_decay"]:
            weights *= 1 - settings["lr"] * settings["weight_decay"]
        first, second = (1 - beta**count for beta in settings["betas"])
        rates = settings["lr"] / first, math.sqrt(second), *settings["betas"], settings["eps"]
        adam = update.Adam(*map(float, (*rates, self.max_grad_norm)))
        means, squares = self._moments.values()
        update.descend(weights, self._gradients, means, squares, adam)

    def _step_in_torch(self) -> None:
        gradient = self._gradients.sum(axis=0)
        gradient *= min(1.0, self.max_grad_norm / (math.sqrt(np.square(gradient).sum()) + 1e-6))
        for places, parameter in self._parameters():
            parameter.grad = torch.from_numpy(np.ascontiguousarray(gradient[places]))
        self.policy.optimizer.step()
        for places, parameter in self._parameters():
            self._packed.net.weights[places] = parameter.detach().numpy()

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
