"""Trains a stock MlpPolicy on the flat observation: python examples/stock_mlp.py [SECONDS]"""

import sys
import time

from sb3_contrib import MaskablePPO
from torch import nn

import agents

seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 300
deadline = time.monotonic() + seconds


def share_left() -> float:
    return max(0.0, deadline - time.monotonic()) / seconds


model = MaskablePPO(
    "MlpPolicy",
    agents.make_vec_env("Tablic-v0", 256, seed=0, opponent="counter", flat=True),
    learning_rate=lambda _: 2e-3 * share_left(),
    n_steps=32,
    batch_size=1024,
    n_epochs=2,
    gamma=0.8,  # a move's effect is soon paid, and later rewards are mostly the luck of the deal
    gae_lambda=0.6,
    ent_coef=0.01,
    policy_kwargs={"net_arch": {"pi": [128, 128], "vf": [64]}, "activation_fn": nn.ReLU},
    seed=0,
    device="cpu",
)
model.learn(10**9, callback=lambda *_: share_left() > 0).save("stock_mlp.zip")
print(f"{model.num_timesteps:,} steps")
print(agents.evaluate(model, "counter", deals=2000))
