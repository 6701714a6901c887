"""`MaskablePPO`, with the two methods replaced that a profile blames. An update equals SB3's."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import explained_variance

from tablanette_env.engine.state import Array

from .compiled.observing import Sight
from .compiled.update import LOSSES
from .rollout import Decision, Rollout
from .sb3_policy import NetworkPolicy
from .tables import Tables


class BatchedPPO(MaskablePPO):
    """It takes `Tables` and a `NetworkPolicy`, and has no `target_kl` or `clip_range_vf`."""

    env: Tables
    policy: NetworkPolicy
    batch_size: int
    rollout: Rollout

    def _setup_model(self) -> None:
        self.rollout_buffer_class = lambda *_, **__: None  # type: ignore[assignment]
        super()._setup_model()
        self._last_obs = {}  # or `learn` would reset the games

    def collect_rollouts(self, *_: Any, **__: Any) -> bool:
        self.policy.set_training_mode(False)
        vars(self).pop("rollout", None)  # so that two are never in memory together
        env, steps = self.env, []
        # Drawn by NumPy, the luck is the same on every device, and is in the checkpoint.
        for luck in np.random.random_sample((self.n_steps, self.n_envs)):
            sight = env.look()
            kept = self._keep(sight)
            decision = self._decide(kept, luck)
            steps.append(
                (kept, decision, env.play(sight.actions[sight.starts[:-1] + decision.places]))
            )
        last_values = self._decide(self._keep(env.look()), luck).values
        self.rollout = Rollout(steps, env.movers, last_values, self.gamma, self.gae_lambda)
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
        values, returns = rollout.values[rollout.usable], rollout.targets.returns[rollout.usable]
        fit = explained_variance(values, returns) if len(values) else np.nan
        self.logger.record("train/explained_variance", fit)

    @abstractmethod
    def _keep(self, sight: Sight) -> Any:
        """A sight in the form in which the network takes it, and the rollout holds it."""

    @abstractmethod
    def _decide(self, kept: Any, luck: Array) -> Decision:
        """Sample each game's action, by its uniform number in `luck`."""

    @abstractmethod
    def _learn(self, minibatches: Iterator[Array], clip_range: float) -> Array:
        """Take a step of the optimizer for each minibatch. Returns the means of the LOSSES."""
