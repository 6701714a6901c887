"""`MaskablePPO` with faster `collect_rollouts` and `train`. An update equals SB3's own."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import explained_variance

from tablanette_env.jit.arrays import Array
from tablanette_env.observations.sparse import SparseObservation

from ...envs.rollout_buffer import PolicyOutput, RolloutBuffer
from ...envs.training_env import TrainingVecEnv
from .compiled.update import LOSSES
from .policy import NetworkPolicy


class BatchedPPO(MaskablePPO):
    """For a `TrainingVecEnv` and a `NetworkPolicy`, with no `clip_range_vf`."""

    env: TrainingVecEnv
    policy: NetworkPolicy
    batch_size: int
    rollout: RolloutBuffer

    def _setup_model(self) -> None:
        self.rollout_buffer_class = lambda *_, **__: None  # type: ignore[assignment]
        super()._setup_model()
        self._last_obs = {}  # or `learn` would reset the games

    def stagger(self) -> None:
        """Bring each game to a random point of its episode, by the policy's own play."""
        self._prepare_to_play()

        def choose(seen: SparseObservation) -> Array:
            output = self._decide(self._keep(seen), np.random.random_sample(self.n_envs))
            return seen.actions[seen.starts[:-1] + output.places]

        self.env.stagger(choose)

    def collect_rollouts(self, *_: Any, **__: Any) -> bool:
        self._prepare_to_play()
        vars(self).pop("rollout", None)  # so that two are never in memory together
        env = self.env
        steps = []
        # Drawn by NumPy, the numbers are the same on every device, and are in the checkpoint.
        for uniforms in np.random.random_sample((self.n_steps, self.n_envs)):
            seen = env.observe()
            kept = self._keep(seen)
            output = self._decide(kept, uniforms)
            steps.append((kept, output, env.play(seen.actions[seen.starts[:-1] + output.places])))
        last_values = self._decide(self._keep(env.observe()), uniforms).values
        self.rollout = RolloutBuffer(steps, env.movers, last_values, self.gamma, self.gae_lambda)
        self.num_timesteps += self.n_steps * self.n_envs
        return True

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
