"""Draws *worlds*: ways in which the unseen cards may lie.

A seat that passed over a good capture probably lacks the card for it. Each move of this batch is
a *clue*, which says how attractive each kind of card would have been, and worlds are drawn in
proportion to the chance that they give the clues, by Metropolis swaps.
"""

import math

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import DEAL_LENGTH, KINDS, LARGEST_HAND, MAX_SEATS, Game, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits, lowest_bit
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import below, random_word

from .playouts import Weights, rate_move

CLUE = np.dtype(
    [
        ("seat", np.int64),
        ("kind", np.int64),  # that was played
        ("since", np.int64),  # `Cards`: that card, and those that the seat has played after it
        ("appeal", np.float64, (KINDS,)),  # of each kind, beside 1 for the kind played
    ]
)
MAX_CLUES = MAX_SEATS * LARGEST_HAND

_SLIP = 0.05  # the share of moves taken to be arbitrary, so that no world is ruled out
_SWAPS = 24  # proposed between one world and the next


@kernel
def read_clues(games: Array, weights: Weights, clues: Array, work: Array) -> int:
    """Fill `clues` from the other seats' moves in this batch, and return their number."""
    game = games[0]
    table, found = game.table, 0
    # Nobody's own view is known, so each is taken to have feared every card that is not yet out.
    unseen = engine.counts_of(engine.unseen_cards(game, game.to_move) | game.hands[game.to_move])
    for back in range(1, moves_in_batch(game) + 1):
        card = game.played[game.moves_made - back] + 0
        table = (table | game.captured[game.moves_made - back]) & ~engine.only(card)
        seat = (game.to_move - back) % game.players
        if seat != game.to_move:
            clue = clues[found]
            clue.seat, clue.kind, clue.since = seat, engine.kind_of(card), engine.only(card)
            for later in range(found):
                if clues[later].seat == seat:
                    clue.since |= clues[later].since
            held = count_bits(game.hands[seat] | clue.since)
            _rate_kinds(game, engine.counts_of(table), unseen, held, clue.appeal, weights, work[0])
            played = clue.appeal[clue.kind]
            for kind in range(KINDS):
                clue.appeal[kind] = math.exp((clue.appeal[kind] - played) / weights.temperature)
            found += 1
    return found


@compiled
def moves_in_batch(game: Game) -> int:
    whole_batch = game.players * game.batch_size
    moves = (DEAL_LENGTH - game.stock_size - 1) % whole_batch + 1
    for seat in range(game.players):
        moves -= count_bits(game.hands[seat])
    return moves if moves < game.moves_made else game.moves_made


@compiled
def _rate_kinds(
    game: Game, table: int, unseen: int, held: int, ratings: Array, weights: Weights, work: Work
) -> None:
    drawn = held if held < engine.size(unseen) else engine.size(unseen)
    reply = engine.drawn_from(unseen, drawn, False)
    for kind in range(KINDS):
        ratings[kind] = rate_move(game, 0, table, kind, 0, reply, weights, work)
        taken = engine.richest_capture(game, kind, table, work)
        if taken:
            capture = rate_move(game, 0, table, kind, taken, reply, weights, work)
            if capture > ratings[kind] or game.must_capture:
                ratings[kind] = capture


@kernel
def draw_worlds(games: Array, clues: Array, key: int, worlds: Array, cards: Array) -> None:
    """Fill (m,) GAME `worlds` for the seat to move. `cards` is (52,) uint8 scratch."""
    game = games[0]
    unseen = engine.unseen_cards(game, game.to_move)
    order = cards[: count_bits(unseen)]
    for place in range(len(order)):
        order[place] = lowest_bit(unseen)
        unseen &= unseen - 1
    in_hands = 0  # the first places of `order`
    for seat in range(game.players):
        if seat != game.to_move:
            in_hands += count_bits(game.hands[seat] & ~game.buried)

    for number in range(len(worlds)):
        word = random_word(key, number)
        if len(clues) and in_hands:
            if number == 0:
                shuffle_from(order, 0, word)
            _swap_by_clues(game, clues, order, in_hands, _SWAPS * (1 if number else 8), word)
            shuffle_from(order, in_hands, word + 1)
        else:
            shuffle_from(order, 0, word)
        worlds[number] = game
        engine.lay_out_unseen(worlds[number], game.to_move, order)


@compiled
def shuffle_from(order: Array, first: int, key: int) -> None:
    for place in range(first, len(order) - 1):
        other = place + below(random_word(key, place), len(order) - place)
        order[place], order[other] = order[other], order[place]


@compiled
def _swap_by_clues(
    game: Game, clues: Array, order: Array, in_hands: int, swaps: int, key: int
) -> None:
    likelihood = _likelihood(game, clues, order)
    for swap in range(swaps):
        word = random_word(key, len(order) + swap)
        place, other = below(word, in_hands), below(random_word(word, 0), len(order))
        order[place], order[other] = order[other], order[place]
        proposed = _likelihood(game, clues, order)
        if below(random_word(word, 1), 1 << 15) * likelihood < proposed * (1 << 15):
            likelihood = proposed
        else:
            order[place], order[other] = order[other], order[place]


@compiled
def _likelihood(game: Game, clues: Array, order: Array) -> float:
    """The chance of the clues if the cards lie as `lay_out_unseen` would put them."""
    likelihood, place = 1.0, 0
    for seat in range(game.players):
        if seat != game.to_move:
            hand = game.hands[seat] & game.buried
            for _ in range(count_bits(game.hands[seat] & ~game.buried)):
                hand |= engine.only(order[place] + 0)
                place += 1
            for index in range(len(clues)):
                if clues[index].seat == seat:
                    likelihood *= _chance_of_clue(clues[index].appeal, hand | clues[index].since)
    return likelihood


@compiled
def _chance_of_clue(appeal: Array, hand: int) -> float:
    cards, total = count_bits(hand), 0.0
    while hand:
        kind = engine.first_kind(hand)
        hand &= ~engine.every(kind)
        total += appeal[kind]
    return (1 - _SLIP) / total + _SLIP / cards
