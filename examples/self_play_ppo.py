"""Self-play PPO on te.Games, without SB3: python examples/self_play_ppo.py [UPDATES]

Each update plays whole deals of two-player Tablić, so no return needs a bootstrap.
"""

import sys

import numpy as np
import torch
from torch import Tensor, nn

import agents
import tablanette_env as te

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 100
GAMES = 128
BATCH = 1024
EPOCHS = 2
LAMBDA = 0.6
CLIP = 0.2
ENTROPY = 0.01
FIELDS = ("hand", "table", "seen", "playing", "taking")


class Scorer(nn.Module):
    """Gives each legal action a logit, from the cards and that action's preview."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.cards = nn.Sequential(nn.Linear(15 * len(FIELDS), width), nn.ReLU())
        self.preview = nn.Linear(25, width)
        self.action = nn.Embedding(len(te.ACTIONS), width)
        self.score = nn.Linear(width, 1)
        self.value = nn.Linear(width, 1)

    def forward(self, cards: Tensor, previews: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        encoded = self.cards(cards / 2)
        games, actions = masks.nonzero(as_tuple=True)
        rows = self.preview(previews[games, actions].float().log1p()) + 0.1 * self.action(actions)
        logits = torch.full(masks.shape, -1e8)
        logits[games, actions] = self.score((encoded[games] + rows).relu())[:, 0]
        return logits.log_softmax(dim=1), self.value(encoded)[:, 0]


def as_tensors(observations: dict[str, np.ndarray], masks: np.ndarray) -> list[Tensor]:
    cards = np.concatenate([observations[key] for key in FIELDS], axis=1, dtype=np.float32)
    return [torch.from_numpy(part) for part in (cards, observations["previews"], masks)]


def margins(games: te.Games) -> np.ndarray:
    """(games, 2), in units of five points."""
    return (games.scores - games.scores[:, ::-1]) / 5


@torch.no_grad()
def play_deals(network: Scorer, games: te.Games) -> list[Tensor]:
    """Inputs, actions, log-probabilities, advantages and returns, with a row for each step."""
    games.reset()
    steps = []
    while len(where := np.flatnonzero(~games.deal_over)):
        inputs = as_tensors(*games.observe(where=where))
        own = (where, games.to_move[where])
        log_probs, values = network(*inputs)
        actions = torch.multinomial(log_probs.exp(), 1)
        columns = [*inputs, actions, log_probs.gather(1, actions)[:, 0]]
        steps.append((columns, own, margins(games)[own], values.numpy()))
        games.step(actions[:, 0].numpy(), where)

    # Backwards along each seat's own steps. `outlook` is the margin so far plus the value to come.
    outlook = margins(games)
    advantage = np.zeros((GAMES, 2))
    for columns, own, so_far, values in reversed(steps):
        advantage[own] = outlook[own] - (so_far + values) + LAMBDA * advantage[own]
        outlook[own] = so_far + values
        columns += [
            torch.tensor(part).float() for part in (advantage[own], advantage[own] + values)
        ]
    return [torch.cat(column) for column in zip(*(step[0] for step in steps), strict=True)]


def learn(network: Scorer, optimizer: torch.optim.Optimizer, rollout: list[Tensor]) -> None:
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(rollout[0])).chunk(len(rollout[0]) // BATCH):
            *inputs, actions, old_log_probs, advantages, returns = (c[rows] for c in rollout)
            log_probs, values = network(*inputs)
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            ratio = (log_probs.gather(1, actions)[:, 0] - old_log_probs).exp()
            gain = torch.min(advantages * ratio, advantages * ratio.clamp(1 - CLIP, 1 + CLIP))
            entropy = -(log_probs.exp() * log_probs).sum(dim=1)
            loss = (0.5 * (values - returns) ** 2 - gain - ENTROPY * entropy).mean()
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()


torch.manual_seed(0)
network = Scorer()
games = te.Games(te.Rules.preset("tablic"), GAMES, seed=0)
optimizer = torch.optim.Adam(network.parameters(), 3e-3)
for _ in range(UPDATES):
    learn(network, optimizer, play_deals(network, games))


def self_play_ppo(observations: dict[str, np.ndarray], masks: np.ndarray) -> Tensor:
    return network(*as_tensors(observations, masks))[0]


print(agents.evaluate(agents.from_policy(self_play_ppo), deals=500))
