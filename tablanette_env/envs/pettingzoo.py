"""Every game as a PettingZoo AEC environment: `env(game="tablic", players=2)`."""

import math
import numbers
from typing import Any

import gymnasium
import numpy as np

from ..engine import episodes as engine
from ..errors import TablanetteError, one_of, require_known, shown
from ..game.deal import View
from ..game.rules import HOUSE_RULES, Rules
from ..system.extras import needs_extra
from . import ENV_VERSION
from .all_seats import AllSeatsEpisode
from .rendering.table import METADATA, render

with needs_extra("pettingzoo", "pettingzoo"):
    from pettingzoo import AECEnv
    from pettingzoo.utils.env_logger import EnvLogger

__all__ = ["env"]

_OPTIONS = (
    *("game", "players", "episode", "reward", "illegal_reward", "render_mode"),
    *("previews", "lookahead", "history", "flat"),
)
_RENDER_MODES = ["human", *METADATA["render_modes"]]
_WHOLE = (int, np.int64)


def env(game: str = "tablic", players: int | None = None, **options: Any) -> "TurnsEnv":
    """An AEC environment with an agent at every seat. docs/other-libraries.md has the options."""
    return TurnsEnv(game, players, **options)


class _SetByReset:
    """Stands in until the instance has the attribute. `__getattr__` would slow all the others."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, *_: object) -> Any:
        raise AttributeError(f"{self._name} cannot be accessed before reset")


class TurnsEnv(AECEnv[str, dict[str, Any], Any]):
    """It does itself what PettingZoo's card games leave to three wrappers, which are slow."""

    agents: Any = _SetByReset()
    agent_selection: Any = _SetByReset()
    rewards: Any = _SetByReset()
    terminations: Any = _SetByReset()
    truncations: Any = _SetByReset()
    infos: Any = _SetByReset()

    def __init__(
        self,
        game: str,
        players: int | None,
        *,
        episode: str = "deal",
        previews: bool = True,
        lookahead: bool = False,
        history: bool = False,
        flat: bool = False,
        reward: str = "margin",
        illegal_reward: Any = None,
        render_mode: str | None = None,
        **house_rules: Any,
    ) -> None:
        require_known("option", house_rules, (*_OPTIONS, *HOUSE_RULES))
        is_finite = isinstance(illegal_reward, numbers.Real) and math.isfinite(illegal_reward)
        if not (is_finite or illegal_reward is None):
            raise TablanetteError(f"illegal_reward must be finite, not {shown(illegal_reward)}.")
        self._illegal_reward = illegal_reward
        self.render_mode = render_mode and one_of("render_mode", render_mode, _RENDER_MODES)
        options = {"episode": episode, "reward": one_of("reward", reward, engine.REWARD_NAMES)}
        seen = {"previews": previews, "lookahead": lookahead, "history": history, "flat": flat}
        self._table = AllSeatsEpisode(game, players=players, **seen, **options, **house_rules)
        self._action_count = len(self._table.game.actions)
        name = f"{self.rules.game}_v{ENV_VERSION}"
        self.metadata = METADATA | {
            "name": name,
            "render_modes": _RENDER_MODES,
            "is_parallelizable": False,
        }

        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.players)]
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces = {agent: self._table.spaces()[1] for agent in self.possible_agents}
        self.observation_spaces = {agent: self._space() for agent in self.possible_agents}
        self._summary: list[float] = []  # as `AllSeatsEpisode.summary` gives it, once reset

    @property
    def rules(self) -> Rules:
        return self._table.rules

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Of the options, only "deck" is read."""
        deck = (options or {}).get("deck")
        self._table.begin(seed, None if deck is None else {"deck": deck})
        self._summary = self._table.summary()
        self.agents = self.possible_agents.copy()
        self.agent_selection = self.agents[int(self._summary[-2])]
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in "12")
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in "12")
        self.infos = {agent: {} for agent in self.agents}

    def observe(self, agent: str) -> dict[str, Any]:
        if not self._summary:
            EnvLogger.error_observe_before_reset()
        observation, mask = self._table.show_to(self._seats[agent])
        if self._summary[-1] != engine.RUNNING:
            mask[:] = 0
        return {"observation": observation, "action_mask": mask}

    def step(self, action: Any) -> None:
        if not (before := self._summary):
            EnvLogger.error_step_before_reset()
        if before[-1] != engine.RUNNING:
            if self.agents:
                self._was_dead_step(action)
            else:
                EnvLogger.warn_step_after_terminated_truncated()
            return
        mover = self.agent_selection
        if not (type(action) in _WHOLE and 0 <= action < self._action_count):
            # The space's own check overflows in Gymnasium 1.2.
            if type(action) in _WHOLE or not self.action_spaces[mover].contains(action):
                raise AssertionError("action is not in action space")
            action = int(action)

        self._cumulative_rewards[mover] = 0.0
        self._table.act(action)
        if (now := self._table.summary())[-1] == engine.FORFEITED:
            EnvLogger.warn_on_illegal_move()
            now = [*before[:-1], engine.FORFEITED]
            seat = self._seats[mover]
            now[seat] = self._return_after_forfeit(before[seat])
        rewards = self.rewards
        cumulative = self._cumulative_rewards
        for agent, seat in self._seats.items():
            rewards[agent] = reward = now[seat] - before[seat]
            cumulative[agent] += reward
        self._summary = now
        if now[-1] == engine.RUNNING:
            self.agent_selection = self.agents[int(now[-2])]
        else:
            self._end(int(now[-1]))
        if self.render_mode == "human":
            self.render()

    def view(self, agent: str) -> View:
        """All that this agent may know, as any of this project's agents takes it."""
        if not self._summary:
            EnvLogger.error_observe_before_reset()
        return self._table.games.view(0, self._seats[agent])

    def render(self) -> Any:
        """From the side of the agent whose turn it is."""
        if not self._summary:
            EnvLogger.error_render_before_reset()
        view = self.view(self.agent_selection)
        if self.render_mode == "human":
            return print(render(view, "ansi"))
        return render(view, self.render_mode)

    def close(self) -> None:
        """It holds nothing that needs closing."""

    def _return_after_forfeit(self, so_far: float) -> float:
        if self._illegal_reward is None:
            return self._table.forfeit_return
        return so_far + float(self._illegal_reward)

    def _end(self, status: int) -> None:
        self.terminations = dict.fromkeys(self.agents, status != engine.ABANDONED)
        self.truncations = dict.fromkeys(self.agents, status != engine.FINISHED)
        self.agent_selection = self.agents[0]

    def _space(self) -> gymnasium.Space[Any]:
        observation = self._table.spaces()[0]
        mask = gymnasium.spaces.Box(0, 1, (len(self._table.game.actions),), np.int8)
        return gymnasium.spaces.Dict({"observation": observation, "action_mask": mask})
