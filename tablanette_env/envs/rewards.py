"""Rewards: the events that a user's own function is given, and the return of a forfeit."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..engine.episodes import WIN
from ..engine.matches import EVENTS, MAX_DEALS
from ..errors import TablanetteError
from ..game.descriptions import describe
from ..game.rules import Rules
from ..jit.arrays import Array


class Events(NamedTuple):
    """What happened since the learner's previous step, the other seats' moves included.

    All but `done` are (games, sides) int64, with the learner's side in column 0. A sweep that
    turns out void shows as a negative entry in the deal's last step.
    """

    card_points: Array
    cards: Array
    sweeps: Array
    sweep_points: Array
    cards_bonus: Array  # the points for the most cards
    points: Array  # card_points + sweep_points + cards_bonus
    done: Array  # (games,) bool: the episode ends with this step


RewardFunction: TypeAlias = Callable[[Events], ArrayLike]


def lowest_return(rules: Rules, reward: int, whole_match: bool) -> float:
    """A return below any that play can reach under a built-in reward."""
    if reward == WIN:
        return -2.0
    return -float(describe(rules).forfeit_penalty * (MAX_DEALS if whole_match else 1))


def own_rewards(function: RewardFunction, gained: Array, sides: Array, done: Array) -> Array:
    """(games,) float64. `gained` is (games, EVENTS, sides), and `sides` are the learners'."""
    order = (sides[:, None, None] + np.arange(gained.shape[2])) % gained.shape[2]
    by_event = np.take_along_axis(gained, order, 2).swapaxes(0, 1)
    card_points, cards, sweeps, sweep_points, bonus = np.ascontiguousarray(by_event)
    points = card_points + sweep_points + bonus
    result = function(Events(card_points, cards, sweeps, sweep_points, bonus, points, done))
    rewards = np.asarray(result)
    if rewards.shape != done.shape or rewards.dtype.kind not in "biuf":
        raise TablanetteError(
            f"The reward function must return one number for each game, shape {done.shape}, "
            f"not shape {rewards.shape} of {rewards.dtype}. For example: events.points[:, 0]."
        )
    if not np.isfinite(rewards).all():
        raise TablanetteError("The reward function returned NaN or infinity. Keep it finite.")
    return rewards.astype(np.float64)


def try_reward(function: RewardFunction, rules: Rules, games: int) -> None:
    """Call a reward function on steps in which nothing happened, to see that it answers well."""
    nothing = np.zeros((games, len(EVENTS), rules.sides), dtype=np.int64)
    own_rewards(function, nothing, np.zeros(games, np.int64), np.zeros(games, np.bool_))
