"""A batch of episodes as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from tablanette_env import TablanetteError
from tablanette_env.engine.state import Array
from tablanette_env.envs import spaces
from tablanette_env.envs.episodes import Episodes
from tablanette_env.envs.rendering import read_render_mode, render
from tablanette_env.observations import Observation, Seen, read_actions, row_of
from tablanette_env.seeds import read_seed

Info = dict[str, Any]


class BatchedVecEnv(VecEnv):
    """It gives what a `DummyVecEnv` of single environments under `Monitor` gives."""

    def __init__(self, episodes: Episodes, render_mode: str | None = None) -> None:
        self.episodes = episodes
        self.rules = episodes.rules
        self.render_mode = read_render_mode(render_mode)
        self._actions = np.zeros(0, dtype=np.int64)
        self._masks: Array | None = None
        self._started = time.time()
        observation_space = spaces.observation_space(episodes.previews)
        super().__init__(len(episodes.all), observation_space, spaces.action_space())

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        return super().seed(read_seed(seed))

    def reset(self) -> Observation:
        episodes, seeds, options = self.episodes, self._seeds, self._options
        self._reset_seeds()
        self._reset_options()
        if any(options):
            for index in range(self.num_envs):
                episodes.reset(episodes.all[index : index + 1], [seeds[index]], options[index])
        else:
            episodes.reset(episodes.all, seeds)
        observations, self.reset_infos = self._show(episodes.observe(episodes.room()))
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = read_actions(actions, self.num_envs)

    def step_wait(self) -> tuple[Observation, Array, Array, list[Info]]:
        episodes = self.episodes
        seen, results = episodes.room(), episodes.results
        episodes.step(self._actions, into=seen)
        dones = results["terminated"] | results["truncated"]
        ended = episodes.all[dones]
        last_infos = self._last_infos(seen.pick(ended), ended) if len(ended) else []
        if len(ended):
            episodes.reset(ended)
            episodes.observe_again(seen, ended)
        observations, infos = self._show(seen)
        for index, last_info in zip(ended.tolist(), last_infos, strict=True):
            self.reset_infos[index], infos[index] = infos[index], last_info
        for info in infos:
            info.setdefault("TimeLimit.truncated", False)
        return observations, results["reward"].astype(np.float32), dones, infos

    def action_masks(self) -> Array:
        """(num_envs, 46) bool, True for the legal actions."""
        if self._masks is None:
            raise TablanetteError("There are no action masks yet. Call reset() first.")
        return self._masks.copy()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            masks = self.action_masks()
            return list(masks if indices is None else masks[list(self._get_indices(indices))])
        if method_name not in ("view", "render"):
            raise AttributeError(
                f"Its games have action_masks, view and render, not {method_name}."
            )
        views = [self.episodes.view(index) for index in self._get_indices(indices)]
        return views if method_name == "view" else [render(v, self.render_mode) for v in views]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode == "ansi":
            return "\n".join(self.env_method("render"))
        return super().render(mode)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name)] * len(list(self._get_indices(indices)))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"Cannot set {attr_name}: options are fixed by make_vec_env.")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def _show(self, seen: Seen) -> tuple[Observation, list[Info]]:
        self._masks = seen.masks
        return seen.observations(), _infos(seen.masks, self.episodes.seats)

    def _last_infos(self, seen: Seen, ended: Array) -> list[Info]:
        observations, truncated = seen.observations(), self.episodes.results["truncated"]
        infos = _infos(seen.masks, self.episodes.seats[ended])
        returns, lengths = (values.tolist() for values in self.episodes.returns_and_lengths(ended))
        seconds = time.time() - self._started
        for row, info in enumerate(infos):
            info |= self.episodes.outcome(ended[row])
            info["terminal_observation"] = row_of(observations, row)
            info["TimeLimit.truncated"] = bool(truncated[ended[row]])
            info["episode"] = {"r": returns[row], "l": lengths[row], "t": seconds}
        return infos


def _infos(masks: Array, seats: Array) -> list[Info]:
    pairs = zip(masks.astype(np.int8), seats.tolist(), strict=True)
    return [{"action_mask": mask, "seat": seat} for mask, seat in pairs]
