"""The natively batched Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..engine.episodes import RESTART_WAITING
from ..engine.state import Array
from ..errors import IllegalMoveError, TablanetteError, unknown
from ..games import Seeds
from ..observations import Observation, Seen, read_actions, row_of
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
        self._has_shown = False
        self._everywhere = np.ones(self.num_envs, dtype=np.bool_)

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
        return self._show(self._episodes.observe(self._episodes.room()))

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, Info]:
        episodes, chosen = self._episodes, read_actions(actions, self.num_envs)
        if self._autoreset is AutoresetMode.DISABLED and len(waiting := episodes.ended):
            raise IllegalMoveError(
                f'Game {waiting[0]} is over. Reset it with options={{"reset_mask": ...}}.'
            )
        restart = RESTART_WAITING if self._autoreset is AutoresetMode.NEXT_STEP else 0
        seen, results = episodes.room(), episodes.results
        episodes.step(chosen, restart, seen)
        rewards, terminated, truncated = (
            results[name].copy() for name in ("reward", "terminated", "truncated")
        )
        ended = terminated | truncated
        ending = self._outcomes(ended) if np.count_nonzero(ended) else {}
        if ending and self._autoreset is AutoresetMode.SAME_STEP:
            ending = self._final_entries(ending, seen, ended)
            episodes.reset(episodes.all[ended])
            episodes.observe_again(seen, episodes.all[ended])
        observations, info = self._show(seen)
        return observations, rewards, terminated, truncated, info | ending

    def action_masks(self) -> Array:
        """(num_envs, 46) bool, True for the legal actions."""
        if not self._has_shown:
            raise TablanetteError("There are no action masks yet. Call reset() first.")
        return self._episodes.observe(Seen.room(self.num_envs, previews=False)).masks

    def render(self) -> Any:
        views = map(self._episodes.view, range(self.num_envs))
        return tuple(render(view, self.render_mode) for view in views)

    def _show(self, seen: Seen) -> tuple[Observation, Info]:
        self._has_shown = True
        entries = {"action_mask": seen.masks.view(np.int8), "seat": self._episodes.seats}
        return seen.observations(), _had_by(self._everywhere, entries)

    def _outcomes(self, ended: Array) -> Info:
        results = self._episodes.results
        entries = {
            "margin": results["margin"].copy(),
            "scores": results["scores"][:, : self.rules.sides].copy(),
            "deals": results["deals"].copy(),
        }
        info = _had_by(ended, entries)
        if np.count_nonzero(forfeited := results["forfeited"]):
            reasons = np.full(self.num_envs, None)
            for index in np.flatnonzero(forfeited).tolist():
                reasons[index] = self._episodes.outcome(index)["forfeit"]
            info |= _had_by(forfeited, {"forfeit": reasons})
        return info

    def _final_entries(self, outcomes: Info, seen: Seen, ended: Array) -> Info:
        observations, rows = seen.pick(ended).observations(), np.full(self.num_envs, None)
        for row, index in enumerate(np.flatnonzero(ended).tolist()):
            rows[index] = row_of(observations, row)
        masks = (seen.masks & ended[:, None]).view(np.int8)
        last = _had_by(ended, {"action_mask": masks, "seat": self._episodes.seats * ended})
        return _had_by(ended, {"final_obs": rows, "final_info": last | outcomes})


def _had_by(games: Array, entries: Info) -> Info:
    """Entries in Gymnasium's form, in which `_key` says which games have `key`."""
    return entries | {f"_{key}": games.copy() for key in entries}


def _read_autoreset_mode(mode: object) -> AutoresetMode:
    """A mode, or its name: "same_step", "same-step" and "SameStep" are alike."""
    spelling = str(getattr(mode, "value", mode)).lower().replace("_", "").replace("-", "")
    for known in AutoresetMode:
        if known.value.lower() == spelling:
            return known
    raise TablanetteError(unknown("autoreset_mode", mode, (m.name.lower() for m in AutoresetMode)))
