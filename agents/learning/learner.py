"""`MaskablePPO` on our environment, an update at a time, with a state that can be saved whole."""

import contextlib
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnvWrapper

from tablanette_env import TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.seeds import derive_seed

from .config import Config
from .networks import build_network
from .sb3_policy import NetworkPolicy
from .tensor_file import Tensors, under_prefix, with_prefix
from .vec_env import BatchedVecEnv

_LOGGED = ("entropy_loss", "policy_gradient_loss", "value_loss", "approx_kl", "explained_variance")


@contextlib.contextmanager
def own_globals(threads: int) -> Iterator[None]:
    """SB3 seeds and uses the global generators. Give them back, and torch's threads, as found."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        torch.set_num_threads(threads_before)


class _Training(VecEnvWrapper):
    """Scales the rewards, and keeps count of the episodes that end."""

    venv: BatchedVecEnv

    def __init__(self, venv: BatchedVecEnv, reward_scale: float) -> None:
        super().__init__(venv)
        self._reward_scale = reward_scale
        self.deals = 0  # in ended episodes
        self.margin = 0.0  # the sum over those

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        for index in np.flatnonzero(dones).tolist():
            self.deals += infos[index]["deals"]
            self.margin += infos[index]["margin"]
        return observations, rewards / self._reward_scale, dones, infos


class Learner:
    """Use it inside `own_globals`."""

    def __init__(self, config: Config, episodes: Episodes) -> None:
        self._config = config
        self._episodes = episodes
        self._env = _Training(BatchedVecEnv(episodes), config.reward_scale)
        torch.manual_seed(derive_seed(config.seed, "weights"))
        self.network = build_network(config.network, config.env.previews, config.game)
        self._learning_rate = config.ppo.learning_rate
        self._ppo = MaskablePPO(
            NetworkPolicy,
            self._env,
            learning_rate=lambda _: self._learning_rate,
            policy_kwargs={"network": self.network},
            seed=derive_seed(config.seed, "learner") % (1 << 32),
            device="cpu",
            **config.ppo.model_dump(exclude={"envs", "learning_rate", "final_learning_rate"}),
        )
        self._ppo.set_logger(Logger(None, []))
        self._env.seed(derive_seed(config.seed, "training"))
        self._ppo._last_obs = self._env.reset()
        self._ppo._last_episode_starts = np.ones(config.ppo.envs, dtype=np.bool_)

    @property
    def steps(self) -> int:
        return self._ppo.num_timesteps

    @property
    def counts(self) -> dict[str, int]:
        """The learner's steps and whole moves, and the deals played to their end."""
        deals = self._env.deals + int(self._episodes.games.deal_number.sum())
        return {"steps": self.steps, "moves": self._episodes.moves, "deals": deals}

    def update(self) -> dict[str, float]:
        """Collect one rollout and learn from it. Returns figures for the logs."""
        ppo, env = self._config.ppo, self._env
        done = self.steps / self._config.total_steps
        self._learning_rate = (1 - done) * ppo.learning_rate + done * ppo.final_learning_rate
        env.margin, deals_before = 0.0, env.deals
        self._ppo.learn(ppo.rollout, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        if not all(weights.isfinite().all() for weights in self.network.parameters()):
            raise TablanetteError(
                f"The weights turned NaN by step {self.steps:,}. The last checkpoint is intact. "
                "Start a run with a lower ppo.learning_rate or a higher env.reward_scale."
            )
        logged = self._ppo.logger.name_to_value
        figures = {name: float(logged[f"train/{name}"]) for name in _LOGGED}
        figures["learning_rate"] = self._learning_rate
        if env.deals > deals_before:
            figures["train_margin"] = env.margin / (env.deals - deals_before)
        return figures

    def state(self) -> Tensors:
        """Between updates, everything that the rest of the run depends on."""
        generator: Any = np.random.get_state()
        state = {
            "steps": np.array(self.steps),
            "deals": np.array(self._env.deals),
            "episode_starts": np.array(self._ppo._last_episode_starts),
            "torch_generator": torch.get_rng_state().numpy(),
            "numpy_generator": np.append(generator[1], generator[2]).astype(np.uint32),
        }
        state |= with_prefix("network", self.network.weights())
        state |= with_prefix("episodes", self._episodes.snapshot())
        for name, weights in self.network.named_parameters():
            moments = self._ppo.policy.optimizer.state.get(weights, {})
            state |= with_prefix(f"adam/{name}", {k: v.numpy() for k, v in moments.items()})
        return state

    def restore(self, state: Tensors) -> None:
        self.network.set_weights(under_prefix("network", state))
        for name, weights in self.network.named_parameters():
            if moments := under_prefix(f"adam/{name}", state):
                tensors = {key: torch.tensor(values) for key, values in moments.items()}
                self._ppo.policy.optimizer.state[weights] = tensors
        self._episodes.restore(under_prefix("episodes", state))
        self._ppo.num_timesteps, self._env.deals = int(state["steps"]), int(state["deals"])
        self._ppo._last_obs = self._env.venv.observe()[0]
        self._ppo._last_episode_starts = state["episode_starts"]
        torch.set_rng_state(torch.from_numpy(state["torch_generator"]))
        generator = state["numpy_generator"]
        np.random.set_state(("MT19937", generator[:-1], int(generator[-1]), 0, 0.0))
