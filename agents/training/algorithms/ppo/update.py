"""`MaskablePPO` with faster `collect_rollouts` and `train`. An update equals SB3's own."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import explained_variance

from tablanette_env.jit.arrays import Array
from tablanette_env.observations.sparse import SparseObservation

from ...collector import Actor, Collector
from ...envs.rollout_buffer import PolicyOutput, RolloutBuffer
from ...envs.training_env import TrainingVecEnv
from .compiled.update import LOSSES
from .policy import NetworkPolicy


class BatchedPPO(MaskablePPO):
    """For a `Collector`'s environment and a `NetworkPolicy`, with no `clip_range_vf`."""

    env: TrainingVecEnv
    policy: NetworkPolicy
    batch_size: int
    rollout: RolloutBuffer

    def __init__(self, *arguments: Any, collector: Collector, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._collector = collector

    def _setup_model(self) -> None:
        self.rollout_buffer_class = lambda *_, **__: None  # type: ignore[assignment]
        super()._setup_model()
        self._last_obs = {}  # or `learn` would reset the games

    def stagger(self) -> None:
        self._prepare_to_play()
        self._collector.stagger(self._actor)

    def collect_rollouts(self, *_: Any, **__: Any) -> bool:
        self._prepare_to_play()
        vars(self).pop("rollout", None)  # so that two are never in memory together
        self.rollout = self._collector.roll_out(
            self._actor, self.n_steps, self.gamma, self.gae_lambda
        )
        self.num_timesteps += self.n_steps * self.n_envs
        return True

    @property
    def _actor(self) -> Actor:
        """Drawn by NumPy, its numbers are the same on every device, and are in the checkpoint."""
        return Actor(
            self._keep,
            decide=lambda kept: self._decide(kept, np.random.random_sample(self.n_envs)),
            value=lambda kept: self._decide(kept, np.zeros(self.n_envs)).values,
        )

    def train(self) -> None:
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        clip_range = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        rollout = self.rollout
        losses = self._learn(rollout.minibatches(self.batch_size, self.n_epochs), clip_range)
        self._n_updates += self.n_epochs
        for name, value in zip(LOSSES, losses.tolist(), strict=True):
            self.logger.record(f"train/{name}", value)
        values = rollout.values[rollout.usable]
        returns = rollout.targets.returns[rollout.usable]
        fit = explained_variance(values, returns) if len(values) else np.nan
        self.logger.record("train/explained_variance", fit)

    def _prepare_to_play(self) -> None:
        self.policy.set_training_mode(False)

    def _has_strayed(self, approx_kl: Any) -> bool:
        """SB3's rule for ending an update early."""
        return self.target_kl is not None and float(approx_kl) > 1.5 * self.target_kl

    @abstractmethod
    def _keep(self, seen: SparseObservation) -> Any:
        """An observation in the form in which the network takes it, and the rollout holds it."""

    @abstractmethod
    def _decide(self, kept: Any, uniforms: Array) -> PolicyOutput:
        """Sample each game's action, by its uniform number in `uniforms`."""

    @abstractmethod
    def _learn(self, minibatches: Iterator[Array], clip_range: float) -> Array:
        """Take a step of the optimizer for each minibatch. Returns the means of the LOSSES."""
