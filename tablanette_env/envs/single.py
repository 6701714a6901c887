"""The single Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ..engine.state import Array
from ..errors import IllegalMoveError, TablanetteError
from ..observations import Observation, read_action, row_of
from ..rules import Rules
from ..seeds import read_seed
from ..view import View
from . import spaces
from .episodes import Episodes, outcome_of
from .rendering import METADATA, read_render_mode, render


class SingleEnv(gymnasium.Env[Observation, Any]):
    """One learner at one table. Make it with `gymnasium.make("tablanette_env:Tablic-v0")`."""

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = read_render_mode(render_mode)
        self._episodes = Episodes(game, 1, **options)
        self.observation_space = spaces.observation_space(self._episodes.previews)
        self.action_space = spaces.action_space()
        self._mask: Array | None = None
        self._seat = 0
        self._ended = False

    @property
    def rules(self) -> Rules:
        return self._episodes.rules

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        seed = seed if seed is None else read_seed(seed)
        self._episodes.reset(self._episodes.all, seed, options)
        super().reset(seed=seed)
        self._seat, self._ended = int(self._episodes.seats[0]), False
        return self._observe()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise IllegalMoveError("The episode is over. Call reset() to begin another.")
        rewards, terminated, truncated, ended = self._episodes.step(read_action(action))
        observation, info = self._observe()
        if len(ended):
            self._ended = True
            info |= outcome_of(self._episodes.outcomes(ended), 0)
        return observation, rewards.item(), terminated.item(), truncated.item(), info

    def action_masks(self) -> Array:
        """(46,) bool, True for the legal actions."""
        if self._mask is None:
            raise TablanetteError("There is no action mask yet. Call reset() first.")
        return self._mask.copy()

    def view(self) -> View:
        """All that the learner may know."""
        return self._episodes.view(0)

    def render(self) -> Any:
        return render(self.view(), self.render_mode)

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        observations, masks = self._episodes.observe(self._episodes.all)
        self._mask = mask = masks[0]
        return row_of(observations, 0), {"action_mask": mask.astype(np.int8), "seat": self._seat}
