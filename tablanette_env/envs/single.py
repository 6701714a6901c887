"""The single Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ..errors import IllegalMoveError, TablanetteError
from ..game.deal import View
from ..game.rules import Rules
from ..jit.arrays import Array
from ..jit.seeds import read_seed
from ..observations.arrays import Observation, read_action
from .final_info import watched_step
from .rendering.table import METADATA, read_render_mode, render
from .single_episode import SingleEpisode

_WHOLE = (int, np.int64)


class SingleEnv(gymnasium.Env[Observation, Any]):
    """One learner at one table. Make it with `gymnasium.make("tablanette_env:Tablic-v0")`."""

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = read_render_mode(render_mode)
        self._episode = SingleEpisode(game, **options)
        self.observation_space, self.action_space = self._episode.spaces()
        self._action_count = len(self._episode.game.actions)
        self._seat: int | None = None
        self._ended = False

    @property
    def rules(self) -> Rules:
        return self._episode.rules

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        if self._seat is not None and not self._ended:
            self._episode.forfeit_warning.allow_for_a_checker()
        seed = seed if seed is None else read_seed(seed)
        self._seat = self._episode.begin(seed, options)
        self._ended = False
        super().reset(seed=seed)
        observation, mask = self._episode.show()
        return observation, {"action_mask": mask, "seat": self._seat}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise IllegalMoveError("The episode is over. Call reset() to begin another.")
        if not (type(action) in _WHOLE and 0 <= action < self._action_count):
            action = read_action(action, self._action_count)[0]
        reward, terminated, truncated = self._episode.act(action)
        observation, mask = self._episode.show()
        info = {"action_mask": mask, "seat": self._seat}
        if terminated or truncated:
            self._ended = True
            info |= self._episode.outcome(0)
        observation, info = watched_step(observation, info)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Array:
        """(actions,) bool, True for the legal actions."""
        if self._seat is None:
            raise TablanetteError("There is no action mask yet. Call reset() first.")
        return self._episode.single.mask.astype(np.bool_)

    def view(self) -> View:
        """All that the learner may know."""
        return self._episode.view(0)

    def render(self) -> Any:
        return render(self.view(), self.render_mode)

    def close(self) -> None:
        self._episode.close()
