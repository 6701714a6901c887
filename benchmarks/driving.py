"""Drives our environments with random legal actions, under the clock."""

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import tablanette_env  # noqa: F401  (registers the environments)

GAMES = 1024
ROUNDS = 5
_SCRIPT = 1 << 18  # steps that are drawn ahead at a time, over all games


def random_actions(rng: np.random.Generator, masks: Any) -> Any:
    return ((rng.random(masks.shape, dtype=np.float32) + 1) * masks).argmax(axis=-1)


class Batch:
    """Against `greedy`. Each call goes on from the last, so no position is met twice by design.

    Actions are drawn in a twin without previews, and then replayed under the clock.
    """

    def __init__(
        self,
        previews: bool,
        games: int = GAMES,
        threads: int = 1,
        name: str = "Tablic-v0",
        players: int = 2,
    ) -> None:
        self._envs = gymnasium.make_vec(
            name, games, players=players, previews=previews, threads=threads
        )
        self._twin = gymnasium.make_vec(name, games, players=players, previews=False, threads=1)
        self._envs.reset(seed=0)
        self._rng, self._info = np.random.default_rng(0), self._twin.reset(seed=0)[1]
        self._waiting = np.zeros(games, dtype=bool)

    def __call__(self, seconds: float, clock: Callable[[], float] = time.process_time) -> float:
        """The learner's whole moves a second."""
        moves = 0
        spent = 0.0
        while spent < seconds:
            script = []
            for _ in range(max(25, _SCRIPT // len(self._waiting))):
                script.append(random_actions(self._rng, self._info["action_mask"]))
                observations, _, ended, _, self._info = self._twin.step(script[-1])
                playing = observations.get("playing", np.zeros((1, 0)))  # Xeri builds no capture
                moves += int((~self._waiting & ~playing.any(axis=1)).sum())
                self._waiting = ended
            started = clock()
            for actions in script:
                self._envs.step(actions)
            spent += clock() - started
        return moves / spent


class Single:
    """The same, through `gymnasium.make`."""

    def __init__(self, previews: bool, flat: bool = False) -> None:
        self._env = gymnasium.make("Tablic-v0", previews=previews, flat=flat)
        self._twin = gymnasium.make("Tablic-v0", previews=False)
        self._rng = np.random.default_rng(0)
        self._env.reset(seed=0)
        self._twin.reset(seed=0)

    def __call__(self, seconds: float) -> float:
        moves = 0
        spent = 0.0
        while spent < seconds:
            info = self._twin.reset()[1]
            ended = False
            script = []
            while not ended:
                script.append(int(random_actions(self._rng, info["action_mask"])))
                observation, _, ended, _, info = self._twin.step(script[-1])
                moves += not observation["playing"].any()
            started = time.process_time()
            self._env.reset()
            for action in script:
                self._env.step(action)
            spent += time.process_time() - started
        return moves / spent


def in_rounds(cases: dict[str, Callable[[], Any]], count: int = ROUNDS) -> dict[str, Any]:
    """(..., count) figures for each case. The cases take turns, so that they share the noise."""
    rounds = [[case() for case in cases.values()] for _ in range(count)]
    return dict(zip(cases, np.moveaxis(np.array(rounds), 0, -1), strict=True))


def ratio(figures: Any, others: Any) -> str:
    """The median of the rounds' ratios, and their range."""
    ratios = figures / others
    return f"{np.median(ratios):.2f} ({ratios.min():.2f} to {ratios.max():.2f})"
