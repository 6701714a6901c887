"""Policy iteration as a Stable-Baselines3 algorithm: a learner that predicts, saves and loads."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.utils import get_system_info
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

import tablanette_env
from tablanette_env import Agent, TablanetteError
from tablanette_env.envs import ENV_VERSION
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import Observation

from ....io.tensor_file import under_prefix
from ....nn.belief import belief_in
from ....nn.model import Model
from ....nn.own import OwnNetwork
from ....nn.reference import reference_of
from ....nn.saving import why_not_rebuilt
from ....players.models import ModelAgent
from ....players.table_check import TableCheck
from . import arguments, saving
from .learner import Learner
from .predicting import q_values_of
from .reporting import mean_losses

__all__ = ["PolicyIteration", "mean_losses"]

_START_ANEW = "To train its network there, start a new model from it: PolicyIteration(path, env)."


class PolicyIteration(Learner):
    """Learns Q-values from rollouts of alternative actions, and plays by their softmax.

    Each iteration plays `env.num_envs` whole deals. `learn`, `predict`, `save`, `load`, callbacks
    and the logger are as in any SB3 algorithm. `agents.evaluate` takes the model as it is.

    It differs from `MaskablePPO` in these ways:

    - Callbacks run once for every `n_envs` steps, after those deals were played. Their `locals`
      have `dones`, but no observations, actions or `infos`.
    - `predict` needs `action_masks`, and observes under the model's own belief. Where it cannot, as
      in a single Gymnasium environment, a model that has a belief refuses.
    - `seed` leaves the global generators alone.
    - `save` writes a model file with no pickle, so `load` needs your own network again.
    - `learn(n)` moves the learning rate and the temperature to their final values. With
      `reset_num_timesteps=False` it starts no schedule: it follows an unfinished one, stays at the
      first values on a new model, and stays nine tenths of the way along one that has ended. A
      number that you set as `learning_rate` holds until the next fresh call.

    Args:
        network: "champion", "scorer" or "mlp"; a torch module of your own, or its class; or a
            model to start from, by its name or as `agents.load` gives it.
        env: From `agents.make_vec_env`, with no wrapper.
        self_play: The learner takes every seat, in place of the environment's opponents.
        policy_kwargs: The arguments of your class, or the `network` keys of a config.
        settings: The keys of a config's `policy_iteration` section. `learning_rate` may also be
            a function of the share of training that remains.
    """

    def predict(  # type: ignore[override]
        self,
        observation: Observation,
        state: None = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
        action_masks: Array | None = None,
    ) -> tuple[Array, None]:
        """As `MaskablePPO.predict`. It samples at `final_temperature` unless `deterministic`."""
        if action_masks is None:
            raise TablanetteError(
                "predict needs action_masks, such as env.action_masks(). Use MaskableEvalCallback "
                "and evaluate_policy from sb3_contrib: the plain ones drop the mask."
            )
        scores = q_values_of(self.policy, observation, np.asarray(action_masks, np.bool_))
        if not deterministic:
            scores = scores + self.settings.final_temperature * self._rng.gumbel(size=scores.shape)
        return np.asarray(scores.argmax(axis=-1)), None

    def as_agent(self, sample: bool = False) -> Agent:
        """A player with a copy of the weights as they are now."""
        network = self.policy
        weights = network.weights()
        own = copy.deepcopy(network).eval() if network.config.is_own else None
        return ModelAgent(Model(type(self).__name__, self._header(), weights), sample, own)

    def save(
        self,
        path: saving.Place,
        exclude: Iterable[str] | None = None,
        include: Iterable[str] | None = None,
    ) -> None:
        """Write a .safetensors model file, with the critic and the optimiser's state in it too."""
        if include or set(exclude or ()) & set(self._get_torch_save_params()[0]):
            raise TablanetteError(
                "A model file holds the networks, the optimiser's state and the settings, and no "
                "pickle. Drop include and exclude, and store anything else beside it."
            )
        header = self._header()
        if isinstance(self.policy, OwnNetwork):
            header.reference = reference_of(self.policy, header.rules)
            if problem := why_not_rebuilt(self.policy, header.rules):
                warnings.warn(
                    f"This model will load only with network=INSTANCE, as {problem}. To load it by "
                    "its class's name, give the class's arguments as policy_kwargs.",
                    stacklevel=2,
                )
        weights = self.policy.weights()
        saving.write(path, header, weights, self.critic.weights(), self.optimizer)

    def _header(self) -> saving.SavedHeader:
        network = self.policy
        return saving.SavedHeader(
            package_version=tablanette_env.__version__,
            env_version=ENV_VERSION,
            rules=self.env.rules,
            previews=network.options.previews,
            lookahead=network.options.lookahead,
            history=network.options.history,
            dtype="float32" if self.env.episodes.as_floats else None,
            network=network.config,
            learned_decks=network.learned_decks,
            steps=self.num_timesteps,
            trained_against=self._trained_against or self._opponents(),
            training=saving.TrainingState(
                settings=self.settings,
                self_play=self.self_play,
                seed=self._key,
                envs=self.n_envs,
                iterations=self._iterations,
                updates=self._n_updates,
                schedule_end=self._schedule.end,
                held_rate=self._schedule.held_rate,
                rates=self._schedule.stored_rates(),
            ),
        )

    @classmethod
    def load(  # type: ignore[override]
        cls,
        path: saving.Place,
        env: VecEnv | None = None,
        device: torch.device | str = "cpu",
        custom_objects: dict[str, Any] | None = None,
        print_system_info: bool = False,
        force_reset: bool = True,
        *,
        network: nn.Module | None = None,
        trust_code: bool = False,
        **changes: Any,
    ) -> Self:
        """Go on from what `save` wrote. `changes` are any other arguments of the constructor.

        For a network of your own, give a fresh instance as `network`, or let `trust_code` import
        the class that the file names. Without `env`, the model can predict, and learn by self-play
        until `set_env`. `custom_objects` are further changes, and may have an `lr_schedule`.
        """
        if print_system_info:
            get_system_info()
        saved = saving.read(path)
        start = saved.network(network, trust_code)
        changes = (custom_objects or {}) | changes
        rate = changes.pop("lr_schedule", changes.pop("learning_rate", None))
        if changes.pop("policy_kwargs", None) not in (None, saved.policy_kwargs):
            raise TablanetteError("policy_kwargs cannot change a saved network. Drop them.")
        is_stand_in = env is None and "self_play" not in changes
        env = saved.new_env() if env is None else env
        episodes = arguments.episodes_of(env, self_play=True)
        TableCheck()(saved.name, saved.header.rules, episodes.rules, _START_ANEW)

        keywords = saved.training.settings.model_dump()
        keywords["self_play"] = saved.training.self_play or is_stand_in
        keywords |= changes
        model = cls(start, env, device=device, **keywords)
        model._restore(saved, keeps_seed=changes.get("seed") is None)
        if is_stand_in:
            model.self_play = saved.training.self_play
            model._has_stand_in_env = True
        if rate is not None:
            model.learning_rate = rate
        model._refuse_idle_settings(list(changes))
        arguments.require_own_belief(belief_in(saved.weights), episodes, model.settings)
        return model

    def _restore(self, saved: saving.Saved, keeps_seed: bool) -> None:
        training = saved.training
        self.policy_kwargs = saved.policy_kwargs
        self.num_timesteps = saved.header.steps
        self._iterations = training.iterations
        self._trained_against = saved.header.trained_against
        self._schedule.end = training.schedule_end
        self._schedule.held_rate = training.held_rate
        if training.rates:
            self._schedule.restore_rates(training.rates)
        if keeps_seed:
            self.seed = training.seed
            self._set_key(training.seed)
        if self.settings.critic_width == training.settings.critic_width:
            self.critic.set_weights(under_prefix("critic", saved.state))
            if self.settings.optimizer == training.settings.optimizer:
                saving.restore_optimizer(self.optimizer, saved.state)
                self._n_updates = training.updates

    def set_parameters(
        self,
        load_path_or_dict: Any,
        exact_match: bool = True,
        device: torch.device | str = "auto",
    ) -> None:
        """From what `get_parameters` gave, or what `save` wrote, onto the model's device."""
        parameters = load_path_or_dict
        if not isinstance(parameters, dict):
            saved = saving.read(load_path_or_dict)
            TableCheck()(saved.name, saved.header.rules, self.env.rules, _START_ANEW)
            parameters = saved.parameters(self.optimizer)
            if saved.training.settings.optimizer != self.settings.optimizer:
                del parameters["optimizer"]
        before = self.policy.weights()
        critic_before = self.critic.weights()
        try:
            super().set_parameters(parameters, exact_match, device)
        except (RuntimeError, ValueError) as error:
            self.policy.set_weights(before)  # torch copies what fits before it raises
            self.critic.set_weights(critic_before)
            raise TablanetteError(
                f"These parameters are not of a model like this one ({error}). Use "
                "PolicyIteration.load, which makes the model that they are of."
            ) from None
