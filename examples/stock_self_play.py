"""Self-play with stock MaskablePPO: python examples/stock_self_play.py [STEPS]"""

import collections
import sys

from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

import agents


class SelfPlay(BaseCallback):
    """Before each rollout, seats an even mix of the model's latest snapshots against it."""

    def __init__(self, snapshots: int = 2) -> None:
        super().__init__()
        self.pool: collections.deque = collections.deque(maxlen=snapshots)

    def _on_rollout_start(self) -> None:
        self.pool.append(agents.load(self.model, sample=True))
        envs.set_opponent([(snapshot, 1) for snapshot in self.pool])

    def _on_step(self) -> bool:
        return True


steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
envs = agents.make_vec_env("Tablic-v0", 256, seed=0, flat=True)
model = MaskablePPO(
    "MlpPolicy",
    envs,
    learning_rate=lambda share_left: 2e-3 * max(0.0, share_left),
    n_steps=32,
    batch_size=1024,
    n_epochs=2,
    gamma=0.8,
    gae_lambda=0.6,
    ent_coef=0.01,
    policy_kwargs={"net_arch": {"pi": [128, 128], "vf": [64]}, "activation_fn": nn.ReLU},
    seed=0,
    device="cpu",
)
model.learn(steps, callback=SelfPlay()).save("stock_self_play.zip")
print(agents.evaluate(model, ["greedy", "counter"], deals=500))
