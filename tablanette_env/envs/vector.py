"""The natively batched Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..engine.state import Array
from ..errors import IllegalMoveError, TablanetteError, unknown
from ..games import Seeds
from ..observations import Observation, read_actions, row_of
from ..rules import Rules
from . import spaces
from .episodes import Episodes
from .rendering import METADATA, read_render_mode, render

Info = dict[str, Any]


class BatchedEnv(VectorEnv[Observation, Array, Array]):
    """Make it with `gymnasium.make_vec("tablanette_env:Tablic-v0", num_envs=1024)`.

    It gives what a `SyncVectorEnv` of single environments gives.
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._autoreset = _read_autoreset_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self._autoreset}
        self.render_mode = read_render_mode(render_mode)
        self._episodes = Episodes(game, num_envs, **options)
        self.num_envs = len(self._episodes.all)
        self.single_observation_space = spaces.observation_space(self._episodes.previews)
        self.single_action_space = spaces.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._masks: Array | None = None

    @property
    def rules(self) -> Rules:
        return self._episodes.rules

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Game i gets the seed `seed + i`. `options["reset_mask"]` resets only some games."""
        options = dict(options or {})
        where = self._episodes.games._pick(options.pop("reset_mask", None))
        if isinstance(seed, list | tuple) and len(seed) == self.num_envs:
            seed = [seed[index] for index in where]
        self._episodes.reset(where, seed, options)
        if isinstance(seed, int):
            super().reset(seed=seed)
        return self._observe()

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, Info]:
        episodes, chosen = self._episodes, read_actions(actions, self.num_envs)
        waiting = episodes.ended
        if len(waiting) and self._autoreset is AutoresetMode.DISABLED:
            raise IllegalMoveError(
                f'Game {waiting[0]} is over. Reset it with options={{"reset_mask": ...}}.'
            )
        rewards, terminated, truncated, ended = episodes.step(chosen)
        ending = self._spread(episodes.outcomes(ended), ended) if len(ended) else {}
        if len(ended) and self._autoreset is AutoresetMode.SAME_STEP:
            ending, waiting = self._final_entries(ending, ended), ended
        if len(waiting):
            episodes.reset(waiting)
        observations, info = self._observe()
        return observations, rewards, terminated, truncated, info | ending

    def action_masks(self) -> Array:
        """(num_envs, 46) bool, True for the legal actions."""
        if self._masks is None:
            raise TablanetteError("There are no action masks yet. Call reset() first.")
        return self._masks.copy()

    def render(self) -> Any:
        views = map(self._episodes.view, range(self.num_envs))
        return tuple(render(view, self.render_mode) for view in views)

    def _observe(self) -> tuple[Observation, Info]:
        observations, self._masks = self._episodes.observe(self._episodes.all)
        return observations, {
            "action_mask": self._masks.astype(np.int8),
            "_action_mask": np.ones(self.num_envs, dtype=np.bool_),
            "seat": self._episodes.seats,
            "_seat": np.ones(self.num_envs, dtype=np.bool_),
        }

    def _final_entries(self, outcomes: Info, ended: Array) -> Info:
        observations, masks = self._episodes.observe(ended)
        rows = np.empty(len(ended), dtype=object)
        rows[:] = [row_of(observations, row) for row in range(len(ended))]
        last = {"action_mask": masks.astype(np.int8), "seat": self._episodes.seats[ended]}
        entries = self._spread({"final_obs": rows}, ended)
        entries["final_info"] = self._spread(last, ended) | outcomes
        entries["_final_info"] = entries["_final_obs"].copy()
        return entries

    def _spread(self, rows: dict[str, Array], where: Array) -> Info:
        """Entries for some games, in Gymnasium's form: `_key` says which games have `key`."""
        info = {}
        for key, values in rows.items():
            is_object = values.dtype == object
            having = where[[value is not None for value in values]] if is_object else where
            if len(having):
                shape = (self.num_envs, *values.shape[1:])
                info[key] = np.full(shape, None if is_object else 0, dtype=values.dtype)
                info[key][where] = values
                info["_" + key] = np.zeros(self.num_envs, dtype=np.bool_)
                info["_" + key][having] = True
        return info


def _read_autoreset_mode(mode: object) -> AutoresetMode:
    """A mode, or its name: "same_step", "same-step" and "SameStep" are alike."""
    spelling = str(getattr(mode, "value", mode)).lower().replace("_", "").replace("-", "")
    for known in AutoresetMode:
        if known.value.lower() == spelling:
            return known
    raise TablanetteError(unknown("autoreset_mode", mode, (m.name.lower() for m in AutoresetMode)))
