"""Trains a GRU over the deal's moves by self-play PPO: python examples/sequence_model.py [STEPS]

The model's file names the class as sequence_model:Recurrent, so loading it elsewhere needs this
folder on PYTHONPATH, and --trust-code.
"""

import sys

import torch
from torch import Tensor, nn

import agents

KINDS = 15
HISTORY_COLUMNS = 35


class Recurrent(agents.RowNetwork):
    """Scores each legal action from its preview, the cards, and a summary of the latest moves.

    Twelve moves cover a two-player batch. Earlier ones say nothing of the hands that are now held.
    """

    def __init__(self, width: int = 64, moves: int = 12) -> None:
        super().__init__()
        self.moves = moves
        self.kind = nn.Embedding(1 + KINDS, 32)
        self.move = nn.Linear(HISTORY_COLUMNS, 32)
        self.gru = nn.GRU(32, 32, batch_first=True)
        self.state = nn.Sequential(nn.LazyLinear(2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.row = nn.LazyLinear(width)
        self.action = nn.Embedding(46, width)
        nn.init.normal_(self.action.weight, std=0.1)
        self.score = nn.Sequential(
            nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
        )
        self.value = nn.Sequential(nn.ReLU(), nn.Linear(width, 1))

    def forward(self, batch: agents.LegalRows) -> tuple[Tensor, Tensor]:
        state = self.state(torch.cat([batch.states, self.summary(batch.history)], dim=1))
        rows = self.row(batch.rows) + self.action(batch.actions) + state[batch.owners]
        return self.score(rows), self.value(state)

    def summary(self, history: Tensor) -> Tensor:
        """The history has the first move first, and rows of zeros after the latest."""
        made = (history[..., 0] > 0).sum(dim=1, keepdim=True)
        padded = nn.functional.pad(history, (0, 0, self.moves, 0))
        places = made + torch.arange(self.moves, device=history.device)
        latest = padded.take_along_dim(places[..., None], dim=1)
        kinds = (latest[..., 0] * KINDS).round().long()  # column 0 is (1 + the kind) / 15
        return self.gru(self.kind(kinds) + self.move(latest))[1][0]


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    settings = {"network.kind": "sequence_model:Recurrent", "env.history": True}
    settings |= {"env.opponent": "self", "total_steps": steps, "validation.deals": 200}
    run = agents.train("quick", settings)
    print(agents.evaluate(agents.load(run, trust_code=True), "counter", deals=300))
