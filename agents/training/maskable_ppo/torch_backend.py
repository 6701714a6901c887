"""`BatchedPPO` for any network on any device. The rollout's observations stay on that device."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from tablanette_env.jit.arrays import Array
from tablanette_env.sparse import SparseObservation

from ...nn.batch import Batch
from ..compiled.ppo_update import LOSSES
from ..rollout_buffer import PolicyOutput
from .base import BatchedPPO


class TorchPPO(BatchedPPO):
    def _keep(self, seen: SparseObservation) -> Batch:
        return Batch.of(self.policy.network.game, seen, self.device)

    @torch.no_grad()
    def _decide(self, batch: Batch, uniforms: Array) -> PolicyOutput:
        logits, values = self._run(batch)
        padded = batch.by_place(logits)
        drawn = torch.from_numpy(uniforms).to(self.device)[:, None]
        passed = (padded.softmax(dim=1).cumsum(dim=1) <= drawn).sum(dim=1)
        places = torch.minimum(passed, batch.starts.diff() - 1)  # rounding may leave a sum below 1
        log_probs = padded.log_softmax(dim=1).gather(1, places[:, None])[:, 0]
        return PolicyOutput(*(part.cpu().numpy() for part in (places, log_probs, values[-1])))

    def _learn(self, minibatches: Iterator[Array], clip_range: float) -> Array:
        optimizer, parameters = self.policy.optimizer, list(self.policy.parameters())
        everything, metrics = Batch.join(self.rollout.observations), []
        targets = [torch.from_numpy(column).to(self.device) for column in self.rollout.targets]
        for steps in minibatches:
            picked = torch.from_numpy(steps).to(self.device)
            columns = (column.index_select(0, picked) for column in targets)
            loss, parts = self._loss(clip_range, everything.pick(picked), *columns)
            metrics.append(parts)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, self.max_grad_norm)
            optimizer.step()
        return torch.stack(metrics).mean(dim=0).cpu().numpy() if metrics else np.zeros(len(LOSSES))

    def _loss(
        self,
        clip_range: float,
        batch: Batch,
        places: Tensor,
        old_log_probs: Tensor,
        advantages: Tensor,
        returns: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The loss, and the metrics of LOSSES."""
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
        with torch.no_grad():
            approx_kl = (ratio - 1 - log_ratio).mean()
            return loss, torch.stack([entropy_loss, policy_loss, value_losses[-1], approx_kl])

    def _run(self, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        """The logits, and each critic's values. All critics learn; the last is the baseline."""
        logits, values = self.policy.network(batch)
        if (critic := self.policy.hidden_critic) is None:
            return logits, [values]
        return logits, [values, values.detach() + critic(batch)]
