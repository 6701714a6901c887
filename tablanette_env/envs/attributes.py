"""Answers `get_attr`, `set_attr` and method calls for each game of a batch, as an `Env` would."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from ..jit.arrays import Array
from . import ENV_VERSION
from .episodes import OPTIONS, Episodes
from .rendering.table import METADATA, render

_FIXED = ("rules", "render_mode", "metadata", "spec", "observation_space", "action_space")


class GameAttributes:
    """A batch has no environment objects for Gymnasium's and SB3's helpers to look into."""

    def __init__(
        self,
        episodes: Episodes,
        options: dict[str, Any],
        render_mode: str | None,
        masks: Callable[[], Array],
    ) -> None:
        self._episodes = episodes
        self._options = options
        self._masks = masks
        self.rules = episodes.rules
        self.render_mode = render_mode
        self.metadata = dict(METADATA)
        self.observation_space, self.action_space = episodes.spaces()
        self._seeds: dict[int, int] = {}
        self._own: dict[tuple[int, str], Any] = {}

    @functools.cached_property
    def spec(self) -> EnvSpec:
        spec = gymnasium.spec(f"{self.rules.game.title()}-v{ENV_VERSION}")
        options = dict(self._options)
        options |= {"render_mode": self.render_mode} if self.render_mode else {}
        limit = options.pop("max_episode_steps", None)
        return dataclasses.replace(spec, kwargs=spec.kwargs | options, max_episode_steps=limit)

    def note_seeds(self, where: Array, seeds: list[int | None] | None) -> None:
        for index, seed in zip(where.tolist(), seeds, strict=True) if seeds else ():
            if seed is not None:
                self._seeds[index] = seed
                self._own.pop((index, "np_random"), None)

    def get(self, name: str, indices: list[int]) -> list[Any]:
        if name in _FIXED:
            return [getattr(self, name)] * len(indices)
        if name == "action_masks":
            masks = functools.cache(self._masks)  # one look at the batch serves all its games
            return [lambda index=index: masks()[index] for index in indices]
        return [self._get(name, range(len(self._episodes.all))[index]) for index in indices]

    def set(self, name: str, index: int, value: Any) -> None:
        if name in (*_FIXED, *OPTIONS):
            raise AttributeError(f"Cannot set {name}: it is fixed when the batch is made.")
        self._own[range(len(self._episodes.all))[index], name] = value

    def _get(self, name: str, index: int) -> Any:
        if name in ("np_random", "np_random_seed") and (index, "np_random") not in self._own:
            generator, self._seeds[index] = seeding.np_random(self._seeds.get(index))
            self._own[index, "np_random"] = generator
        if (index, name) in self._own:
            return self._own[index, name]
        if name == "np_random_seed":
            return self._seeds.get(index, -1)
        if name == "view":
            return functools.partial(self._episodes.view, index)
        if name == "render":
            return lambda: render(self._episodes.view(index), self.render_mode)
        raise AttributeError(
            f"A game of this batch has no {name}. It has action_masks, view, render, "
            f"{', '.join(_FIXED)}, np_random and np_random_seed."
        )
