"""Writes down the mimic's lessons: how `search` rates the moves of the champion's own deals."""

from typing import NamedTuple

import numpy as np

from tablanette_env.engine.api import GAME, NOBODY, PACK_SIZE, deal_batch, deal_is_over
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import random_word

from ...players.champion.compiled.network import Net
from ...players.champion.compiled.policy import advance, pick_move, rate_moves
from ...players.champion.compiled.state import is_open, unit
from ...players.champion.compiled.value import forecast
from ...players.search.compiled import sampling
from ...players.search.compiled.determinizations import CLUE, MAX_CLUES, draw_worlds, read_clues
from ...players.search.compiled.moves import MOVE
from ...players.search.compiled.playouts import Weights
from .paired_rollouts import (
    MOST_RIVALS,
    RolloutParams,
    Samples,
    clear_tally,
    note_rivals,
    note_scores,
    start_deal,
)

_WORLDS = 8  # for each turn. Their noise averages out, and more turns teach more.


class Teacher(NamedTuple):
    """The weights of `search`, and scratch for its kernels."""

    weights: Weights
    games: Array
    worlds: Array
    clues: Array
    cards: Array
    moves: Array
    values: Array


def new_teacher(weights: Weights) -> Teacher:
    return Teacher(
        weights,
        np.zeros(1, GAME),
        np.zeros(_WORLDS, GAME),
        np.zeros(MAX_CLUES, CLUE),
        np.zeros(PACK_SIZE, np.uint8),
        np.zeros(1 + MOST_RIVALS, MOVE),
        np.zeros((_WORLDS, 1 + MOST_RIVALS)),
    )


@kernel
def ask_search(
    nets: tuple[Net, Net],
    rules: Array,
    key: int,
    deals: int,
    drill: RolloutParams,
    lessons: Samples,
    minds: Array,
    work: Array,
    teacher: Teacher,
) -> None:
    """As `collect_samples`, but the only lessons are pairs, with the gaps that `search` sees."""
    mind, tally, position = minds[0], lessons.tally[0], lessons.trail[0]
    clear_tally(tally)
    for deal in range(deals):
        word = random_word(key, deal)
        position.game = rules[0]
        game = position.game
        side = start_deal(game, word, drill, mind, work[0])
        while not deal_is_over(game):
            if game.to_move == NOBODY:
                deal_batch(game)
            net, luck = mind.net_of[game.to_move], random_word(word, 4 + game.moves_made)
            listed = rate_moves(nets[net], game, position.beliefs[net], mind, work[0])
            chosen, first = pick_move(game, listed, luck, mind), tally.pairs
            tally.moves += net == 0
            if net == 0 and not is_open(game):
                note_rivals(nets[0], 0, listed, chosen, luck + 1, drill, lessons, mind)
                teacher.games[0], teacher.moves[0] = game, mind.moves[chosen]
                _fill_gaps(lessons.pairs[first : tally.pairs], luck + 2, teacher, work)
            advance(
                nets, position, mind.moves[chosen].kind, mind.moves[chosen].taken, mind, work[0]
            )
        forecast(nets[0], position, work[0])
        note_scores(position, side, tally)


@compiled
def _fill_gaps(pairs: Array, key: int, teacher: Teacher, work: Array) -> None:
    """The teacher has the game, and the pairs' first move."""
    if len(pairs) == 0:
        return
    games, moves, values = teacher.games, teacher.moves[: 1 + len(pairs)], teacher.values
    for number in range(len(pairs)):
        moves[1 + number].kind, moves[1 + number].taken = pairs[number].kind, pairs[number].taken
    clues = teacher.clues[: read_clues(games, teacher.weights, teacher.clues, work)]
    draw_worlds(games, clues, key, teacher.worlds, teacher.cards)
    sampling.try_moves(teacher.worlds, moves, teacher.weights, values, games, work)
    for number in range(len(pairs)):
        gap = 0.0
        for world in range(_WORLDS):
            gap += values[world, 0] - values[world, 1 + number]
        pairs[number].gap = gap / (_WORLDS * unit(games[0]))
