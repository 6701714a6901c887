"""Deep Monte Carlo (Zha et al., DouZero): regress each taken action's Q-value on its return."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from tablanette_env.jit.arrays import Array

from ...io.schema import Real
from ...nn.config import NetworkConfig
from ..config.algorithm_config import SelfPlayConfig
from ..config.resolved_config import ResolvedConfig
from ..envs.rollout_buffer import PolicyOutput, RolloutBuffer
from ..gradient_descent import DescentSettings, GradientDescent
from ..run_setup import make_episodes, require_room_for_rollout

if TYPE_CHECKING:
    from torch import Tensor

    from ...nn.batch import Batch


class DMCSettings(DescentSettings):
    """Temperatures are in the units of the Q-values: rewards, divided by `env.reward_scale`."""

    envs: int = Field(128, ge=1, le=65_536)
    n_steps: int = Field(128, ge=16)
    td_lambda: Real = Field(1.0, ge=0, le=1)  # below 1, later Q-values stand in for later rewards
    epsilon: Real = Field(0.01, ge=0, le=1)
    temperature: Real = Field(0.04, ge=0, le=100)
    final_temperature: Real = Field(0.02, ge=0, le=100)


class DMCConfig(SelfPlayConfig):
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
        own = run.config.dmc
        require_room_for_rollout(run.config, own.envs * own.n_steps, "dmc.envs or dmc.n_steps")
        make_episodes(run, own.envs)
        super().check(run, is_new)

    def setup(self) -> None:
        self.settings = self.config.dmc
        self.collector = self.make_collector(self.settings.envs, stagger=False)
        super().setup()

    def update(self) -> dict[str, float]:
        """Collect one rollout, and learn from each of its steps once."""
        import torch
        from torch.nn.functional import mse_loss

        from ...nn.batch import Batch

        rollout = self._roll_out()
        seen = Batch.join(rollout.observations)
        places = torch.from_numpy(rollout.targets.places).to(self.device)
        returns = torch.from_numpy(rollout.targets.returns).to(self.device)

        def losses(steps: "Tensor") -> "tuple[Tensor, dict[str, Tensor]]":
            batch = rollout.pick(self.network, seen, steps)
            q_values, values = self.network.scores(batch)
            taken = q_values[batch.starts[:-1] + places[steps]]
            q_loss = mse_loss(taken, returns[steps])
            value_loss = mse_loss(values, returns[steps])
            return q_loss + value_loss, {"policy_loss": q_loss, "value_loss": value_loss}

        return self.fit(rollout.usable[rollout.shuffle(rollout.usable)], losses)

    def _roll_out(self) -> RolloutBuffer:
        """Where the rollout cuts an episode short, the best Q-value completes its returns."""
        from ..collector import Actor

        own = self.settings
        temperature = np.interp(self.progress, (0, 1), (own.temperature, own.final_temperature))

        def decide(batch: "Batch") -> PolicyOutput:
            q_values = self._q_values(batch)
            places = explore(q_values, temperature, own.epsilon)
            return PolicyOutput(places, np.zeros(own.envs), q_values.max(axis=1))

        def value(batch: "Batch") -> Array:
            return self._q_values(batch).max(axis=1)

        actor = Actor(self.network.batch_of, decide, value)
        return self.collector.roll_out(actor, own.n_steps, 1.0, own.td_lambda)

    def _q_values(self, batch: "Batch") -> Array:
        """(games, places) float32: of each game's legal actions, and then -inf."""
        import torch

        with torch.no_grad():
            logits = self.network(batch)[0].cpu().numpy()
        scores = logits * np.float32(self.config.network.temperature)
        if not np.isfinite(scores).all():
            raise self.diverged()
        counts = batch.starts.diff().cpu().numpy()
        q_values = np.full((len(counts), counts.max()), -np.inf, np.float32)
        q_values[np.arange(counts.max()) < counts[:, None]] = scores
        return q_values


def explore(q_values: Array, temperature: float, epsilon: float) -> Array:
    """A place in each row: uniform with the chance `epsilon`, or else by Boltzmann exploration."""
    noise = np.random.gumbel(size=q_values.shape)
    is_uniform = np.random.random((len(q_values), 1)) < epsilon
    uniform = np.where(np.isfinite(q_values), noise, -np.inf)
    return np.where(is_uniform, uniform, q_values + temperature * noise).argmax(axis=1)
