"""Rewards for every seat that the learner holds."""

import numpy as np

from tablanette_env.engine.compiler import kernel
from tablanette_env.engine.episodes import RUNNING, return_of
from tablanette_env.engine.scoring import side_of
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
    movers: Array,
    reward: int,
    rewards: Array,
    is_due: Array,
) -> None:
    """Pay the seats whose turn has come again or whose episode is over, as the environment would.

    `movers` have just taken a step. `seats` is (n, players) SEAT, and the two results have
    that shape too.
    """
    for index in range(len(games)):
        game, status = games[index], episodes[index].status
        seats[index, movers[index]].is_owed = 1
        for number in range(game.players):
            seat = seats[index, number]
            is_due[index, number] = seat.is_owed and (number == game.to_move or status != RUNNING)
            rewards[index, number] = 0.0
            if is_due[index, number]:
                due = return_of(game, side_of(game, number), status, reward)
                rewards[index, number] = due - seat.paid
                seat.is_owed, seat.paid = 0, due
            if status != RUNNING:
                seat.paid = 0.0
