"""Rewards for every seat that the learner holds."""

import numpy as np

from tablanette_env.engine.compiler import kernel
from tablanette_env.engine.episodes import RUNNING, margin_of, return_of, status_of
from tablanette_env.engine.state import Array

SEAT = np.dtype(
    [
        ("is_owed", np.int64),  # 1 from the seat's step until that step has been paid for
        ("paid", np.float64),  # the sum of its rewards so far
    ]
)


@kernel
def settle_seats(
    games: Array,
    episodes: Array,
    seats: Array,
    whole_match: bool,
    reward: int,
    rewards: Array,
    is_due: Array,
) -> None:
    """Pay the seats whose turn has come again or whose episode is over, as the environment would.

    `seats` is (n, players) SEAT, and the zeroed results have that shape too.
    """
    for index in range(len(games)):
        game, episode = games[index], episodes[index]
        episode.status = status_of(game, whole_match)
        episode.margin = margin_of(game, episode.seat % game.sides)
        for number in range(game.players):
            seat = seats[index, number]
            if seat.is_owed and (number == game.to_move or episode.status != RUNNING):
                due = return_of(game, number % game.sides, episode.status, reward)
                rewards[index, number], is_due[index, number] = due - seat.paid, True
                seat.is_owed, seat.paid = 0, due
