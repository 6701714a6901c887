"""One step of a batch of episodes: the learner's action, the bots' replies and the observation.

`run` and `run_alone` become kernels in `description.py`, once for each type of workspace.
"""

from typing import Any

import numpy as np

from ..jit.arrays import CACHE_LINE, Array
from ..jit.bits import array_at, prefetch, unsigned, wipe
from ..jit.compiler import compiled, kernel
from ..jit.sharing import SHARE, Shares, first_share, next_share
from .bots import let_bot_move
from .dealing import deal_batch, deal_batch_if_due
from .episodes import (
    ACT,
    ALL_LEGAL,
    EPISODE,
    FOLLOW_TURN,
    FORFEITED,
    OPPONENT,
    OUT_OF_STEPS,
    RESTART_ALL,
    RESTART_ENDED,
    RESTART_WAITING,
    RESULT,
    RUNNING,
    SETTLE,
    SETUP,
    begin,
    settle,
    write_summary,
)
from .family import apply_action, is_legal, legal_actions, write_mask
from .kernels import open_shuffled_deal, write_rows
from .matches import clear_match, match_is_over
from .seating import NO_BOT, VACANT, seed_seats
from .seats import NOBODY, Game
from .workspace import Work


@kernel
def first_illegal(games: Array, episodes: Array, actions: Array) -> int:
    """A running episode whose action is illegal, or ALL_LEGAL."""
    for index in range(len(games)):
        if episodes[index].status == RUNNING and not is_legal(games[index], actions[index]):
            return index
    return ALL_LEGAL


def run(
    games: Array,
    episodes: Array,
    results: Array,
    setup: Array,
    opponents: Array,
    seated: Array,
    keys: Array,
    rng: Array,
    parts: int,
    actions: Array,
    observations: Array,
    masks: Array,
    previews: Array,
    work: Array,
    shares: Shares,
) -> None:
    """Do these `parts` of a step in every game. Then, unless `masks` has no rows, observe."""
    state = games, episodes, results, setup, opponents, seated, keys, rng
    first, end = first_share(shares)
    while first < end:
        _step(state, first, end, parts, actions, work[0])
        if len(masks):
            _observe(games, episodes, first, end, observations, masks, previews, work[0])
        first, end = next_share(shares, end)


def run_alone(addresses: Array, parts: int, work: Array) -> None:
    """Likewise for one game, whose arrays are at (1,) ADDRESSES. It always observes."""
    at = addresses[0]
    own = work[0]
    games = array_at(at.games, (1,), own.one_game.dtype)
    episodes = array_at(at.episodes, (1,), EPISODE)
    setup = array_at(at.setup, (1,), SETUP)
    by_seat = (1, games[0].players + 0)
    state = (
        games,
        episodes,
        array_at(at.results, (1,), RESULT),
        setup,
        array_at(at.opponents, (at.opponent_count,), OPPONENT),
        array_at(at.seated, by_seat, np.int64),
        array_at(at.keys, (1,), np.int64),
        array_at(at.rng, by_seat, np.int64),
    )
    _step(state, 0, 1, parts, array_at(at.actions, (1,), np.int64), work[0])
    if parts & FOLLOW_TURN and games[0].to_move != NOBODY:
        episodes[0].seat = games[0].to_move
    observations = array_at(at.observations, (1, len(own.one_observation)), np.uint8)
    masks = array_at(at.masks, (1, len(own.one_mask)), np.bool_)
    previews = array_at(at.previews, (1, at.preview_count), own.one_preview.dtype)
    _observe(games, episodes, 0, 1, observations, masks, previews, work[0])
    if at.summary_size:
        summary = array_at(at.summary, (at.summary_size,), np.float64)
        write_summary(games[0], episodes[0].status, setup[0].reward, summary)


@compiled
def _step(
    state: tuple[Array, ...], first: int, end: int, parts: int, actions: Array, work: Work
) -> None:
    """One game's step is a long chain in which each link waits for the last. So each part is done
    for a whole share of games before the next, and the CPU overlaps the games.
    """
    games, episodes, results, setup, opponents, seated, keys, rng = state
    start, stop, due = np.uint64(first), np.uint64(end), parts  # unsigned, to index cheaply
    while due:
        listed = 0
        for index in range(start, stop):
            game = games[index]
            episode = episodes[index]
            restarts = due & (RESTART_ALL | (episode.status != RUNNING) * RESTART_WAITING)
            if due & ACT:
                wipe(results[index])
                _act(game, episode, actions[index], results[index])
            if restarts:
                game.match_number += 1
                clear_match(game)
                _deal(game, keys[index], rng[index], work)
                begin(game, episode, setup[0].seat, opponents, seated[index], keys[index])
            work.turns[unsigned(listed)].game = index
            listed += (due & ACT | restarts != 0) & (episode.status == RUNNING)
        _play_bots(games, listed, setup[0], opponents, seated, keys, rng, work)
        for index in range(start, stop):
            _fetch_ahead(games, index + np.uint64(SHARE), work)
            if due & SETTLE and episodes[index].stepped:
                settle(games[index], episodes[index], setup[0], results[index])
        due = RESTART_WAITING if due & RESTART_ENDED else 0


@compiled
def _observe(
    games: Array,
    episodes: Array,
    first: int,
    end: int,
    observations: Array,
    masks: Array,
    previews: Array,
    work: Work,
) -> None:
    start = np.uint64(first)
    stop = np.uint64(end)
    for index in range(start, stop):
        turn = work.turns[index - start]
        turn.game = index
        turn.seat = episodes[index].seat
    write_rows(games, first, end, observations, masks, previews, work)
    for index in range(start, stop):
        if episodes[index].status not in (RUNNING, OUT_OF_STEPS):
            write_mask(games[index], 1 << len(work.one_mask) - 1, masks[index])


@compiled
def _fetch_ahead(games: Array, index: np.uint64, work: Work) -> None:
    """A batch is larger than the cache, so each game would otherwise be waited for."""
    if index < np.uint64(len(games)):
        without_captures = work.one_game.itemsize - work.one_game[0].captured.nbytes
        for offset in range(0, without_captures, CACHE_LINE):
            prefetch(games[index], offset)


@compiled
def _deal(game: Game, key: int, rng: Array, work: Work) -> None:
    open_shuffled_deal(game, work)
    deal_batch(game)
    seed_seats(game, key, rng)


@compiled
def _act(game: Game, episode: Any, action: int, result: Any) -> None:
    """An illegal action forfeits."""
    episode.stepped = episode.status == RUNNING
    result.action = action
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
    games: Array,
    listed: int,
    setup: Any,
    opponents: Array,
    seated: Array,
    keys: Array,
    rng: Array,
    work: Work,
) -> None:
    """In the games of `work.turns[:listed]`, until it is over or somebody else is to move."""
    while listed:
        waiting = 0
        for number in range(listed):
            index = work.turns[number].game
            game = games[index]
            if setup.deals_on and game.to_move == NOBODY and not match_is_over(game):
                game.deal_number += 1
                _deal(game, keys[index], rng[index], work)
            agent = VACANT if game.to_move == NOBODY else seated[index, unsigned(game.to_move)]
            if agent != VACANT and opponents[agent].bot != NO_BOT:
                turn = work.turns[unsigned(waiting)]
                turn.game = index
                turn.bot = opponents[agent].bot
                turn.actions = legal_actions(game)
                waiting += 1
        listed = waiting
        for number in range(listed):
            turn = work.turns[number]
            let_bot_move(games[turn.game], turn.bot, turn.actions, rng[turn.game], work)
