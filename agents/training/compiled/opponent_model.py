"""Collects the opponent model's samples: the advantages that `search` finds in self-play deals."""

from typing import NamedTuple

import numpy as np

from tablanette_env.engine.api import GAME, NOBODY, PACK_SIZE, deal_batch, deal_is_over
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import random_word

from ...players.champion.compiled.policy import advance, choose_move
from ...players.champion.compiled.state import Context, is_fully_observed, value_scale
from ...players.champion.compiled.value import predict_scores
from ...players.search.compiled import determinizations, rollouts
from ...players.search.compiled.moves import MOVE
from ...players.search.compiled.rollout_policy import Weights
from . import paired_rollouts
from .paired_rollouts import MAX_ALTERNATIVES, RolloutParams, Samples

_DETERMINIZATIONS = 8  # for each turn. Their noise averages out, and more turns teach more.


class Expert(NamedTuple):
    """The player that is imitated: the weights of `search`, and scratch for its kernels."""

    weights: Weights
    games: Array
    deals: Array
    evidence: Array
    cards: Array
    moves: Array
    values: Array


def new_expert(weights: Weights) -> Expert:
    return Expert(
        weights,
        np.zeros(1, GAME),
        np.zeros(_DETERMINIZATIONS, GAME),
        np.zeros(determinizations.MAX_EVIDENCE, determinizations.EVIDENCE),
        np.zeros(PACK_SIZE, np.uint8),
        np.zeros(1 + MAX_ALTERNATIVES, MOVE),
        np.zeros((_DETERMINIZATIONS, 1 + MAX_ALTERNATIVES)),
    )


@kernel
def collect_expert_samples(
    context: Context, rules: Array, key: int, params: RolloutParams, out: Samples, expert: Expert
) -> None:
    """As `collect_samples`, but only for the policy, and with the expert's advantages."""
    scratch, stats, position = context.scratch[0], out.stats[0], out.trajectory[0]
    for deal in range(out.deals):
        word = random_word(key, deal)
        position.game = rules[0]
        game = position.game
        side = paired_rollouts.start_deal(context, game, word, params)
        while not deal_is_over(game):
            if game.to_move == NOBODY:
                deal_batch(game)
            net, move_key = scratch.net_of[game.to_move], random_word(word, 4 + game.moves_made)
            listed, chosen = choose_move(context, position, move_key)
            move, first = scratch.moves[chosen], stats.policy
            stats.moves += net == 0
            if net == 0 and not is_fully_observed(game):
                paired_rollouts.add_pairs(context, listed, chosen, move_key + 1, params, out)
                expert.games[0], expert.moves[0] = game, move
                _label(out.policy[first : stats.policy], move_key + 2, expert, context.work)
            advance(context, position, move.kind, move.taken)
        predict_scores(context.nets[0], position, context.work[0])
        paired_rollouts.add_scores(position, side, stats)


@compiled
def _label(pairs: Array, key: int, expert: Expert, work: Array) -> None:
    """Fill in the advantages. The expert already has the game, and the pairs' first move."""
    if len(pairs) == 0:
        return
    games, moves, values = expert.games, expert.moves[: 1 + len(pairs)], expert.values
    for number in range(len(pairs)):
        moves[1 + number].kind, moves[1 + number].taken = pairs[number].kind, pairs[number].taken
    found = determinizations.collect_evidence(games, expert.weights, expert.evidence, work)
    determinizations.determinize(games, expert.evidence[:found], key, expert.deals, expert.cards)
    rollouts.evaluate_moves(expert.deals, moves, expert.weights, values, games, work)
    for number in range(len(pairs)):
        total = 0.0
        for deal in range(_DETERMINIZATIONS):
            total += values[deal, 0] - values[deal, 1 + number]
        pairs[number].advantage = total / (_DETERMINIZATIONS * value_scale(games[0]))
