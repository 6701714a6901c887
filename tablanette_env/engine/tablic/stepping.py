"""One step of a batch of episodes: the learner's action, the bots' replies and the observation."""

from typing import Any

from ...jit.arrays import CACHE_LINE, Array
from ...jit.bits import prefetch, wipe, write_bits
from ...jit.compiler import compiled, kernel
from ...jit.sharing import NO_ROW, Shares, first_row, next_row
from ..dealing import deal_batch, deal_batch_if_due
from ..episodes import (
    ACT,
    ALL_LEGAL,
    FORFEITED,
    OUT_OF_STEPS,
    RESTART_ALL,
    RESTART_ENDED,
    RESTART_WAITING,
    RUNNING,
    SETTLE,
    begin,
    settle,
)
from ..matches import clear_match, match_is_over
from ..seating import NO_BOT, VACANT, seed_seats
from ..seats import NOBODY, Game
from .actions import apply_action, is_legal
from .bots import let_bot_move
from .kernels import open_shuffled_deal, write_row
from .layout import ACTIONS, DONE
from .state import GAME
from .workspace import Work

_BUSY_BYTES = GAME.itemsize - GAME["captured"].itemsize  # of a game: all but the log of captures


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
                _play_bots(
                    game, setup[0], opponents, seated[index], keys[index], rng[index], work[0]
                )
        if parts & SETTLE and episode.stepped:
            settle(game, episode, setup[0], result)

        has_ended = episode.status != RUNNING
        if parts & (RESTART_ALL | has_ended * RESTART_ENDED | was_waiting * RESTART_WAITING):
            game.match_number += 1
            clear_match(game)
            _deal(game, keys[index], rng[index], work[0])
            begin(game, episode, setup[0].seat, opponents, seated[index], keys[index])
            _play_bots(game, setup[0], opponents, seated[index], keys[index], rng[index], work[0])
        if len(masks):
            write_row(game, episode.seat, index, observations, masks, previews, work[0])
            if episode.status not in (RUNNING, OUT_OF_STEPS):
                write_bits(1 << DONE, masks[index], ACTIONS)
        index = next_row(shares, index)


@compiled
def _fetch_ahead(games: Array, index: int) -> None:
    """A batch is larger than the cache, so each game would otherwise be waited for."""
    if index < len(games):
        for offset in range(0, _BUSY_BYTES, CACHE_LINE):
            prefetch(games[index], offset)


@compiled
def _deal(game: Game, key: int, rng: Array, work: Work) -> None:
    open_shuffled_deal(game, work)
    deal_batch(game)
    seed_seats(game, key, rng)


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
    game: Game, setup: Any, opponents: Array, seated: Array, key: int, rng: Array, work: Work
) -> None:
    """Until the episode is over, or somebody else is to move."""
    while True:
        if game.to_move != NOBODY:
            agent = seated[game.to_move]
            if agent == VACANT or opponents[agent].bot == NO_BOT:
                return
            let_bot_move(game, opponents[agent].bot, rng, work)
        elif setup.deals_on and not match_is_over(game):
            game.deal_number += 1
            _deal(game, key, rng, work)
        else:
            return
