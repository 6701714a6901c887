"""The natively batched Gymnasium vector environment."""

import numbers
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ..batch.arguments import Seeds, read_where, spread_seeds
from ..engine.episodes import RESTART_WAITING, RESULT
from ..errors import IllegalMoveError, TablanetteError, unknown
from ..game.rules import Rules
from ..jit.arrays import Array
from ..observations.arrays import Observation, ObservationBuffer, read_actions, rows_of
from .attributes import GameAttributes
from .episodes import Episodes
from .rendering.table import METADATA, read_render_mode

Info = dict[str, Any]
_NEXT_STEP = AutoresetMode.NEXT_STEP
_SAME_STEP = AutoresetMode.SAME_STEP
_DISABLED = AutoresetMode.DISABLED
_TRUE = 1  # to look for it in a bool array's bytes is several times as fast as `any`


class BatchedEnv(VectorEnv[Observation, Array, Array]):
    """Make it with `gymnasium.make_vec("tablanette_env:Tablic-v0", num_envs=1024)`.

    It gives what a `SyncVectorEnv` of single environments gives.
    """

    copy = True
    observation_mode = "same"

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.autoreset_mode = _read_autoreset_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = read_render_mode(render_mode)
        self._episodes = Episodes(game, num_envs, **options)
        self.num_envs = len(self._episodes.all)
        self._games = GameAttributes(self._episodes, options, self.render_mode, self.action_masks)
        self.single_observation_space = self._games.observation_space
        self.single_action_space = self._games.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._has_shown = False
        self._everywhere = np.ones(self.num_envs, dtype=np.bool_)
        self._scores = _scores_as_one_item(self.rules.sides)

    @property
    def rules(self) -> Rules:
        return self._episodes.rules

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Game i gets the seed `seed + i`. `options["reset_mask"]` resets only some games."""
        options = dict(options or {})
        where = read_where(options.pop("reset_mask", None), self._episodes.games.indices)
        if isinstance(seed, list | tuple | np.ndarray) and np.shape(seed) == (self.num_envs,):
            seed = [seed[index] for index in where]
        self._episodes.reset(where, seed, options)
        self._games.note_seeds(where, spread_seeds(seed, where))
        if isinstance(seed, numbers.Integral):
            super().reset(seed=int(seed))
        buffer = self._episodes.observe(self._episodes.new_buffer())
        return self._episodes.observations(buffer), self._info(buffer.masks)

    def step(self, actions: Array) -> tuple[Observation, Array, Array, Array, Info]:
        episodes = self._episodes
        chosen = read_actions(actions, self.num_envs)
        mode = self.autoreset_mode
        if mode is _DISABLED and len(waiting := episodes.ended):
            raise IllegalMoveError(
                f'Game {waiting[0]} is over. Reset it with options={{"reset_mask": ...}}.'
            )
        buffer = episodes.new_buffer()
        results = episodes.results
        episodes.step(chosen, RESTART_WAITING if mode is _NEXT_STEP else 0, buffer)
        terminated = results["terminated"].copy()
        truncated = results["truncated"].copy()
        rewards = results["reward"].copy()
        ending = self._outcomes()
        observations = episodes.observations(buffer)
        if mode is _SAME_STEP and np.count_nonzero(ended := terminated | truncated):
            ending = self._final_entries(ending, observations, buffer.masks, ended)
            episodes.reset(episodes.all[ended])
            episodes.observe_again(observations, buffer.masks, episodes.all[ended])
        return observations, rewards, terminated, truncated, self._info(buffer.masks) | ending

    def action_masks(self) -> Array:
        """(num_envs, actions) bool, True for the legal actions."""
        if not self._has_shown:
            raise TablanetteError("There are no action masks yet. Call reset() first.")
        buffer = ObservationBuffer.empty(self._episodes.game, self.num_envs, previews=False)
        return self._episodes.observe(buffer).masks

    def render(self) -> Any:
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each game's attribute, or what its method returns."""
        found = self._games.get(name, self._episodes.all.tolist())
        return tuple(each(*args, **kwargs) if callable(each) else each for each in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """A list or a tuple has a value for each game."""
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise TablanetteError(f"Give one value, or one for each of the {self.num_envs} games.")
        for index, value in enumerate(values):
            self._games.set(name, index, value)

    def close_extras(self, **_: Any) -> None:
        self._episodes.close()

    def _info(self, masks: Array) -> Info:
        self._has_shown = True
        return {
            "action_mask": masks.view(np.int8),
            "seat": self._episodes.seats,
            "_action_mask": self._everywhere.copy(),
            "_seat": self._everywhere.copy(),
        }

    def _outcomes(self) -> Info:
        results = self._episodes.results
        ended = results["has_outcome"].copy()
        if _TRUE not in ended.tobytes():
            return {}
        scores = results.view(self._scores)["scores"].copy().view(np.int64)
        info = {
            "margin": results["margin"].copy(),
            "scores": scores.reshape(self.num_envs, -1),
            "deals": results["deals"].copy(),
            "_margin": ended,
            "_scores": ended.copy(),
            "_deals": ended.copy(),
        }
        if _TRUE in (forfeited := results["forfeited"].copy()).tobytes():
            reasons = np.full(self.num_envs, None)
            for index in np.flatnonzero(forfeited).tolist():
                reasons[index] = self._episodes.outcome(index)["forfeit"]
            info |= _had_by(forfeited, {"forfeit": reasons})
        return info

    def _final_entries(
        self, outcomes: Info, observations: Observation, masks: Array, ended: Array
    ) -> Info:
        rows = np.full(self.num_envs, None)
        for index, row in zip(np.flatnonzero(ended), rows_of(observations, ended), strict=True):
            rows[index] = row
        masks = (masks & ended[:, None]).view(np.int8)
        last = _had_by(ended, {"action_mask": masks, "seat": self._episodes.seats * ended})
        return _had_by(ended, {"final_obs": rows, "final_info": last | outcomes})


def _had_by(games: Array, entries: Info) -> Info:
    """Entries in Gymnasium's form, in which `_key` says which games have `key`."""
    return entries | {f"_{key}": games.copy() for key in entries}


def _scores_as_one_item(sides: int) -> np.dtype:
    """A view of RESULT. NumPy copies a column of items far faster than it does short rows."""
    offset = RESULT.fields["scores"][1]  # type: ignore[index]
    return np.dtype(
        {
            "names": ["scores"],
            "formats": [f"V{8 * sides}"],
            "offsets": [offset],
            "itemsize": RESULT.itemsize,
        }
    )


def _read_autoreset_mode(mode: object) -> AutoresetMode:
    """A mode, or its name: "same_step", "same-step" and "SameStep" are alike."""
    spelling = str(getattr(mode, "value", mode)).lower().replace("_", "").replace("-", "")
    for known in AutoresetMode:
        if known.value.lower() == spelling:
            return known
    raise TablanetteError(unknown("autoreset_mode", mode, (m.name.lower() for m in AutoresetMode)))
