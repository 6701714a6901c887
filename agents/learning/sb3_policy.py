"""Presents one of our networks to `MaskablePPO` as its policy."""

from typing import Any

import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from torch import Tensor

from tablanette_env.engine.actions import ACTIONS

from .networks import Network


class NetworkPolicy(MaskableMultiInputActorCriticPolicy):
    """The network masks its own logits, so a log-softmax stands in for SB3's distribution."""

    def __init__(self, *arguments: Any, network: Network) -> None:
        super().__init__(*arguments)
        self.network = network
        learning_rate = arguments[2](1.0)
        self.optimizer = torch.optim.Adam(network.parameters(), learning_rate, eps=1e-5, fused=True)

    def _build(self, lr_schedule: Any) -> None:
        """SB3's own layers are not wanted."""

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._run(obs, action_masks)
        if deterministic:
            actions = log_probs.argmax(dim=1, keepdim=True)
        else:
            actions = torch.multinomial(log_probs.exp(), 1)
        return actions[:, 0], values[:, None], log_probs.gather(1, actions)[:, 0]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        log_probs, values = self._run(obs, action_masks)
        entropy = -(log_probs.exp() * log_probs).sum(dim=1)
        return values[:, None], log_probs.gather(1, actions[:, None])[:, 0], entropy

    def predict_values(self, obs: Any) -> Tensor:
        no_actions = torch.zeros((len(obs["hand"]), ACTIONS), dtype=torch.bool)
        return self._run(obs, no_actions)[1][:, None]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self.action_dist.proba_distribution(action_logits=self._run(obs, action_masks)[0])

    def _run(self, observations: dict[str, Tensor], masks: Any) -> tuple[Tensor, Tensor]:
        shape = (len(observations["hand"]), ACTIONS)
        legal = torch.ones(shape) if masks is None else torch.as_tensor(masks).reshape(shape)
        logits, values = self.network(observations, legal.bool())
        return logits.log_softmax(dim=1), values
