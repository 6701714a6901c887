"""Episodes: a learner at one seat of each game, its rewards, and how its episode ends."""

from typing import Any

import numpy as np

from ..jit.arrays import Array
from ..jit.bits import unsigned
from ..jit.compiler import compiled, kernel
from ..jit.streams import as_uniform
from .matches import (
    deal_is_over,
    highest_total,
    margin_of,
    match_is_over,
    match_winner,
    sole_leader,
)
from .seating import VACANT, deal_word
from .seats import MAX_SEATS, MAX_SIDES, NOBODY, Game, next_seat, side_of

# The learner's turn has come and the episode goes on, or else how it ended
RUNNING, FINISHED, ABANDONED, FORFEITED, OUT_OF_STEPS = range(5)

REWARD_NAMES = ("margin", "final_margin", "win")
MARGIN, FINAL_MARGIN, WIN, OWN_REWARD = range(len(REWARD_NAMES) + 1)

# The parts of a step, in their order. A caller leaves some out to let Python's agents in between.
ACT = 1
SETTLE = 2  # pay the reward, and see whether the episode has ended
RESTART_WAITING = 4  # if it had ended before this step
RESTART_ENDED = 8  # if it has ended by now
RESTART_ALL = 16
FOLLOW_TURN = 32  # observe as the seat that is to move, where the caller plays them all

ANY_SEAT = -1
ALL_LEGAL = -1  # in place of the row of an illegal action
# Where in a deal's streams the learner's seat and the mix are drawn: clear of the shuffle's
# words in the stream for decks, and of the seats' seeds in the stream for opponents.
_SEAT_WORD = 64
_MIX_WORD = MAX_SEATS

EPISODE = np.dtype(
    [
        ("seat", np.int64),
        ("status", np.int64),
        ("stepped", np.int64),  # 1 if the latest step was applied to this episode
        ("steps", np.int64),
        ("moves", np.int64),  # the learner's, over all episodes
        ("margin", np.float64),
        ("paid", np.float64),  # the sum of the rewards so far
    ]
)

# What the latest step gave. The fields from `margin` on are 0 unless it `has_outcome`.
RESULT = np.dtype(
    [
        ("reward", np.float64),
        ("action", np.int64),
        ("moved", np.bool_),  # it completed a move
        ("terminated", np.bool_),
        ("truncated", np.bool_),
        ("forfeited", np.bool_),
        ("has_outcome", np.bool_),  # it ended the episode, and not by the limit of steps alone
        ("margin", np.float64),
        ("scores", np.int64, (MAX_SIDES,)),
        ("deals", np.int64),
    ],
    align=True,
)

SETUP = np.dtype(
    [
        ("seat", np.int64),  # the learner's, or ANY_SEAT
        ("reward", np.int64),
        ("forfeit_return", np.float64),
        ("whole_match", np.int64),
        ("deals_on", np.int64),  # 1 if the engine begins a match's next deal itself
        ("max_steps", np.int64),  # after which an episode is truncated; 0 for no limit
    ]
)

# In self-play, one for each seat
SEAT = np.dtype(
    [
        ("is_owed", np.int64),  # 1 from the seat's step until that step has been paid for
        ("paid", np.float64),  # the sum of its rewards so far
    ]
)
# One for each of the other agents
OPPONENT = np.dtype(
    [
        ("bot", np.int64),
        ("seated_as", np.int64),  # its own number, unless it stands in for another
        ("below", np.float64, (MAX_SEATS - 1,)),  # by place: the chance of it or an earlier agent
    ]
)

# Where the arrays of a batch of one episode are, since to pass them takes longer than a step does.
# All have one row, but for the last three, which have their lengths too.
ARRAYS = (
    *("games", "episodes", "results", "setup", "seated", "keys", "rng", "actions"),
    *("observations", "masks", "opponents", "previews", "summary"),
)
ADDRESSES = np.dtype(
    [(name, np.int64) for name in (*ARRAYS, "opponent_count", "preview_count", "summary_size")]
)


@kernel
def begin_episodes(
    games: Array,
    episodes: Array,
    where: Array,
    seat: int,
    opponents: Array,
    seated: Array,
    keys: Array,
) -> None:
    """In games whose match has just been dealt."""
    for index in where:
        begin(games[index], episodes[index], seat, opponents, seated[index], keys[index])


@compiled
def write_summary(game: Game, status: int, reward: int, summary: Array) -> None:
    """Each seat's return so far, then the seat to move, and then the status."""
    for seat in range(game.players):
        summary[seat] = return_of(game, side_of(game, seat), status, reward)
    summary[-2] = game.to_move
    summary[-1] = status


@compiled
def begin(game: Game, episode: Any, seat: int, opponents: Array, seated: Array, key: int) -> None:
    if seat == ANY_SEAT:
        seat = deal_word(game, game.deck_key, _SEAT_WORD) % game.players
    episode.seat = seat
    episode.status = RUNNING
    episode.stepped = 0
    episode.steps = 0
    episode.margin = episode.paid = 0.0
    seated[seat] = VACANT
    for place in range(game.players - 1):
        drawn = as_uniform(deal_word(game, key, _MIX_WORD + place))
        agent = 0
        while drawn >= opponents[agent].below[place]:
            agent += 1
        seat = next_seat(game, seat)
        seated[seat] = opponents[agent].seated_as


@compiled
def settle(game: Game, episode: Any, setup: Any, result: Any) -> None:
    """A reward is what the return should be by now, less what has been paid."""
    if episode.status == RUNNING:
        episode.status = status_of(game, setup.whole_match)
    side = unsigned(side_of(game, episode.seat))
    # In one statement, so that the margin is worked out once for both
    episode.margin, due = margin_of(game, side), return_of(game, side, episode.status, setup.reward)
    if episode.status == FORFEITED:
        due = setup.forfeit_return
    elif setup.reward == OWN_REWARD:
        due = episode.paid
    result.reward = due - episode.paid
    episode.paid = due
    if episode.status != RUNNING:
        result.truncated = episode.status == ABANDONED
        result.forfeited = episode.status == FORFEITED
        result.terminated = not result.truncated
        result.margin = episode.margin
        result.deals = game.deal_number + (game.to_move == NOBODY)
        result.has_outcome = True
        for other in range(game.sides):
            result.scores[other] = game.totals[other]
    if episode.steps == setup.max_steps:  # as Gymnasium's TimeLimit does
        result.truncated = True
        if episode.status == RUNNING:
            episode.status = OUT_OF_STEPS


@compiled
def status_of(game: Game, whole_match: int) -> int:
    if not whole_match:
        return FINISHED if deal_is_over(game) else RUNNING
    if not match_is_over(game):
        return RUNNING
    return ABANDONED if match_winner(game) == NOBODY else FINISHED


@compiled
def return_of(game: Game, side: int, status: int, reward: int) -> float:
    """What a built-in reward has paid this side by now."""
    if reward == MARGIN or (reward == FINAL_MARGIN and status != RUNNING):
        return margin_of(game, side)
    if reward == WIN and status == FINISHED:
        if game.totals[side] < highest_total(game):
            return -1.0
        return 1.0 if sole_leader(game) == side else 0.0
    return 0.0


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
        game = games[index]
        status = episodes[index].status
        seats[index, movers[index]].is_owed = 1
        for number in range(game.players):
            seat = seats[index, number]
            is_due[index, number] = seat.is_owed and (number == game.to_move or status != RUNNING)
            rewards[index, number] = 0.0
            if is_due[index, number]:
                due = return_of(game, side_of(game, number), status, reward)
                rewards[index, number] = due - seat.paid
                seat.is_owed = 0
                seat.paid = due
            if status != RUNNING:
                seat.paid = 0.0
