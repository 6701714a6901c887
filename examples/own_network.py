"""Trains a network of your own by self-play: python examples/own_network.py [STEPS]

The model's file names the class as own_network:ByKind, so loading it elsewhere needs this folder on
PYTHONPATH, and --trust-code.
"""

import sys

import torch
from torch import Tensor, nn

import agents

CARD_KEYS = ("hand", "table", "seen", "playing", "taking")


class ByKind(nn.Module):
    """Scores each kind of card with the same layers, from its own counts and a summary of all."""

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.kinds = nn.Parameter(0.3 * torch.randn(15, width))
        self.counts = nn.Linear(len(CARD_KEYS), width)
        self.summary = nn.Sequential(nn.Linear(15 * len(CARD_KEYS), 2 * width), nn.ReLU())
        self.context = nn.Linear(2 * width, width)
        self.rest = nn.Linear(2 * width, 2)
        self.verbs = nn.Sequential(nn.ReLU(), nn.Linear(width, 3))  # trail, capture with, take

    def forward(self, observations: dict[str, Tensor], masks: Tensor) -> tuple[Tensor, Tensor]:
        cards = torch.stack([observations[key] for key in CARD_KEYS], dim=2) / 2
        summary = self.summary(cards.flatten(1))
        by_kind = self.verbs(self.kinds + self.counts(cards) + self.context(summary)[:, None])
        done, value = self.rest(summary).split(1, dim=1)
        return torch.cat([by_kind.transpose(1, 2).flatten(1), done], dim=1), value


if __name__ == "__main__":
    steps = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    settings = {"network.kind": "own_network:ByKind", "env.previews": False, "env.opponent": "self"}
    run = agents.train("quick", settings | {"total_steps": steps})
    print(agents.evaluate(agents.load(run, trust_code=True), deals=500))
