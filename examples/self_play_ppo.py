"""Self-play PPO as a plug-in, little but its loss: python examples/self_play_ppo.py [UPDATES]

The collector plays the games, against itself and its own past, and estimates the advantages. With
this folder on PYTHONPATH, any config can name it as `method: self_play_ppo:SelfPlayPPO`.
"""

import sys

import torch
from torch import Tensor

import agents

GAMES = 128
STEPS = 64  # in each game, for one update


class SelfPlayPPO(agents.Algorithm):
    class Config(agents.SelfPlayConfig):
        learning_rate: float = 3e-3
        clip: float = 0.2
        entropy: float = 0.01

    optimizer: torch.optim.Optimizer

    def setup(self) -> None:
        self.collector = self.make_collector(GAMES)
        self.optimizer = torch.optim.Adam(self.network.parameters(), self.config.learning_rate)

    def update(self) -> dict[str, float]:
        rollout = self.collector.collect(STEPS, gae_lambda=0.6)
        for steps in rollout.minibatches(1024, epochs=2):
            loss, metrics = self.loss(steps)
            self.optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 0.5)
            self.optimizer.step()
        return metrics  # each gets a column of progress.csv, and a curve

    def loss(self, steps: agents.Rollout) -> tuple[Tensor, dict[str, float]]:
        logits, values = steps.evaluate(self.network)
        policy = torch.distributions.Categorical(logits=logits)
        advantages = (steps.advantages - steps.advantages.mean()) / (steps.advantages.std() + 1e-8)
        ratio = (policy.log_prob(steps.actions) - steps.log_probs).exp()
        clipped = ratio.clamp(1 - self.config.clip, 1 + self.config.clip)
        gain = torch.min(advantages * ratio, advantages * clipped).mean()
        entropy = policy.entropy().mean()
        loss = 0.5 * (values - steps.returns).square().mean() - gain - self.config.entropy * entropy
        share_clipped = (ratio != clipped).float().mean()
        return loss, {"entropy": entropy.item(), "clip_fraction": share_clipped.item()}


if __name__ == "__main__":
    updates = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    agents.register_algorithm("self-play-ppo", SelfPlayPPO)
    settings = {"method": "self-play-ppo", "total_steps": updates * GAMES * STEPS}
    settings |= {"env.opponent": {"self": 3, "pool": 1}, "pool.every": 200_000}
    print(agents.evaluate(agents.train(settings), deals=500))
