"""Masked DQN in Tianshou: python examples/with_tianshou.py [ROUNDS]

It needs the `libraries` extra, and fails if an episode is forfeited or a return is not its margin.
"""

import sys
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.spaces import Dict, Discrete, MultiBinary
from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, CollectStats, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

ACTIONS = 46
GAMES = 8


class WithMask(gymnasium.Wrapper):
    """Tianshou's Q-learning looks for the mask in the observation, as {"obs": ..., "mask": ...}."""

    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self.observation_space = Dict(obs=env.observation_space, mask=MultiBinary(ACTIONS))

    def reset(self, **arguments: Any) -> tuple[dict, dict]:
        seen, info = self.env.reset(**arguments)
        return {"obs": seen, "mask": info["action_mask"]}, info

    def step(self, action: Any) -> tuple[dict, Any, bool, bool, dict]:
        seen, reward, terminated, truncated, info = self.env.step(action)
        return {"obs": seen, "mask": info["action_mask"]}, reward, terminated, truncated, info


def make() -> gymnasium.Env:
    return WithMask(gymnasium.make("tablanette_env:Tablic-v0", opponent="random", flat=True))


def checked_margins(buffer: VectorReplayBuffer) -> np.ndarray:
    steps = buffer[buffer.sample_indices(0)]  # each game's steps in order, game after game
    if "forfeit" in steps.info:
        sys.exit("An episode was forfeited.")
    margins = steps.info.margin[steps.done]
    returns = np.diff(np.cumsum(steps.rew)[steps.done], prepend=0)
    if not np.array_equal(returns, margins):
        sys.exit("The returns are not the margins.")
    return margins


np.random.seed(0)
torch.manual_seed(0)
rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 5
envs = DummyVectorEnv([make] * GAMES)
envs.seed(0)
size = len(envs.reset()[0][0]["obs"])
network = Net(state_shape=size, action_shape=ACTIONS, hidden_sizes=[128])
policy = DiscreteQLearningPolicy(model=network, action_space=Discrete(ACTIONS), eps_training=0.1)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3), gamma=0.9, target_update_freq=100)
buffer = VectorReplayBuffer(rounds * GAMES * 400, GAMES)  # room for all, which the check needs
collector = Collector[CollectStats](dqn, envs, buffer, exploration_noise=True)

for _ in range(rounds):
    with policy_within_training_step(policy):
        # Not random=True, which samples without the mask. Exploration noise keeps to it.
        played = collector.collect(n_episode=4 * GAMES, reset_before_collect=True)
        for _ in range(100):
            dqn.update(buffer=buffer, sample_size=128)
    deals = len(checked_margins(buffer))
    print(f"{GAMES} games at once, learning: {played.returns.mean():+.1f} after {deals} deals")
