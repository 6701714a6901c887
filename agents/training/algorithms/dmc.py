"""Deep Monte Carlo (Zha et al., DouZero): regress each taken action's Q-value on its return."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from tablanette_env import TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.self_play import POOL, SelfPlayEpisodes
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import derive_seed
from tablanette_env.observations.sparse import SparseObservation, join
from tablanette_env.system.memory import require_memory

from ...io.schema import Real
from ...io.tensor_file import Tensors, under_prefix, with_prefix
from ...nn.config import NetworkConfig
from ..config.algorithm_config import AlgorithmConfig
from ..config.resolved_config import ResolvedConfig
from ..envs.rollout_buffer import PolicyOutput, RolloutBuffer
from ..gradient_descent import DescentSettings, GradientDescent
from ..run_setup import env_options
from ..runs.run_folder import CheckpointHeader

if TYPE_CHECKING:
    from torch import Tensor

_STEP_BYTES = 10_000  # with every option of the observation, and a second copy


class DMCSettings(DescentSettings):
    """Temperatures are in the units of the Q-values: rewards, divided by `env.reward_scale`."""

    envs: int = Field(128, ge=1, le=65_536)
    n_steps: int = Field(128, ge=16)
    td_lambda: Real = Field(1.0, ge=0, le=1)  # below 1, later Q-values stand in for later rewards
    epsilon: Real = Field(0.01, ge=0, le=1)
    temperature: Real = Field(0.04, ge=0, le=100)
    final_temperature: Real = Field(0.02, ge=0, le=100)


class DMCConfig(AlgorithmConfig):
    dmc: DMCSettings = DMCSettings()

    @property
    def model_network(self) -> NetworkConfig:
        return self.network.for_q_values(self.dmc.final_temperature)


class DMC(GradientDescent):
    """A network's scores are the Q-values. Its value head is fitted to the same returns."""

    Config = DMCConfig
    config: DMCConfig
    settings: DMCSettings
    plays_in_env = True
    learns_q_values = True
    nan_advice = "Start a run with a lower dmc.learning_rate or a higher env.reward_scale."

    @classmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        config = run.config
        if POOL in config.names_at(*config.agent_keys):
            raise TablanetteError("method dmc keeps no pool. For self-play, set env.opponent=self.")
        steps = config.dmc.envs * config.dmc.n_steps
        what = f"A rollout of {steps:,} steps"
        require_memory(steps * _STEP_BYTES, what, "Lower dmc.envs or dmc.n_steps.")
        _make_episodes(run)
        super().check(run, is_new)

    def setup(self) -> None:
        from ..envs.training_env import TrainingVecEnv

        self.settings, self._episodes = self.config.dmc, _make_episodes(self._run)
        self._env = TrainingVecEnv(self._episodes, self.config.reward_scale, False)
        super().setup()

    def begin(self) -> dict[str, float]:
        self._episodes.reset(self._episodes.all, derive_seed(self.config.seed, "training"))
        return super().begin()

    def update(self) -> dict[str, float]:
        """Collect one rollout, and learn from each of its steps once."""
        import torch
        from torch.nn.functional import mse_loss

        from ...nn.batch import Batch

        env = self._env
        env.margin, deals_before = 0.0, env.deals
        rollout = self._roll_out()
        seen = Batch.of(self._game, join(rollout.observations), self.device)
        places = torch.from_numpy(rollout.targets.places).to(self.device)
        returns = torch.from_numpy(rollout.targets.returns).to(self.device)

        def losses(steps: "Tensor") -> "tuple[Tensor, dict[str, Tensor]]":
            batch = seen.pick(steps)
            q_values, values = self.network.scores(batch)
            taken = q_values[batch.starts[:-1] + places[steps]]
            q_loss = mse_loss(taken, returns[steps])
            value_loss = mse_loss(values, returns[steps])
            return q_loss + value_loss, {"policy_loss": q_loss, "value_loss": value_loss}

        metrics = self.fit(np.random.permutation(rollout.usable), losses)
        self.steps, self.moves = self.steps + seen.size, self._episodes.moves
        self.deals = env.deals + int(self._episodes.games.deal_number.sum())
        if env.deals > deals_before:
            metrics["train_margin"] = env.margin / (env.deals - deals_before)
        return metrics

    def state(self) -> Tensors:
        state = super().state() | with_prefix("episodes", self._episodes.snapshot())
        return state | {"deals": np.array(self._env.deals)}

    def restore(self, header: CheckpointHeader, state: Tensors) -> None:
        self._episodes.restore(under_prefix("episodes", state))
        self._env.deals = int(state["deals"])
        super().restore(header, state)

    def _roll_out(self) -> RolloutBuffer:
        """Where the rollout cuts an episode short, the best Q-value completes its returns."""
        env = self._env
        own = self.settings
        steps = []
        temperature = np.interp(self.progress, (0, 1), (own.temperature, own.final_temperature))
        for _ in range(own.n_steps):
            q_values = self._q_values(seen := env.observe())
            places = explore(q_values, temperature, own.epsilon)
            output = PolicyOutput(places, np.zeros(own.envs), q_values.max(axis=1))
            steps.append((seen, output, env.play(seen.actions[seen.starts[:-1] + places])))
        last_values = self._q_values(env.observe()).max(axis=1)
        return RolloutBuffer(steps, env.movers, last_values, 1.0, own.td_lambda)

    def _q_values(self, seen: SparseObservation) -> Array:
        """(games, places) float32: of each game's legal actions, and then -inf."""
        scores = self.network.run(seen)[0] * np.float32(self.config.network.temperature)
        if not np.isfinite(scores).all():
            raise self.diverged()
        counts = np.diff(seen.starts)
        q_values = np.full((len(counts), counts.max()), -np.inf, np.float32)
        q_values[np.arange(counts.max()) < counts[:, None]] = scores
        return q_values


def explore(q_values: Array, temperature: float, epsilon: float) -> Array:
    """A place in each row: uniform with the chance `epsilon`, or else by Boltzmann exploration."""
    noise = np.random.gumbel(size=q_values.shape)
    is_uniform = np.random.random((len(q_values), 1)) < epsilon
    uniform = np.where(np.isfinite(q_values), noise, -np.inf)
    return np.where(is_uniform, uniform, q_values + temperature * noise).argmax(axis=1)


def _make_episodes(run: ResolvedConfig) -> Episodes:
    config = run.config
    options = env_options(run, config.dmc.envs)
    if config.is_self_play:
        return SelfPlayEpisodes(config.game, config.dmc.envs, 0, **options)
    return Episodes(config.game, config.dmc.envs, **options)
