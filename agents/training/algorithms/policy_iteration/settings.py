"""The hyperparameters of policy iteration, and what a backend reports of a minibatch."""

from typing import NamedTuple

from pydantic import Field

from tablanette_env import TablanetteError

from ....io.schema import Real, Section
from ....nn.config import OptimizerName

DEALS_AT_ONCE = 16  # that one thread of the compiled backend plays


class PolicyIterationSettings(Section):
    """Temperatures are in the unit of Q-values: a point in Tablić, and four in Tablanette."""

    batch_deals: int = Field(32, ge=1, le=65_536)  # for each gradient step
    optimizer: OptimizerName = "soap"
    learning_rate: Real = Field(3e-3, gt=0, le=1)
    final_learning_rate: Real = Field(0.0, ge=0, le=1)
    warm_up: int = Field(50, ge=0)  # gradient steps
    weight_decay: Real = Field(0.02, ge=0, le=1)
    temperature: Real = Field(0.15, gt=0, le=100)  # of the softmax that the learner plays by
    final_temperature: Real = Field(0.08, gt=0, le=100)
    kl_coef: Real = Field(0.0, ge=0, le=1e6)  # of KL(policy || that of the iteration's start)
    # An alternative action whose Q-value is this far behind is rolled out 1/e as often
    alternative_temperature: Real = Field(0.5, gt=0, le=100)
    min_probability: Real = Field(0.02, ge=0, le=1)  # of rolling out any alternative
    horizon: int = Field(3, ge=1, le=48)  # the learner's moves, after which a rollout bootstraps
    td_lambda: Real = Field(0.8, ge=0, le=1)
    critic_width: int = Field(192, ge=1, le=2048)  # the champion's network has its own critic
    endings: int = Field(0, ge=0, le=16)  # further times that a deal's last batch is played
    solver: bool = False  # it values the last batch of a two-player deal, in the critic's place
    learn_belief: bool = False
    compiled: bool = True  # where it applies: the champion's network, in self-play


class Minibatch(NamedTuple):
    """What a gradient was computed from."""

    steps: int
    moves: int
    deals: int
    margin: float  # the mean of the learner's, or in self-play of one side's
    losses: dict[str, float]


class DivergedError(TablanetteError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "The Q-values or their gradient turned NaN, and no step was taken with them. Check the "
            "network, or go on from the last save with a lower learning_rate."
        )
