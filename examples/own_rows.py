"""Trains a torch module of your own by policy iteration: python examples/own_rows.py [STEPS]

It saves runs/own_rows.safetensors, whose header names the class as own_rows:Ranker. To load that
elsewhere, put this folder on PYTHONPATH and add --trust-code.
"""

import sys

from torch import Tensor, nn

import agents


class Ranker(agents.RowNetwork):
    """Encodes the position once, adds that to each legal action's encoding, and scores the sum."""

    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.state = nn.Sequential(nn.LazyLinear(width), nn.ReLU(), nn.Linear(width, width))
        self.row = nn.LazyLinear(width)
        self.score = nn.Sequential(
            *(nn.ReLU(), nn.Linear(width, 64)),
            *(nn.ReLU(), nn.Linear(64, 64)),
            *(nn.ReLU(), nn.Linear(64, 1)),
        )

    def forward(self, batch: agents.LegalRows) -> Tensor:
        return self.score(self.row(batch.rows) + self.state(batch.states)[batch.owners])


if __name__ == "__main__":
    from own_rows import Ranker  # so that the file names it by its module, not as __main__

    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 12_000_000
    # The lookahead features, under the champion's belief about the hidden hand
    envs = agents.make_vec_env("Tablic-v0", 256, previews=False, belief=agents.load("champion-net"))
    model = agents.PolicyIteration(
        Ranker,
        envs,
        self_play=True,
        learning_rate=8e-3,
        warm_up=10,
        weight_decay=0.1,
        alternative_temperature=0.3,
        horizon=2,
        td_lambda=0.6,
        seed=0,
        verbose=1,
    )
    model.learn(steps, log_interval=50).save("runs/own_rows")
    print(agents.evaluate(model, ["counter", "greedy"], deals=min(10_000, steps // 100)))
