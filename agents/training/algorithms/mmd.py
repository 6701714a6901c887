"""Magnetic mirror descent (Sokota et al., arXiv 2206.05825), with a uniform magnet.

It steps to a policy in proportion to (exp(Q) × old ** beta) ** (1 / (alpha + beta)). For a network
that is PPO's loss, with the entropy's weight as alpha, plus beta times KL(policy || old policy).
"""

from typing import TYPE_CHECKING, Self

import pydantic
from pydantic import Field

from ...io.schema import Real, Section
from .ppo.algorithm import PPO, PPOConfig

if TYPE_CHECKING:
    from ...nn.networks import Weighted


class MMDSettings(Section):
    kl_coef: Real = Field(0.1, gt=0, le=1e6)


class MMDConfig(PPOConfig):
    mmd: MMDSettings = MMDSettings()
    sample: bool = True
    average: Real = Field(0.2, ge=0, le=1)

    @pydantic.model_validator(mode="after")
    def _has_no_other_anchor(self) -> Self:
        if self.ppo.anchor_coef:
            raise ValueError("method mmd is held near its last policy. Drop ppo.anchor_coef.")
        return self


class MMD(PPO):
    Config = MMDConfig
    config: MMDConfig

    @property
    def _anchor(self) -> "Weighted":
        return self.network

    @property
    def _anchor_coef(self) -> float:
        return self.config.mmd.kl_coef
