"""PPO with action masks: against fixed opponents, or in self-play with a pool of past selves."""

import copy
import math
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import pydantic
from pydantic import Field

from tablanette_env import Agent, Rules
from tablanette_env.envs.self_play import SELF

from ....io.schema import AnyCase, Real, Section
from ....nn.config import OptimizerName
from ....nn.packed_scorer import PackedScorer, has_compiled_form
from ....players.loading import AgentLike
from ...config.algorithm_config import PoolConfig, SelfPlayConfig
from ...config.resolved_config import ResolvedConfig
from ...config.run_config import Unused
from ...network_algorithm import Algorithm
from ...run_setup import make_episodes, require_room_for_rollout
from .compiled.update import LOSSES

if TYPE_CHECKING:
    from ....nn.networks import Weighted

MAX_ROLLOUT = 1 << 22  # steps held in memory between updates
_CRITIC_WARMUP_RATE = 2.5e-3  # a rate for fine-tuning would be too slow for a new critic

# The `ppo` settings that are `MaskablePPO`'s own arguments, and have no schedule
PLAIN_SETTINGS = {
    *("n_steps", "batch_size", "n_epochs", "gamma", "gae_lambda"),
    *("clip_range", "vf_coef", "max_grad_norm", "target_kl"),
}


class CriticConfig(Section):
    all_seeing: bool = False  # it is shown the other seats' hands
    width: int = Field(64, ge=1, le=2048)  # of the layers that see them


class PPOSettings(Section):
    envs: int = Field(256, ge=1, le=65_536)
    n_steps: int = Field(32, ge=2)
    batch_size: int = Field(1024, ge=2)
    n_epochs: int = Field(2, ge=1, le=100)
    learning_rate: Real = Field(2.5e-3, gt=0, le=1)
    final_learning_rate: Real = Field(0.0, ge=0, le=1)  # reached at the run's end
    gamma: Real = Field(1.0, ge=0, le=1)
    gae_lambda: Real = Field(0.6, ge=0, le=1)
    clip_range: Real = Field(0.2, gt=0, le=1e6)
    ent_coef: Real = Field(0.01, ge=0, le=1e6)
    final_ent_coef: Real | None = Field(None, ge=0, le=1e6)  # None: it stays as it is
    schedule: Annotated[Literal["linear", "cosine"], AnyCase] = "linear"
    vf_coef: Real = Field(0.5, ge=0, le=1e6)
    max_grad_norm: Real = Field(0.5, gt=0, le=1e9)
    target_kl: Real | None = Field(None, gt=0, le=1e6)
    optimizer: OptimizerName = "adam"
    weight_decay: Real = Field(0.0, ge=0, le=1)
    warmup_steps: int = Field(0, ge=0)  # over which the learning rate rises, after the critic's
    critic_warmup_steps: int = Field(0, ge=0)  # in which the policy does not move
    anchor_coef: Real = Field(0.0, ge=0, le=1e6)  # the weight of KL(policy || init)
    stagger: bool = True  # the games begin at random points of their episodes

    @property
    def rollout(self) -> int:
        """Steps between updates."""
        return self.envs * self.n_steps

    def scheduled(self, done: float, steps: int = 0) -> tuple[float, float]:
        """The learning rate and the entropy's weight, after this share of the run and `steps`."""
        if self.schedule == "cosine":
            done = (1 - math.cos(math.pi * done)) / 2
        final_entropy = self.ent_coef if self.final_ent_coef is None else self.final_ent_coef
        rate = (1 - done) * self.learning_rate + done * self.final_learning_rate
        rate *= min(1, (steps + self.rollout - self.critic_warmup_steps) / (self.warmup_steps or 1))
        if steps < self.critic_warmup_steps:
            rate = _CRITIC_WARMUP_RATE
        return rate, (1 - done) * self.ent_coef + done * final_entropy

    @pydantic.model_validator(mode="after")
    def _workable_rollout(self) -> Self:
        if self.rollout > MAX_ROLLOUT:
            raise ValueError(f"envs × n_steps is above the limit of {MAX_ROLLOUT:,}. Lower one.")
        if self.rollout % self.batch_size == 1:
            raise ValueError("envs × n_steps leaves a last batch of one step. Change batch_size.")
        return self


class PPOConfig(SelfPlayConfig):
    critic: CriticConfig = CriticConfig()
    ppo: PPOSettings = PPOSettings()

    @property
    def kept_pool(self) -> PoolConfig | None:
        """Its snapshots are rated in any self-play."""
        return self.pool if self.is_self_play else None

    @pydantic.model_validator(mode="after")
    def _has_an_anchor(self) -> Self:
        if self.ppo.anchor_coef and self.init is None:
            raise ValueError("ppo.anchor_coef holds the policy near a model. Name one: init=RUN")
        return self

    def unused_settings(self) -> dict[str, Unused]:
        unused = super().unused_settings()
        if not self.critic.all_seeing:
            unused["critic.width"] = Unused("it is the all-seeing critic's", ("critic.all_seeing",))
        return unused


class PPO(Algorithm):
    """It schedules and saves a `MaskablePPO`, whose faster update is in `maskable_ppo`."""

    Config = PPOConfig
    config: PPOConfig
    plays_in_env = True
    nan_advice = "Start a run with a lower ppo.learning_rate or a higher env.reward_scale."

    @classmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        require_room_for_rollout(run.config, run.config.ppo.rollout, "ppo.envs or ppo.n_steps")
        make_episodes(run, run.config.ppo.envs)
        super().check(run, is_new)

    @classmethod
    def best_response_settings(cls, spec: AgentLike, agent: Agent, rules: Rules) -> dict[str, Any]:
        return {"env.partner": SELF} if rules.players == 4 else {}  # it fills its whole side

    @classmethod
    def _needs_values(cls, config: PPOConfig) -> bool:
        return not config.critic.all_seeing

    def _other_modules(self) -> dict[str, Any]:
        from ....nn.networks import HiddenCardsCritic

        modules: dict[str, Any] = {}
        if self.config.critic.all_seeing:
            modules["critic"] = HiddenCardsCritic(self._game, self.config.critic.width)
        if self.config.ppo.anchor_coef:
            modules["anchor"] = copy.deepcopy(self.network).requires_grad_(False).eval()
        return modules

    def setup(self) -> None:
        from stable_baselines3.common.logger import Logger

        from .compiled_backend import CompiledPPO
        from .policy import NetworkPolicy
        from .torch_backend import TorchPPO

        config = self.config
        collector = self.make_collector(config.ppo.envs, stagger=False)  # `begin` does that
        self._learning_rate = config.ppo.learning_rate
        options = config.ppo.model_dump(include=PLAIN_SETTINGS)
        if self._is_compiled:
            critic = config.critic.width * config.critic.all_seeing
            options["packed"] = PackedScorer(
                self._game, config.network, config.env.previews, critic
            )
        policy = config.ppo.model_dump(include={"optimizer", "weight_decay"})
        policy |= {"network": self.network, "hidden_critic": self._modules.get("critic")}
        self._ppo: Any = (CompiledPPO if self._is_compiled else TorchPPO)(
            NetworkPolicy,
            collector.env,
            collector=collector,
            learning_rate=lambda _: self._learning_rate,
            policy_kwargs=policy,
            device=self.device,
            **options,
        )
        if isinstance(self._ppo, TorchPPO):
            self._ppo.anchor = self._anchor
            self._ppo.anchor_coef = self._anchor_coef
        self._ppo.set_logger(Logger(None, []))
        self.optimizer = self._ppo.policy.optimizer

    def begin(self) -> dict[str, float]:
        metrics = super().begin()
        if "anchor" in self._modules:
            self._modules["anchor"].set_weights(self.weights())
        if self.config.ppo.stagger:
            self._ppo.stagger()
        return metrics

    def update(self) -> dict[str, float]:
        """Collect one rollout and learn from it."""
        ppo = self._ppo
        settings = self.config.ppo
        self._learning_rate, ppo.ent_coef = settings.scheduled(self.progress, self.steps)
        ppo.critic_only = self.steps < settings.critic_warmup_steps
        ppo.learn(settings.rollout, log_interval=None, reset_num_timesteps=False)
        ppo.policy.set_training_mode(False)
        names = *LOSSES, "explained_variance", *["anchor_kl"] * bool(self._anchor_coef)
        metrics = {name: float(ppo.logger.name_to_value[f"train/{name}"]) for name in names}
        metrics |= {"learning_rate": self._learning_rate, "ent_coef": ppo.ent_coef}
        return metrics | self._count_collected()

    @property
    def _anchor(self) -> "Weighted | None":
        """The policy that the loss holds this one near. It is asked before each update."""
        return self._modules.get("anchor")

    @property
    def _anchor_coef(self) -> float:
        return self.config.ppo.anchor_coef

    @property
    def _shows_hidden_cards(self) -> bool:
        return self.config.critic.all_seeing

    @property
    def _is_compiled(self) -> bool:
        config = self.config
        needs_autograd = self._anchor_coef or config.ppo.critic_warmup_steps
        is_plain = self.device.type == "cpu" and not needs_autograd
        return is_plain and has_compiled_form(config.network, config.env.options)
