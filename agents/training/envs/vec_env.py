"""A batch of episodes as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.wrappers import OrderEnforcing, TimeLimit
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from tablanette_env import TablanetteError
from tablanette_env.envs.attributes import GameAttributes
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.final_info import with_terminal_observation
from tablanette_env.envs.opponents import map_agents
from tablanette_env.envs.rendering.table import read_render_mode
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.seeds import read_seed
from tablanette_env.observations.arrays import Observation, read_actions, rows_of

from ...players.loading import check_rules, load
from ...players.sb3_training import mark_belief
from .lookahead_array import with_source
from .marked_dones import marked_dones

Info = dict[str, Any]


class BatchedVecEnv(VecEnv):
    """It gives what a `DummyVecEnv` of single environments under `Monitor` gives."""

    def __init__(self, episodes: Episodes, render_mode: str | None = None, **options: Any) -> None:
        """`options` are those that made the episodes, for each game's `spec`."""
        self.episodes = episodes
        self.rules = episodes.rules
        self.render_mode = read_render_mode(render_mode)
        self._actions = np.zeros(0, dtype=np.int64)
        self._masks: Array | None = None
        self._started = time.time()
        self._games = GameAttributes(episodes, options, self.render_mode, self.action_masks)
        super().__init__(len(episodes.all), self._games.observation_space, self._games.action_space)
        self.metadata = self._games.metadata
        mark_belief(self.observation_space, episodes.options.belief)

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        return super().seed(read_seed(seed))

    def reset(self) -> Observation:
        episodes = self.episodes
        seeds = self._seeds
        options = self._options
        self._reset_seeds()
        self._reset_options()
        if any(options):
            for index in range(self.num_envs):
                episodes.reset(episodes.all[index : index + 1], [seeds[index]], options[index])
        else:
            episodes.reset(episodes.all, seeds)
        self._games.note_seeds(episodes.all, seeds)
        buffer = episodes.observe(episodes.new_buffer())
        self._masks = buffer.masks
        self.reset_infos = _infos(buffer.masks, episodes.seats)
        return with_source(episodes.observations(buffer), episodes)

    def step_async(self, actions: Array) -> None:
        self._actions = read_actions(actions, self.num_envs)

    def step_wait(self) -> tuple[Observation, Array, Array, list[Info]]:
        episodes = self.episodes
        buffer = episodes.new_buffer()
        results = episodes.results
        episodes.step(self._actions, into=buffer)
        dones = results["terminated"] | results["truncated"]
        observations = episodes.observations(buffer)
        ended = episodes.all[dones]
        last_infos = self._last_infos(observations, buffer.masks, ended) if len(ended) else []
        if len(ended):
            episodes.reset(ended)
            episodes.observe_again(observations, buffer.masks, ended)
        self._masks = buffer.masks
        infos = _infos(buffer.masks, episodes.seats)
        for index, last_info in zip(ended.tolist(), last_infos, strict=True):
            self.reset_infos[index] = infos[index]
            infos[index] = last_info
        for info in infos:
            info.setdefault("TimeLimit.truncated", False)
        rewards = results["reward"].astype(np.float32)
        dones = marked_dones(dones, self.observation_space)
        return with_source(observations, episodes), rewards, dones, infos

    def set_opponent(self, opponent: Any, **options: Any) -> None:
        """Replace the other seats from their next move on, in the deals under way too.

        `opponent` is anything that `agents.load` takes, with its `options`, or a list or a mix of
        such. A model is copied as it is now. A `partner` that the environment was given stays.
        """

        def loaded(spec: Any) -> Any:
            check_rules(agent := load(spec, **options), self.rules)
            return agent

        self.episodes.set_opponent(map_agents(loaded, opponent))

    def action_masks(self) -> Array:
        """(num_envs, 46) bool, True for the legal actions."""
        if self._masks is None:
            raise TablanetteError("There are no action masks yet. Call reset() first.")
        return self._masks.copy()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks" and indices is None:  # asked at every step
            return list(self.action_masks())
        if method_name == "set_opponent":
            self._require_every_game(indices)
            self.set_opponent(*args, **kwargs)
            return [None] * self.num_envs
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode == "ansi":
            return "\n".join(self.env_method("render"))
        return super().render(mode)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._games.get(attr_name, list(self._get_indices(indices)))

    def has_attr(self, attr_name: str) -> bool:
        return attr_name == "set_opponent" or super().has_attr(attr_name)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for index in self._get_indices(indices):
            self._games.set(attr_name, index, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """It does the work of these wrappers itself."""
        wrappers = [Monitor, OrderEnforcing] + [TimeLimit] * self.episodes.has_step_limit
        is_wrapped = any(issubclass(wrapper, wrapper_class) for wrapper in wrappers)
        return [is_wrapped for _ in self._get_indices(indices)]

    def close(self) -> None:
        self.episodes.close()

    def _require_every_game(self, indices: VecEnvIndices) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise TablanetteError(
                "set_opponent seats one opponent in all games. Drop indices, and for several "
                'opponents give a mix, as in {"greedy": 1, "counter": 3}.'
            )

    def _last_infos(self, observations: Observation, masks: Array, ended: Array) -> list[Info]:
        episodes = self.episodes
        seconds = round(time.time() - self._started, 6)
        infos = _infos(masks[ended], episodes.seats[ended])
        last = rows_of(observations, ended)
        returns, lengths = (values.tolist() for values in episodes.returns_and_lengths(ended))
        for row, info in enumerate(infos):
            info |= episodes.outcome(ended[row])
            info["TimeLimit.truncated"] = not episodes.results["terminated"][ended[row]]
            info["episode"] = {"r": returns[row], "l": lengths[row], "t": seconds}
        return list(map(with_terminal_observation, infos, last))


def _infos(masks: Array, seats: Array) -> list[Info]:
    pairs = zip(masks.astype(np.int8), seats.tolist(), strict=True)
    return [{"action_mask": mask, "seat": seat} for mask, seat in pairs]
