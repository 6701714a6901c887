"""Presents one of our networks to `MaskablePPO` as its policy."""

from typing import Any

import torch
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from torch import Tensor

from ....nn.batch import MASKED, Batch
from ....nn.networks import HiddenCardsCritic, Network
from ....nn.optimizers import make_optimizer


class NetworkPolicy(MaskableMultiInputActorCriticPolicy):
    """`BatchedPPO` calls the networks itself. The methods here serve the stock algorithm."""

    def __init__(
        self,
        *arguments: Any,
        network: Network,
        hidden_critic: HiddenCardsCritic | None = None,
        optimizer: str = "adam",
        weight_decay: float = 0.0,
    ) -> None:
        super().__init__(*arguments)
        self.network = network
        self.hidden_critic = hidden_critic
        learning_rate = arguments[2](1.0)
        self.optimizer = make_optimizer(optimizer, self.parameters(), learning_rate, weight_decay)

    def _build(self, lr_schedule: Any) -> None:
        """SB3's own layers are not wanted."""

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution, values = self._run(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, values, distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        distribution, values = self._run(obs, action_masks)
        return values, distribution.log_prob(actions), distribution.entropy()

    def predict_values(self, obs: Any) -> Tensor:
        """SB3 gives no masks here, but previews show which actions are legal."""
        game = self.network.game
        size = len(next(iter(obs.values())))
        legal = torch.zeros((size, len(game.actions)), dtype=torch.bool, device=self.device)
        if "previews" in obs:
            legal = obs["previews"][..., 0] > 0
        return self.network(Batch.from_observations(game, obs, legal))[1][:, None]

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        return self._run(obs, action_masks)[0]

    def _run(self, obs: dict[str, Tensor], masks: Any) -> tuple[MaskableDistribution, Tensor]:
        game = self.network.game
        legal = torch.as_tensor(masks, device=self.device).reshape(-1, len(game.actions)).bool()
        batch = Batch.from_observations(game, obs, legal)
        logits, values = self.network(batch)
        distribution = self.action_dist.proba_distribution(batch.by_action(logits, MASKED))
        distribution.apply_masking(legal)
        return distribution, values[:, None]
