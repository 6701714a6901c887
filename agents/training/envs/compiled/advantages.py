"""Generalised advantage estimation for games in which the learner holds several seats."""

from typing import NamedTuple

from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import kernel


class Targets(NamedTuple):
    """Each has an entry for every step of the rollout."""

    places: Array
    old_log_probs: Array
    advantages: Array
    returns: Array


@kernel
def estimate_advantages(
    seats: Array,
    values: Array,
    rewards: Array,
    ended: Array,
    gamma: float,
    gae_lambda: float,
    advantages: Array,
    usable: Array,
) -> None:
    """Follow each seat's own steps backwards, as if every other seat were part of the game.

    `seats` and `values` are (steps + 1, games): who was to move, and the critic's value for them.
    `rewards` is (steps, games, seats), and `ended` and the two results are (steps, games). A step
    is not `usable` if neither its seat's next step nor its episode's end is in the rollout. Its
    value still serves that seat's step before it.
    """
    steps, games, players = rewards.shape
    for game in range(games):
        for seat in range(players):
            has_sequel = seats[steps, game] == seat
            next_value = values[steps, game] + 0.0
            advantage = 0.0
            reward = 0.0
            for step in range(steps - 1, -1, -1):
                if ended[step, game]:
                    has_sequel = True
                    next_value = 0.0
                    advantage = 0.0
                    reward = 0.0
                reward += rewards[step, game, seat]
                if seats[step, game] == seat:
                    td_error = reward + gamma * next_value - values[step, game]
                    advantage = td_error + gamma * gae_lambda * advantage if has_sequel else 0.0
                    advantages[step, game] = advantage
                    usable[step, game] = has_sequel
                    has_sequel = True
                    next_value = values[step, game]
                    reward = 0.0
