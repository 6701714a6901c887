"""The settings of algorithms that train a `network` in an `env`."""

from typing import Annotated, Literal, Self

import pydantic
from pydantic import Field

from tablanette_env.envs.self_play import POOL
from tablanette_env.game.descriptions import describe
from tablanette_env.observations.arrays import ObservationOptions

from ...arena.objectives import DEAL_WINS, MATCH_WINS
from ...io.schema import AnyCase, Real, Section
from ...nn.config import NetworkConfig
from .run_config import RunConfig, Unused

Seat = str | dict[str, Real]  # an agent as `agents.load` takes it, or a mix with weights


class EnvConfig(Section):
    opponent: Seat | list[Seat] = "counter"
    partner: Seat | None = None
    seat: Annotated[Literal["random", 0, 1, 2, 3], AnyCase] = "random"
    episode: Annotated[Literal["deal", "match"], AnyCase] = "deal"
    previews: bool = True
    lookahead: bool = False
    history: bool = False
    belief: str | None = None  # a champion or a model, whose belief network `lookahead` uses
    reward: str = "margin"  # "margin", "final_margin", "win", or "module:function"
    reward_scale: Real | None = Field(None, gt=0)  # None: by game for a margin, and otherwise 1

    @property
    def options(self) -> ObservationOptions:
        return ObservationOptions(self.previews, self.lookahead, self.history)


class PoolConfig(Section):
    """A self-play run's snapshots. They are rated, and they play where an opponent is "pool"."""

    size: int = Field(8, ge=2, le=64)
    every: int = Field(1_000_000, ge=1)  # steps
    draw: Annotated[Literal["uniform", "hard"], AnyCase] = "uniform"
    deals: int = Field(200, ge=2, le=10_000)  # decks for each pairing of the ratings


class AlgorithmConfig(RunConfig):
    """The common settings, with `env` and `network`. A subclass adds pydantic fields."""

    agent_keys = ("env.opponent", "env.partner")
    code_keys = ("env.reward", "network.kind")
    copied_keys = ("env.belief",)

    env: EnvConfig = EnvConfig()
    network: NetworkConfig = NetworkConfig()

    @pydantic.model_validator(mode="after")
    def _observes_enough(self) -> Self:
        if not self.env.lookahead and (self.env.belief or self.network.kind == "champion"):
            key = "env.belief" if self.env.belief else "network.kind=champion"
            raise ValueError(f"{key} needs the lookahead features. Add: env.lookahead=true")
        return self

    @property
    def reward_scale(self) -> float:
        """Dividing rewards by this brings a deal's return near 1."""
        is_margin = self.env.reward.lower() in ("margin", "final_margin")
        return self.env.reward_scale or (
            describe(self.full_rules).reward_scale if is_margin else 1.0
        )

    @property
    def objective(self) -> str:
        if self.validation.objective == "auto" and self.env.reward.lower() == "win":
            return MATCH_WINS if self.env.episode == "match" else DEAL_WINS
        return super().objective

    @property
    def kept_pool(self) -> PoolConfig | None:
        """The settings of the run's pool, if it keeps one."""
        return None

    @property
    def model_network(self) -> NetworkConfig:
        """As its model files have it."""
        return self.network

    def unused_settings(self) -> dict[str, Unused]:
        if self.network.kind in ("scorer", "recurrent"):
            return {}
        causes = "network.kind", "init"
        if self.network.kind == "mlp":
            return {"network.action_width": Unused("only the scorer has it", causes, is_size=True)}
        reason = f"the sizes of the network {self.network.kind} are in network.options"
        keys = "network.width", "network.layers", "network.action_width"
        return dict.fromkeys(keys, Unused(reason, causes, is_size=True))


class SelfPlayConfig(AlgorithmConfig):
    """`AlgorithmConfig` with the section `pool`, for an algorithm that can meet its own past."""

    pool: PoolConfig = PoolConfig()

    @property
    def kept_pool(self) -> PoolConfig | None:
        return self.pool if POOL in self.names_at(*self.agent_keys) else None

    def unused_settings(self) -> dict[str, Unused]:
        unused = super().unused_settings()
        no_pool = Unused("no opponent is pool", self.agent_keys)
        if POOL not in self.names_at(*self.agent_keys):
            unused["pool.draw"] = no_pool
        if not self.is_self_play:
            unused["pool.size"] = Unused("only self-play has a pool", self.agent_keys)
            unused["pool.deals"] = unused["pool.size"]
        elif self.kept_pool is None:
            unused |= dict.fromkeys(("pool.size", "pool.deals", "pool.every"), no_pool)
        return unused
