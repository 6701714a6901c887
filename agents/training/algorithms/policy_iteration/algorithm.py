"""`method: policy_iteration`: the SB3 algorithm of that name, under the trainer."""

from typing import Any

import numpy as np
from pydantic import Field

from tablanette_env import Agent, Rules
from tablanette_env.envs.self_play import SELF
from tablanette_env.game.descriptions import describe

from ....io.tensor_file import Tensors
from ....nn.config import NetworkConfig
from ....players.loading import AgentLike
from ...config.algorithm_config import SelfPlayConfig
from ...config.resolved_config import ResolvedConfig
from ...config.run_config import Unused, undealt_cards
from ...network_algorithm import Algorithm
from ...run_setup import make_episodes
from ...runs.run_folder import CheckpointHeader
from .checks import check_episodes, is_compiled
from .settings import DivergedError, PolicyIterationSettings


class PolicyIterationSection(PolicyIterationSettings):
    envs: int = Field(256, ge=1, le=65_536)  # the deals of an iteration


class PolicyIterationConfig(SelfPlayConfig):
    policy_iteration: PolicyIterationSection = PolicyIterationSection()

    @property
    def model_network(self) -> NetworkConfig:
        return self.network.for_q_values(self.policy_iteration.final_temperature)

    @property
    def settings(self) -> PolicyIterationSection:
        """Less a recipe's `endings`, in a short game that can have none."""
        own = self.policy_iteration
        return own.model_copy(update={"endings": 0}) if self.full_rules.undealt else own

    def unused_settings(self) -> dict[str, Unused]:
        unused = super().unused_settings()
        unused["env.reward_scale"] = Unused("its Q-values have the game's own unit", ("method",))
        if not describe(self.full_rules).has_belief:
            in_this_game = Unused("it is for Tablić and Tablanette alone", ("game",))
            unused["policy_iteration.learn_belief"] = in_this_game
            unused["policy_iteration.endings"] = in_this_game
        elif self.network.kind == "champion":
            reason = "the champion's network has its own critic, as wide as network.options says"
            unused["policy_iteration.critic_width"] = Unused(reason, ("network.kind", "init"))
        if self.full_rules.undealt:
            unused["policy_iteration.endings"] = undealt_cards("it replays")
        return unused


class PolicyIterationAlgorithm(Algorithm):
    """No game outlasts an update, so a checkpoint holds none."""

    Config = PolicyIterationConfig
    config: PolicyIterationConfig
    plays_in_env = True
    learns_q_values = True
    nan_advice = "Start a run with a lower policy_iteration.learning_rate."

    @classmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        config = run.config
        episodes = make_episodes(run, config.policy_iteration.envs)
        self_play = _takes_every_seat(config)
        check_episodes(episodes, self_play)
        is_compiled(config.settings, config.network, episodes, self_play)
        super().check(run, is_new)

    @classmethod
    def best_response_settings(cls, spec: AgentLike, agent: Agent, rules: Rules) -> dict[str, Any]:
        return {"env.partner": SELF} if rules.players == 4 else {}  # it fills its whole side

    def setup(self) -> None:
        from ...envs.vec_env import BatchedVecEnv
        from .sb3 import PolicyIteration

        config = self.config
        self._model = PolicyIteration(
            self.network,
            BatchedVecEnv(make_episodes(self._run, config.policy_iteration.envs)),
            self_play=_takes_every_seat(config),
            seed=config.seed,
            device=self.device,
            **config.settings.model_dump(exclude={"envs"}),
        )
        self.optimizer, self._modules["critic"] = self._model.optimizer, self._model.critic

    def update(self) -> dict[str, float]:
        from .sb3 import mean_losses

        if self._rated_pool:
            self._rated_pool.seat(self._model.env.episodes)
        try:
            minibatches = list(self._model.iterate(self.progress))
        except DivergedError:
            raise self.diverged() from None
        self.steps += sum(each.steps for each in minibatches)
        self.moves += sum(each.moves for each in minibatches)
        self.deals += sum(each.deals for each in minibatches)
        rate = self._model.optimizer.param_groups[0]["lr"]
        margin = float(np.mean([each.margin for each in minibatches]))
        return mean_losses(minibatches) | {"learning_rate": rate, "train_margin": margin}

    def state(self) -> Tensors:
        counts = self._model._iterations, self._model._n_updates
        return super().state() | {"counts": np.array(counts)}

    def restore(self, header: CheckpointHeader, state: Tensors) -> None:
        super().restore(header, state)
        self._model._iterations, self._model._n_updates = state["counts"].tolist()


def _takes_every_seat(config: PolicyIterationConfig) -> bool:
    return set(config.names_at("env.opponent", "env.partner")) == {SELF}
