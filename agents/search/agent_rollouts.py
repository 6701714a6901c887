"""Rollouts in which any agent plays every seat, on a batch of games."""

import numpy as np

from tablanette_env import Agent, Games, TablanetteError
from tablanette_env.engine.api import NOBODY
from tablanette_env.game.descriptions import describe, workspace_of
from tablanette_env.jit.arrays import Array

from .compiled import batches
from .distribution import move_distribution
from .endgame import affordable

_BEAM_WIDTH = 8  # for an agent that samples its moves


def after_each_move(samples: Games, moves: Array) -> Games:
    """Each of these MOVE records, made in the first sample, then in the second, and so on.

    The copies of a sample share a key, and so the random numbers of `play_on`.
    """
    owners = samples.indices.repeat(len(moves))
    games = samples.fork(owners)
    games.state_with_hidden_cards["deck_key"] = owners
    batches.make_moves(games.state_with_hidden_cards, np.tile(moves, len(samples)))
    return games


def play_on(agent: Agent, games: Games, moves: int, rng: np.random.Generator) -> None:
    """Make so many moves, or else end the batch, in games that are all at the same turn."""
    records = games.state_with_hidden_cards
    if (records["moves_made"] != records["moves_made"][0]).any():
        raise TablanetteError("To be rolled out together, games must have made as many moves.")
    for _ in range(moves):
        if records["to_move"][0] == NOBODY:
            return
        owners, found = move_distribution(agent, games, beam=affordable(_BEAM_WIDTH, records))
        if len(found) > len(games):
            keys, alike = np.unique(records["deck_key"], return_inverse=True)
            found = found[_draw(owners, found["value"], rng.random(len(keys))[alike])]
        batches.make_moves(records, found)


def _draw(owners: Array, probabilities: Array, uniforms: Array) -> Array:
    """An entry for each game."""
    ends = probabilities.cumsum()
    counts = np.bincount(owners)
    lasts = counts.cumsum() - 1
    points = ends[lasts] - np.bincount(owners, probabilities) * uniforms
    return ends.searchsorted(points).clip(lasts - counts + 1, lasts)


def rollout_margins(games: Games, side: int) -> Array:
    """The rollout policy of `search` ends each batch, and the side's final margin is estimated."""
    records = games.state_with_hidden_cards
    margins = np.empty(len(games))
    weights = describe(games.rules).search.weights
    batches.finish_rollouts(records, side, weights, margins, workspace_of(records))
    return margins
