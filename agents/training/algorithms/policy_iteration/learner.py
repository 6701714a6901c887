"""Policy iteration's loop: the part of the SB3 algorithm that learns."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from tablanette_env import TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.errors import true_or_false, whole_number
from tablanette_env.jit.seeds import derive_seed, read_seed

from ....io.schema import read_section
from ....nn.devices import CPU, seeded_torch
from ....nn.networks import Network
from ....nn.optimizers import make_optimizer
from ...envs.vec_env import BatchedVecEnv
from . import arguments, reporting
from .checks import check_episodes, is_compiled
from .compiled_backend import CompiledBackend
from .critic import AllSeeingCritic
from .networks import belief_of, network_for, require_observations
from .schedule import RateSchedule, Schedule, temperature_at
from .settings import DivergedError, Minibatch, PolicyIterationSettings
from .torch_backend import TorchBackend


class Learner(BaseAlgorithm):
    env: BatchedVecEnv
    policy: Network  # type: ignore[assignment]

    def __init__(
        self,
        network: str | Path | nn.Module | type[nn.Module],
        env: VecEnv,
        *,
        self_play: bool = False,
        policy_kwargs: dict[str, Any] | None = None,
        stats_window_size: int = 100,
        tensorboard_log: str | None = None,
        verbose: int = 0,
        seed: int | None = None,
        device: torch.device | str = "cpu",
        **settings: Any,
    ) -> None:
        has_own_rates = callable(settings.get("learning_rate"))
        own_rates = settings.pop("learning_rate") if has_own_rates else None
        self.settings = read_section(PolicyIterationSettings, settings, "PolicyIteration")
        self.self_play = true_or_false("self_play", self_play)
        self._schedule = Schedule()
        self._has_stand_in_env = False  # one that `load` made, whose opponents nobody chose
        self._trained_against: str | None = None
        self._iterations = 0
        self._set_key(read_seed(seed))
        episodes = arguments.episodes_of(env, self.self_play)
        super().__init__(
            None,  # type: ignore[arg-type]
            env,
            own_rates or self.settings.learning_rate,
            policy_kwargs=policy_kwargs,
            stats_window_size=whole_number("stats_window_size", stats_window_size, 1),
            tensorboard_log=tensorboard_log,
            verbose=verbose,
            device=device,
            support_multi_env=True,
            seed=seed,
        )
        self._schedule.held_rate = None  # the first rate starts a schedule
        self._make_networks(network, episodes)
        if not isinstance(network, Network):  # the trainer and `load` give every stored setting
            self._refuse_idle_settings(list(settings))
        self._setup_model()
        if seed is not None:
            self.action_space.seed(self._key)
            self.env.seed(self._key)

    def _make_networks(self, network: object, episodes: Episodes) -> None:
        settings = self.settings
        with seeded_torch(derive_seed(self._key, "initial weights"), CPU):
            policy = network_for(network, self.policy_kwargs, episodes, settings.final_temperature)
            critic = AllSeeingCritic(policy, episodes.rules, settings.critic_width)
        self.policy = policy.to(self.device)
        self.critic = critic.to(self.device)

    def _refuse_idle_settings(self, given: list[str]) -> None:
        arguments.refuse_idle_settings(
            given,
            self.settings,
            self.policy,
            self.env.episodes,
            self._takes_every_seat,
            has_own_rates=self._schedule.own_rates is not None,
        )

    def _setup_model(self) -> None:
        settings = self.settings
        parameters = [*self.policy.parameters(), *self.critic.parameters()]
        self.optimizer = make_optimizer(
            settings.optimizer, parameters, settings.learning_rate, settings.weight_decay
        )
        self._backend = self._backend_for(self.env.episodes, self._takes_every_seat)

    def _backend_for(self, episodes: Episodes, self_play: bool) -> CompiledBackend | TorchBackend:
        if not is_compiled(self.settings, self.policy.config, episodes, self_play):
            return TorchBackend(self.policy, self.critic, episodes, self.settings, self_play)
        return CompiledBackend(self.policy, episodes, self.settings)

    def _set_key(self, key: int) -> None:
        self._key = key
        self._rng = np.random.default_rng(derive_seed(key, "predict"))

    @property
    def _takes_every_seat(self) -> bool:
        return self.self_play or self._has_stand_in_env

    @property
    def learning_rate(self) -> float | RateSchedule:
        """A new number holds until `learn` starts afresh, and its schedule then starts from it."""
        return self._schedule.own_rates or self.settings.learning_rate

    @learning_rate.setter
    def learning_rate(self, rate: float | RateSchedule) -> None:
        if callable(rate):
            self._schedule.own_rates = rate
            return
        changed = self.settings.model_dump() | {"learning_rate": rate}
        self.settings = read_section(PolicyIterationSettings, changed, "PolicyIteration")
        self._schedule.own_rates = None
        self._schedule.held_rate = self.settings.learning_rate

    @property
    def lr_schedule(self) -> RateSchedule:
        """From the share of training that remains to the rate."""
        return self._schedule.as_function(self.settings)

    @lr_schedule.setter
    def lr_schedule(self, rates: RateSchedule) -> None:
        self.learning_rate = rates

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        """Go on in another environment, with the same rules."""
        episodes = arguments.episodes_of(env, self.self_play)
        if episodes.rules != self.env.rules:
            raise TablanetteError(f"This model learns {self.env.rules}. Give it those rules.")
        require_observations(self.policy, episodes)
        arguments.require_own_belief(belief_of(self.policy), episodes, self.settings)
        self._backend = self._backend_for(episodes, self.self_play)
        self._has_stand_in_env = False
        self.env = env
        self.n_envs = env.num_envs
        self.observation_space = env.observation_space
        if force_reset:
            self._last_obs = None

    def set_random_seed(self, seed: int | None = None) -> None:
        """Of the deals, dropout and `predict`. As in SB3, it seeds the global generators too."""
        if seed is not None:
            key = read_seed(seed)
            super().set_random_seed(key % (1 << 32))
            self._set_key(key)

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = 10,
        tb_log_name: str = "PolicyIteration",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """The schedules run over `total_timesteps`, which count no rollout of an alternative.

        With `reset_num_timesteps=False`, a call goes on from where they stand.
        """
        total_timesteps, hooks = self._setup_learn(
            total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar
        )
        self._schedule.begin_call(total_timesteps, is_fresh=reset_num_timesteps)
        hooks.on_training_start(reporting.CallbackLocals(locals()), globals())
        counter = reporting.StepCounter(self, hooks)
        iteration = 0
        is_running = True
        while is_running and self.num_timesteps < total_timesteps:
            hooks.on_rollout_start()
            is_running = self._learn_once(counter)
            hooks.on_rollout_end()
            iteration += 1
            if log_interval and iteration % log_interval == 0:
                self.dump_logs()
        if log_interval and iteration % log_interval:
            self.dump_logs()
        hooks.on_training_end()
        return self

    def _learn_once(self, counter: reporting.StepCounter) -> bool:
        """One iteration. False if a callback has stopped the training."""
        self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
        steps = self.iterate(self._schedule.progress(self.num_timesteps))
        minibatches = []
        is_running = True
        while is_running and (minibatch := self._next_seeded(steps)):
            minibatches.append(minibatch)
            is_running = counter.count(minibatch)
        self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
        reporting.record_training(self, minibatches, self.optimizer.param_groups[0]["lr"])
        return is_running

    def _next_seeded(self, steps: Iterator[Minibatch]) -> Minibatch | None:
        with seeded_torch(derive_seed(self._key, f"dropout {self._n_updates}"), self.device):
            return next(steps, None)

    def iterate(self, progress: float) -> Iterator[Minibatch]:
        """One iteration, with this share of the schedules done. It yields after each step."""
        settings = self.settings
        seed = derive_seed(self._key, f"training {self._iterations}")
        check_episodes(self.env.episodes, self._takes_every_seat)  # a callback may set an opponent
        self._iterations += 1
        self._trained_against = self._opponents()
        rate = self._schedule.rate(settings, progress, self._current_progress_remaining)
        (group,) = self.optimizer.param_groups
        self.optimizer.zero_grad()
        for minibatch in self._backend.gradients(seed, temperature_at(settings, progress)):
            sums = [each.grad.sum() for each in group["params"] if each.grad is not None]
            if not torch.stack(sums).sum().isfinite():
                raise DivergedError
            self._n_updates += 1
            group["lr"] = rate * min(1, self._n_updates / max(1, settings.warm_up))
            self.optimizer.step()
            self.optimizer.zero_grad()
            yield minibatch

    def _opponents(self) -> str:
        if self._takes_every_seat:
            return "itself"
        seated = self.env.episodes.lineup.agents
        return ", ".join(getattr(agent, "name", type(agent).__name__) for agent in seated)

    def dump_logs(self) -> None:
        reporting.dump_logs(self)

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        """For `get_parameters` and `set_parameters`."""
        return ["policy", "critic", "optimizer"], []
