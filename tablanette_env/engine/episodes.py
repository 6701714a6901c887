"""The engine's entry points for episodes: a learner at one seat of each game, and its rewards."""

import numpy as np

from .actions import apply_action, is_legal
from .compiler import compiled, kernel
from .kernels import ALL_LEGAL, deal_batch_if_due
from .scoring import deal_is_over, highest_total, match_is_over, match_winner, score, sole_leader
from .state import NOBODY, Array, Game

# The learner's turn has come and the episode goes on, or else how it ended
RUNNING, FINISHED, ABANDONED, FORFEITED = range(4)

REWARD_NAMES = ("margin", "final_margin", "win")
MARGIN, FINAL_MARGIN, WIN, OWN_REWARD = range(len(REWARD_NAMES) + 1)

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


@kernel
def apply_learner_actions(games: Array, episodes: Array, actions: Array, strict: bool) -> int:
    """Step every running episode. An illegal action forfeits, unless `strict` is set.

    Returns ALL_LEGAL, or with `strict` the first game with an illegal action, and then nothing
    has changed.
    """
    for index in range(len(games) if strict else 0):
        if episodes[index].status == RUNNING and not is_legal(games[index], actions[index]):
            return index
    for index in range(len(games)):
        game, episode = games[index], episodes[index]
        episode.stepped = episode.status == RUNNING
        if episode.stepped:
            episode.steps += 1
            if is_legal(game, actions[index]):
                episode.moves += apply_action(game, actions[index])
                deal_batch_if_due(game)
            else:
                episode.status = FORFEITED
    return ALL_LEGAL


@kernel
def settle(
    games: Array,
    episodes: Array,
    whole_match: bool,
    reward: int,
    forfeit_return: float,
    rewards: Array,
    terminated: Array,
    truncated: Array,
) -> int:
    """After a step and the replies, fill the three zeroed (n,) arrays. Returns how many ended.

    A reward is what the return should be by now, less what has been paid.
    """
    ended = 0
    for index in range(len(games)):
        game, episode = games[index], episodes[index]
        if not episode.stepped:
            continue
        if episode.status == RUNNING:
            episode.status = status_of(game, whole_match)
        side = episode.seat % game.sides
        episode.margin = margin_of(game, side)
        due = (
            episode.paid if reward == OWN_REWARD else return_of(game, side, episode.status, reward)
        )
        if episode.status == FORFEITED:
            due = forfeit_return
        rewards[index] = due - episode.paid
        episode.paid = due
        truncated[index] = episode.status == ABANDONED
        terminated[index] = episode.status != RUNNING and episode.status != ABANDONED
        ended += episode.status != RUNNING
    return ended


@compiled
def status_of(game: Game, whole_match: bool) -> int:
    if not whole_match:
        return FINISHED if deal_is_over(game) else RUNNING
    if not match_is_over(game):
        return RUNNING
    return ABANDONED if match_winner(game) == NOBODY else FINISHED


@compiled
def margin_of(game: Game, side: int) -> float:
    everybody = 0
    for other in range(game.sides):
        everybody += score(game.match_tally, other)
    own = score(game.match_tally, side)
    return own - (everybody - own) / (game.sides - 1)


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
