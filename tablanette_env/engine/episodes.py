"""The engine's entry points for episodes: a learner at one seat of each game, and its rewards."""

from typing import Any

import numpy as np

from .actions import ACTIONS, DONE, apply_action, is_legal, legal_actions
from .bits import prefetch, wipe, write_bits
from .bots import NO_BOT
from .compiler import compiled, kernel
from .dealing import clear_match, deal_batch, next_seat
from .kernels import ALL_LEGAL, deal_batch_if_due, open_shuffled_deal, show
from .scoring import (
    deal_is_over,
    highest_total,
    match_is_over,
    match_winner,
    score,
    side_of,
    sole_leader,
)
from .seating import VACANT, as_uniform, deal_word, let_bot_move, seed_seats
from .sharing import NO_ROW, Shares, first_row, next_row
from .state import GAME, MAX_SEATS, MAX_SIDES, NOBODY, Array, Game
from .workspace import CACHE_LINE, Work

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

ANY_SEAT = -1
_BUSY_BYTES = GAME.itemsize - GAME["captured"].itemsize  # of a game: all but the log of captures
# Where in a deal's streams the learner's seat and the mix are drawn: clear of the shuffle's
# words in the stream for decks, and of the seats' seeds in the stream for opponents.
_SEAT_WORD, _MIX_WORD = 64, MAX_SEATS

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

# One for each of the other agents
CAST = np.dtype(
    [
        ("bot", np.int64),
        ("seated_as", np.int64),  # its own number, unless it stands in for another
        ("below", np.float64, (MAX_SEATS - 1,)),  # by place: the chance of it or an earlier agent
    ]
)


@kernel
def first_illegal(games: Array, episodes: Array, actions: Array) -> int:
    """A running episode whose action is illegal, or ALL_LEGAL."""
    for index in range(len(games)):
        if episodes[index].status == RUNNING and not is_legal(games[index], actions[index]):
            return index
    return ALL_LEGAL


@kernel
def run(
    games: Array,
    episodes: Array,
    results: Array,
    setup: Array,
    cast: Array,
    seated: Array,
    keys: Array,
    luck: Array,
    parts: int,
    actions: Array,
    observations: Array,
    masks: Array,
    previews: Array,
    work: Array,
    shares: Shares,
) -> None:
    """Do these `parts` of a step in every game, with one game in the cache from first to last.

    Then, unless `masks` has no rows, show the learners what they see.
    """
    index = first_row(shares)
    while index != NO_ROW:
        game, episode, result = games[index], episodes[index], results[index]
        _fetch_ahead(games, index + 2)
        was_waiting = episode.status != RUNNING
        if parts & ACT:
            wipe(result)
            _act(game, episode, actions[index], result)
            if episode.status == RUNNING:
                _play_bots(game, setup[0], cast, seated[index], keys[index], luck[index], work[0])
        if parts & SETTLE and episode.stepped:
            _settle(game, episode, setup[0], result)

        has_ended = episode.status != RUNNING
        if parts & (RESTART_ALL | has_ended * RESTART_ENDED | was_waiting * RESTART_WAITING):
            game.match_number += 1
            clear_match(game)
            _deal(game, keys[index], luck[index], work[0])
            _begin(game, episode, setup[0].seat, cast, seated[index], keys[index])
            _play_bots(game, setup[0], cast, seated[index], keys[index], luck[index], work[0])
        if len(masks):
            legal = legal_actions(game) if episode.seat == game.to_move else 0
            show(game, episode.seat, legal, index, observations, masks, previews, work[0])
            if episode.status not in (RUNNING, OUT_OF_STEPS):
                write_bits(1 << DONE, masks[index], ACTIONS)
        index = next_row(shares, index)


@kernel
def begin_episodes(
    games: Array, episodes: Array, where: Array, seat: int, cast: Array, seated: Array, keys: Array
) -> None:
    """In games whose match has just been dealt."""
    for index in where:
        _begin(games[index], episodes[index], seat, cast, seated[index], keys[index])


@kernel
def write_standing(games: Array, episodes: Array, reward: int, standing: Array) -> None:
    """Of the first game: each seat's return so far, then the seat to move, and then the status."""
    game, status = games[0], episodes[0].status
    for seat in range(game.players):
        standing[seat] = return_of(game, side_of(game, seat), status, reward)
    standing[-2], standing[-1] = game.to_move, status


@compiled
def _fetch_ahead(games: Array, index: int) -> None:
    """A batch is larger than the cache, so each game would otherwise be waited for."""
    if index < len(games):
        for offset in range(0, _BUSY_BYTES, CACHE_LINE):
            prefetch(games[index], offset)


@compiled
def _begin(game: Game, episode: Any, seat: int, cast: Array, seated: Array, key: int) -> None:
    if seat == ANY_SEAT:
        seat = deal_word(game, game.deck_key, _SEAT_WORD) % game.players
    episode.seat, episode.status, episode.stepped, episode.steps = seat, RUNNING, 0, 0
    episode.margin = episode.paid = 0.0
    seated[seat] = VACANT
    for place in range(game.players - 1):
        drawn, agent = as_uniform(deal_word(game, key, _MIX_WORD + place)), 0
        while drawn >= cast[agent].below[place]:
            agent += 1
        seat = next_seat(game, seat)
        seated[seat] = cast[agent].seated_as


@compiled
def _deal(game: Game, key: int, luck: Array, work: Work) -> None:
    open_shuffled_deal(game, work)
    deal_batch(game)
    seed_seats(game, key, luck)


@compiled
def _act(game: Game, episode: Any, action: int, result: Any) -> None:
    """An illegal action forfeits."""
    episode.stepped, result.action = episode.status == RUNNING, action
    if episode.stepped:
        episode.steps += 1
        if is_legal(game, action):
            result.moved = apply_action(game, action)
            episode.moves += result.moved
            deal_batch_if_due(game)
        else:
            episode.status = FORFEITED


@compiled
def _play_bots(
    game: Game, setup: Any, cast: Array, seated: Array, key: int, luck: Array, work: Work
) -> None:
    """Until the episode is over, or somebody else is to move."""
    while True:
        if game.to_move != NOBODY:
            agent = seated[game.to_move]
            if agent == VACANT or cast[agent].bot == NO_BOT:
                return
            let_bot_move(game, cast[agent].bot, luck, work)
        elif setup.deals_on and not match_is_over(game):
            game.deal_number += 1
            _deal(game, key, luck, work)
        else:
            return


@compiled
def _settle(game: Game, episode: Any, setup: Any, result: Any) -> None:
    """A reward is what the return should be by now, less what has been paid."""
    if episode.status == RUNNING:
        episode.status = status_of(game, setup.whole_match)
    side = side_of(game, episode.seat)
    episode.margin = margin_of(game, side)
    due = return_of(game, side, episode.status, setup.reward)
    if episode.status == FORFEITED:
        due = setup.forfeit_return
    elif setup.reward == OWN_REWARD:
        due = episode.paid
    result.reward, episode.paid = due - episode.paid, due
    if episode.status != RUNNING:
        result.truncated, result.forfeited = (
            episode.status == ABANDONED,
            episode.status == FORFEITED,
        )
        result.terminated, result.margin = not result.truncated, episode.margin
        result.deals, result.has_outcome = game.deal_number + (game.to_move == NOBODY), True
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
def margin_of(game: Game, side: int) -> float:
    everybody = 0
    for other in range(MAX_SIDES):
        everybody += score(game.match_tally, other)
    own = score(game.match_tally, side)
    return own - (everybody - own) * (1.0 if game.sides == 2 else 0.5)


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
