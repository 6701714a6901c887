"""Networks as a user would write them, in a module that a model file can name."""

import torch
from torch import nn

import agents


class Plain(nn.Module):
    def __init__(self, width=4, gain=1.0):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(30, width), nn.Dropout(0.2), nn.Linear(width, 47))
        self.gain = gain

    def forward(self, observations, masks):
        out = self.layers(torch.cat([observations["hand"], observations["table"]], dim=1))
        return self.gain * out[:, 1:], out[:, 0]


class Rows(agents.RowNetwork):
    """It pools over a game's rows, so an illegal action among them would show."""

    def __init__(self):
        super().__init__()
        self.row, self.state, self.score = nn.LazyLinear(8), nn.LazyLinear(8), nn.Linear(8, 1)
        self.action = nn.Embedding(46, 8)

    def forward(self, batch):
        rows = self.row(batch.rows) + self.action(batch.actions)
        pooled = self.state(batch.states).scatter_add(0, batch.owners[:, None].expand(-1, 8), rows)
        return self.score((rows + pooled[batch.owners] / 8).tanh())


class WrongShape(Plain):
    def forward(self, observations, masks):
        logits, values = super().forward(observations, masks)
        return logits[:, :45], values


class TurnsNan(Plain):
    def __init__(self):
        super().__init__()
        self.register_buffer("updates", torch.zeros(()))

    def forward(self, observations, masks):
        self.updates += self.training
        logits, values = super().forward(observations, masks)
        return logits, values + (torch.nan if self.updates > 4 else 0)
