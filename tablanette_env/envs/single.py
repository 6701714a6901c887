"""The single Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from ..deal import View
from ..errors import IllegalMoveError, TablanetteError
from ..jit.arrays import Array
from ..observations import Observation, as_floats, read_action
from ..rules import Rules
from ..seeds import read_seed
from .callers import refuse_normalized_integers, warn_of_integers_in_a_worker
from .episodes import Episodes
from .rendering import METADATA, read_render_mode, render
from .single_buffer import SingleBuffer

_WHOLE = (int, np.int64)


class SingleEnv(gymnasium.Env[Observation, Any]):
    """One learner at one table. Make it with `gymnasium.make("tablanette_env:Tablic-v0")`."""

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = read_render_mode(render_mode)
        self._episodes = Episodes(game, 1, **options)
        self.observation_space, self.action_space = self._episodes.spaces()
        self._action_count = len(self._episodes.game.actions)
        self._single = SingleBuffer(self._episodes.previews)
        self._seat: int | None = None
        self._ended = False
        self._action = np.zeros(1, dtype=np.int64)

    @property
    def rules(self) -> Rules:
        return self._episodes.rules

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        refuse_normalized_integers()
        if self._seat is None and not (self._episodes.as_floats or self._episodes.options.flat):
            warn_of_integers_in_a_worker()
        seed = seed if seed is None else read_seed(seed)
        self._episodes.reset(self._episodes.all, seed, options)
        super().reset(seed=seed)
        self._seat, self._ended = int(self._episodes.seats[0]), False
        self._episodes.observe(self._single.buffer)
        return self._show()

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise IllegalMoveError("The episode is over. Call reset() to begin another.")
        is_plain = type(action) in _WHOLE and 0 <= action < self._action_count
        self._action[0] = action if is_plain else read_action(action)[0]
        self._episodes.step(self._action, 0, self._single.buffer)
        observation, info = self._show()
        result: Any = self._episodes.results.item(0)  # a RESULT as a tuple, which is cheapest
        reward, _, _, terminated, truncated = result[:5]
        if terminated or truncated:
            self._ended = True
            info |= self._episodes.outcome(0)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> Array:
        """(46,) bool, True for the legal actions."""
        if self._seat is None:
            raise TablanetteError("There is no action mask yet. Call reset() first.")
        return self._single.mask.copy()

    def view(self) -> View:
        """All that the learner may know."""
        return self._episodes.view(0)

    def render(self) -> Any:
        return render(self.view(), self.render_mode)

    def close(self) -> None:
        self._episodes.close()

    def _show(self) -> tuple[Observation, dict[str, Any]]:
        mask = self._single.mask.astype(np.int8)
        if not self._episodes.is_plain:
            observation = self._single.extended(self._episodes)
        elif self._episodes.as_floats:
            observation = as_floats(self._single.observation())
        else:
            observation = self._single.observation()
        return observation, {"action_mask": mask, "seat": self._seat}
