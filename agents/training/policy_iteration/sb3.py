"""Policy iteration with paired rollouts, as a Stable-Baselines3 algorithm."""

import copy
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

import tablanette_env
from tablanette_env import Agent, TablanetteError
from tablanette_env.descriptions import describe
from tablanette_env.envs import ENV_VERSION
from tablanette_env.envs.episodes import Episodes
from tablanette_env.errors import true_or_false
from tablanette_env.jit.arrays import Array
from tablanette_env.observations import Observation
from tablanette_env.seeds import derive_seed, read_seed
from tablanette_env.sparse import from_dense

from ...io.own_code import untrusted
from ...io.schema import read_section
from ...io.tensor_file import MisfitError, digest, under_prefix
from ...nn.batch import MASKED, Batch
from ...nn.building import rebuild_network
from ...nn.model_file import misfit
from ...nn.networks import Network
from ...nn.optimizers import make_optimizer
from ...players.champion.belief import belief_in
from ...players.models import Model
from ...players.network_policy import WeightsPolicy
from ...players.table_check import TableCheck
from ..envs import make_vec_env
from ..vec_env import BatchedVecEnv
from . import saving
from .actor_learner import ActorLearnerBackend
from .checks import check_episodes, is_compiled
from .compiled_backend import CompiledBackend
from .critic import AllSeeingCritic
from .networks import network_for
from .settings import DivergedError, Minibatch, PolicyIterationSettings
from .torch_backend import TorchBackend


class PolicyIteration(BaseAlgorithm):
    """Learns Q-values from rollouts of alternative actions, and plays by their softmax.

    Each iteration plays `env.num_envs` whole deals. `learn`, `predict`, `save`, `load`, callbacks
    and the logger are as in any SB3 algorithm. `agents.evaluate` takes the model as it is.

    Args:
        network: "champion", "scorer" or "mlp"; a torch module of your own, or its class; or a
            model to start from, by its name or as `agents.load` gives it.
        env: From `agents.make_vec_env`, with no wrapper.
        self_play: The learner takes every seat, in place of the environment's opponents.
        policy_kwargs: The arguments of your class, or the `network` keys of a config.
        settings: The keys of a config's `policy_iteration` section.
    """

    env: BatchedVecEnv
    policy: Network  # type: ignore[assignment]

    def __init__(
        self,
        network: str | Path | nn.Module | type[nn.Module],
        env: VecEnv,
        *,
        self_play: bool = False,
        policy_kwargs: dict[str, Any] | None = None,
        tensorboard_log: str | None = None,
        verbose: int = 0,
        seed: int | None = None,
        device: torch.device | str = "cpu",
        **settings: Any,
    ) -> None:
        self.settings = read_section(PolicyIterationSettings, settings, "PolicyIteration")
        self.self_play = true_or_false("self_play", self_play)
        rate, episodes = self.settings.learning_rate, _episodes_of(env, self.self_play)
        common = policy_kwargs, 100, tensorboard_log, verbose, device
        super().__init__(None, env, rate, *common, support_multi_env=True, seed=seed)  # type: ignore[arg-type]
        self._key, self._iterations = read_seed(seed), 0
        temperature = self.settings.final_temperature
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive_seed(self._key, "initial weights"))
            self.policy = network_for(network, self.policy_kwargs, episodes, temperature).to(
                self.device
            )
            self.critic = AllSeeingCritic(self.policy, episodes.rules, self.settings.critic_width)
        self._setup_model()

    def _setup_model(self) -> None:
        settings, self.critic = self.settings, self.critic.to(self.device)
        parameters = [*self.policy.parameters(), *self.critic.parameters()]
        self.optimizer = make_optimizer(
            settings.optimizer, parameters, settings.learning_rate, settings.weight_decay
        )
        self._set_backend()

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        """Go on in another environment, with the same rules and observations."""
        if _episodes_of(env, self.self_play).rules != self.env.rules:
            raise TablanetteError(f"This model learns {self.env.rules}. Give it those rules.")
        if env.observation_space != self.observation_space:
            raise TablanetteError("Give the new environment the observation options of the old.")
        self.env, self.n_envs = env, env.num_envs
        self._set_backend()

    def _set_backend(self) -> None:
        settings, episodes = self.settings, self.env.episodes
        self._share_belief()
        self._backend: CompiledBackend | TorchBackend
        if not is_compiled(settings, self.policy.config, episodes, self.self_play):
            parts = self.policy, self.critic, episodes, settings, self.self_play
            self._backend = TorchBackend(*parts)
        elif self.device.type != "cpu":
            self._backend = ActorLearnerBackend(self.policy, episodes, settings)
        else:
            self._backend = CompiledBackend(self.policy, episodes, settings)

    def _share_belief(self) -> None:
        """The environment observes under the network's belief, so that `predict` fits it."""
        if belief := belief_in(self.policy.weights()):
            self.env.episodes.options = self.env.episodes.options._replace(belief=belief)

    def learn(
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = 10,
        tb_log_name: str = "PolicyIteration",
        reset_num_timesteps: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """The schedules run over `total_timesteps`, which count no rollout of an alternative."""
        total_timesteps, hooks = self._setup_learn(
            total_timesteps, callback, reset_num_timesteps, tb_log_name, progress_bar
        )
        hooks.on_training_start(locals(), globals())
        iteration, is_running = 0, True
        while is_running and self.num_timesteps < total_timesteps:
            hooks.on_rollout_start()
            before, minibatches = self.num_timesteps, []
            for minibatch in self.iterate(before / total_timesteps):
                minibatches.append(minibatch)
                if not (is_running := self._count(minibatch, hooks)):
                    break
            self._share_belief()
            self._update_current_progress_remaining(self.num_timesteps, total_timesteps)
            self._record(minibatches)
            hooks.on_rollout_end()
            iteration += 1
            if log_interval and iteration % log_interval == 0:
                self.dump_logs()
        if log_interval and iteration % log_interval:
            self.dump_logs()
        hooks.on_training_end()
        return self

    def iterate(self, progress: float) -> Iterator[Minibatch]:
        """One iteration, with this share of the schedules done. It yields after each step."""
        settings, seed = self.settings, derive_seed(self._key, f"training {self._iterations}")
        check_episodes(self.env.episodes, self.self_play)  # a callback may have set an opponent
        self._share_belief()
        self._iterations += 1
        rate = np.interp(progress, (0, 1), (settings.learning_rate, settings.final_learning_rate))
        temperature = np.interp(
            progress, (0, 1), (settings.temperature, settings.final_temperature)
        )
        (group,) = self.optimizer.param_groups
        self.optimizer.zero_grad()
        for minibatch in self._backend.gradients(seed, float(temperature)):
            sums = [each.grad.sum() for each in group["params"] if each.grad is not None]
            if not torch.stack(sums).sum().isfinite():
                raise DivergedError
            self._n_updates += 1
            group["lr"] = float(rate) * min(1, self._n_updates / max(1, settings.warm_up))
            self.optimizer.step()
            self.optimizer.zero_grad()
            yield minibatch

    def _count(self, minibatch: Minibatch, hooks: BaseCallback) -> bool:
        """Callbacks count their calls, so they get one for each `n_envs` steps, as in SB3."""
        end, size = self.num_timesteps + minibatch.steps, self.n_envs
        due = range((self.num_timesteps // size + 1) * size, end + 1, size)
        self._episode_num += minibatch.deals
        episode = {"r": minibatch.margin, "l": minibatch.steps / minibatch.deals}
        self._update_info_buffer([{"episode": episode}])
        for self.num_timesteps in due:
            if not hooks.on_step():
                return False
        self.num_timesteps = end
        return True

    def _record(self, minibatches: list[Minibatch]) -> None:
        for name, value in mean_losses(minibatches).items():
            self.logger.record(f"train/{name}", value)
        self.logger.record("train/learning_rate", self.optimizer.param_groups[0]["lr"])
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")

    def dump_logs(self) -> None:
        seconds = max((time.time_ns() - self.start_time) / 1e9, 1e-9)
        for name, key in (("ep_rew_mean", "r"), ("ep_len_mean", "l")):
            values = [episode[key] for episode in self.ep_info_buffer or ()]
            self.logger.record(f"rollout/{name}", float(np.mean(values or np.nan)))
        steps = self.num_timesteps - self._num_timesteps_at_start
        self.logger.record("time/fps", int(steps / seconds))
        self.logger.record("time/time_elapsed", int(seconds), exclude="tensorboard")
        self.logger.record("time/total_timesteps", self.num_timesteps, exclude="tensorboard")
        self.logger.dump(step=self.num_timesteps)

    @torch.no_grad()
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
            raise TablanetteError("predict needs action_masks, such as env.action_masks().")
        masks, game = np.asarray(action_masks, np.bool_), self.policy.game
        if is_single := masks.ndim == 1:
            observation, masks = {k: v[None] for k, v in observation.items()}, masks[None]
        seen = from_dense(game, observation, masks, self.policy.options)
        batch = Batch.of(game, seen, self.device)
        q_values = batch.by_action(self.policy.eval().scores_alone(batch), MASKED)
        if deterministic:
            actions = q_values.argmax(dim=1)
        else:
            actions = (q_values / self.settings.final_temperature).softmax(1).multinomial(1)[:, 0]
        return actions.cpu().numpy()[0 if is_single else slice(None)], None

    def as_agent(self, sample: bool = False) -> Agent:
        """A player with a copy of the weights as they are now."""
        network, weights = self.policy, self.policy.weights()
        own = copy.deepcopy(network).eval() if network.config.is_own else None
        policy = WeightsPolicy(network.game, network.config, network.options, weights, own)
        return Model(type(self).__name__, self._header(), policy, digest(weights), sample)

    def save(self, path: str | Path, *_: Any, **__: Any) -> None:  # type: ignore[override]
        """Write a .safetensors model file, with the critic and the optimiser's state in it too."""
        weights = self.policy.weights(), self.critic.weights()
        saving.write(saving.file_for(path), self._header(), *weights, self.optimizer)

    def _header(self) -> saving.SavedHeader:
        network, agents = self.policy, self.env.episodes._lineup.agents
        names = [getattr(agent, "name", type(agent).__name__) for agent in agents]
        return saving.SavedHeader(
            package_version=tablanette_env.__version__,
            env_version=ENV_VERSION,
            rules=self.env.rules,
            previews=network.options.previews,
            lookahead=network.options.lookahead,
            history=network.options.history,
            network=network.config,
            steps=self.num_timesteps,
            trained_against="itself" if self.self_play else ", ".join(names),
            training=saving.TrainingState(
                settings=self.settings,
                self_play=self.self_play,
                seed=self._key,
                envs=self.n_envs,
                iterations=self._iterations,
                updates=self._n_updates,
            ),
        )

    @classmethod
    def load(  # type: ignore[override]
        cls,
        path: str | Path,
        env: VecEnv | None = None,
        device: torch.device | str = "cpu",
        *,
        network: nn.Module | None = None,
        trust_code: bool = False,
        **changes: Any,
    ) -> Self:
        """Go on from what `save` wrote. `changes` are any other arguments of the constructor.

        For a network of your own, give a fresh instance as `network`, or let `trust_code` import
        the class that the file names. Without `env`, the model can predict, and learn by self-play.
        """
        header, weights, training, state = saving.read(file := saving.file_for(path))
        config, rules = header.network, header.rules
        if config.is_own and network is None and not trust_code:
            raise untrusted(f"The model {file}", config.kind)
        try:
            start = rebuild_network(config, header.options, describe(rules), weights, network)
        except MisfitError:
            raise misfit(file, header) from None
        if env is None:
            options = header.model_dump(include={"previews", "lookahead", "history"})
            name = f"{rules.game.title()}-v{ENV_VERSION}"
            env = make_vec_env(
                name, training.envs, players=rules.players, **options, **rules.house_rules
            )
            changes = {"self_play": True} | changes
        TableCheck()(str(file), rules, _episodes_of(env, True).rules)
        stored = training.settings.model_dump() | training.model_dump(include={"self_play", "seed"})
        model = cls(start, env, device=device, **stored | changes)
        model.num_timesteps, model._iterations = header.steps, training.iterations
        if model.settings.critic_width == training.settings.critic_width:
            model.critic.set_weights(under_prefix("critic", state))
            if model.settings.optimizer == training.settings.optimizer:
                saving.restore_optimizer(model.optimizer, state)
                model._n_updates = training.updates
        return model

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        """For `get_parameters` and `set_parameters`."""
        return ["policy", "critic", "optimizer"], []


def mean_losses(minibatches: list[Minibatch]) -> dict[str, float]:
    names = dict.fromkeys(name for minibatch in minibatches for name in minibatch.losses)
    return {n: float(np.mean([m.losses[n] for m in minibatches if n in m.losses])) for n in names}


def _episodes_of(env: object, self_play: bool) -> Episodes:
    if not isinstance(env, BatchedVecEnv):
        raise TablanetteError(
            f"PolicyIteration rolls out forks of the games, which would bypass a "
            f"{type(env).__name__}. Give it what agents.make_vec_env returns, with no wrapper."
        )
    check_episodes(env.episodes, self_play)
    return env.episodes
