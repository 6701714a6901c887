"""`BatchedPPO` for any network on any device. The rollout's observations stay on that device."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from tablanette_env import TablanetteError
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.sparse import SparseObservation

from ....nn.batch import Batch
from ....nn.networks import Weighted
from ...collector import draw
from ...envs.rollout_buffer import PolicyOutput
from .compiled.update import LOSSES
from .update import BatchedPPO


class TorchPPO(BatchedPPO):
    anchor: Weighted | None = None  # the loss has `anchor_coef` times KL(policy || anchor)
    anchor_coef = 0.0
    critic_only = False  # no weight that a logit depends on moves

    def _keep(self, seen: SparseObservation) -> Batch:
        return self.policy.network.batch_of(seen)

    @torch.no_grad()
    def _decide(self, batch: Batch, uniforms: Array) -> PolicyOutput:
        logits, values = self._run(batch)
        return draw(batch, logits, values[-1], uniforms)

    def _learn(self, minibatches: Iterator[Array], clip_range: float) -> Array:
        optimizer = self.policy.optimizer
        parameters = self._trained()
        everything = Batch.join(self.rollout.observations)
        metrics = []
        targets = [torch.from_numpy(column).to(self.device) for column in self.rollout.targets]
        if self.anchor is not None:
            with torch.no_grad():
                anchored = [b.by_place(self.anchor(b)[0]) for b in self.rollout.observations]
            targets.append(torch.cat(anchored).log_softmax(dim=1))
        for steps in minibatches:
            picked = torch.from_numpy(steps).to(self.device)
            columns = (column.index_select(0, picked) for column in targets)
            batch = self.rollout.pick(self.policy.network, everything, picked)
            loss, parts = self._loss(clip_range, batch, *columns)
            metrics.append(parts)
            if self._has_strayed(parts[LOSSES.index("approx_kl")]):
                break
            optimizer.zero_grad()
            loss.backward(inputs=parameters)
            torch.nn.utils.clip_grad_norm_(parameters, self.max_grad_norm)
            optimizer.step()
        if not metrics:
            return np.zeros(len(LOSSES))
        means = torch.stack(metrics).mean(dim=0).cpu().numpy()
        if self.anchor is not None:
            self.logger.record("train/anchor_kl", float(means[-1]))
        return means[: len(LOSSES)]

    def _trained(self) -> list[Tensor]:
        parameters: list[Tensor] = [p for p in self.policy.parameters() if p.requires_grad]
        if not self.critic_only:
            return parameters
        for module in self.policy.network.modules():
            if getattr(module, "track_running_stats", False):  # batch norm would move the policy
                module.eval()
        logits, values = self._run(self.rollout.observations[0])
        for_policy, for_critic = (
            torch.autograd.grad(total, parameters, retain_graph=True, allow_unused=True)
            for total in (logits.sum(), logits.sum() + torch.cat(values).sum())
        )
        uses = zip(parameters, for_policy, for_critic, strict=True)
        if own := [each for each, policy, critic in uses if policy is None and critic is not None]:
            return own
        raise TablanetteError(
            "ppo.critic_warmup_steps has nothing to train, as every weight of the network's value "
            "serves its logits too. Give the value a layer of its own, or set "
            "critic.all_seeing=true."
        )

    def _loss(
        self,
        clip_range: float,
        batch: Batch,
        places: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
        anchor_log_probs: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """The loss, and the metrics of LOSSES, followed by the divergence from any anchor."""
        logits, values = self._run(batch)
        log_probs = batch.by_place(logits).log_softmax(dim=1).flatten().index_select(0, batch.slots)
        entropy_loss = log_probs.exp().dot(log_probs) / batch.size

        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        log_ratio = log_probs.index_select(0, batch.starts[:-1] + places) - old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()

        value_losses = [mse_loss(each, returns) for each in values]
        loss = policy_loss + self.ent_coef * entropy_loss + self.vf_coef * sum(value_losses)
        parts = [entropy_loss, policy_loss, value_losses[-1], (ratio - 1 - log_ratio).mean()]
        if anchor_log_probs is not None:
            gaps = log_probs - anchor_log_probs.flatten().index_select(0, batch.slots)
            parts.append(log_probs.exp().dot(gaps) / batch.size)
            loss = loss + self.anchor_coef * parts[-1]
        return loss, torch.stack(parts).detach()

    def _run(self, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        """The logits, and each critic's values. All critics learn; the last is the baseline."""
        logits, values = self.policy.network(batch)
        if (critic := self.policy.hidden_critic) is None:
            return logits, [values]
        return logits, [values, values.detach() + critic(batch)]
