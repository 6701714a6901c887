"""A learning algorithm of your own: REINFORCE with a learned baseline, as a plug-in of the trainer.

It gets validation, logs, curves, model files and resuming from there. In this folder:

    python ../train.py own_algorithm.yaml --trust-code --out ../runs/reinforce
"""

import sys

import numpy as np
import torch
from pydantic import Field

import agents


class ReinforceConfig(agents.AlgorithmConfig):
    games: int = Field(256, ge=2)  # episodes for each update
    learning_rate: float = Field(3e-3, gt=0)


class Reinforce(agents.Algorithm):
    Config = ReinforceConfig
    optimizer: torch.optim.Optimizer

    def setup(self) -> None:
        self.envs = self.make_env(self.config.games)
        self.optimizer = torch.optim.Adam(self.network.parameters(), self.config.learning_rate)

    def update(self) -> dict[str, float]:
        """Play one episode in every game, and take one gradient step."""
        # The global generators are in the checkpoint, so a resumed run goes on exactly.
        observations, info = self.envs.reset(seed=int(np.random.randint(2**62, dtype=np.int64)))
        playing = np.ones(self.config.games, dtype=bool)
        steps = []
        while playing.any():
            logits, values = self.forward(observations, info["action_mask"])
            policy = torch.distributions.Categorical(logits=logits)
            actions = policy.sample()
            observations, rewards, terminated, truncated, info = self.envs.step(
                actions.cpu().numpy()
            )
            live = torch.tensor(playing, device=self.device)
            paid = torch.tensor(rewards * playing, dtype=torch.float32, device=self.device)
            steps.append((live, paid, policy.log_prob(actions), values))
            self.steps += int(playing.sum())
            self.moves += int((playing & ~observations["playing"].any(axis=1)).sum())
            self.deals += int(np.sum(info.get("deals", 0) * playing))
            playing = playing & ~(terminated | truncated)

        live, paid, log_probs, values = map(torch.stack, zip(*steps, strict=True))
        returns = paid.flip(0).cumsum(0).flip(0) / self.config.reward_scale
        policy_loss = -((returns - values.detach()) * log_probs)[live].mean()
        value_loss = (returns - values)[live].square().mean()
        self.optimizer.zero_grad()
        (policy_loss + 0.5 * value_loss).backward()
        self.optimizer.step()
        return {"policy_gradient_loss": policy_loss.item(), "value_loss": value_loss.item()}


if __name__ == "__main__":
    agents.register_algorithm("reinforce", Reinforce)
    length = sys.argv[1] if len(sys.argv) > 1 else "1M"
    run = agents.train({"method": "reinforce", "total_steps": length, "env.opponent": "greedy"})
    print(agents.evaluate(run, "greedy", deals=500))
