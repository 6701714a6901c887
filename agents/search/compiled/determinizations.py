"""Samples determinizations for `search`: ways in which the unseen cards may lie.

A seat that passed over a good capture probably lacks the card for it. So each move of this batch
is evidence, under a softmax over heuristic values, and Metropolis swaps sample the posterior.
"""

import math

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    MAX_HAND,
    MAX_KINDS,
    MAX_SEATS,
    Game,
    RolloutWeights,
    Work,
    family,
    moves_in_batch,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits, highest_bit, lowest_bit
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import below, random_word

from .rollout_policy import heuristic_value

EVIDENCE = np.dtype(
    [
        ("seat", np.int64),
        ("kind", np.int64),  # that was played
        ("since", np.int64),  # `Cards`: that card, and those that the seat has played after it
        ("odds", np.float64, (MAX_KINDS,)),  # of playing each kind, against the kind played
    ]
)
MAX_EVIDENCE = MAX_SEATS * MAX_HAND

_EPSILON = 0.05  # the share of moves taken to be random, so that no hand is ruled out
_SWAPS = 24  # proposed between one sample and the next


@kernel
def collect_evidence(games: Array, weights: RolloutWeights, evidence: Array, work: Array) -> int:
    """Fill `evidence` from the other seats' moves in this batch, and return their number."""
    game = games[0]
    cards = game.table
    found = 0
    kinds = 1 + highest_bit(family.kind_bits(game, family.counts_of(game, family.all_cards(game))))
    # Nobody's own view is known, so each is taken to have feared every card that is not yet out.
    unseen = family.counts_of(
        game, engine.unseen_cards(game, game.to_move) | game.hands[game.to_move]
    )
    for back in range(1, moves_in_batch(game) + 1):
        card = game.played[game.moves_made - back] + 0
        cards = (cards | game.captured[game.moves_made - back]) & ~engine.only(card)
        seat = (game.to_move - back) % game.players
        if seat != game.to_move:
            observed = evidence[found]
            observed.seat = seat
            observed.kind = family.kind_of(game, card)
            observed.since = engine.only(card)
            for later in range(found):
                if evidence[later].seat == seat:
                    observed.since |= evidence[later].since
            held = count_bits(game.hands[seat] | observed.since)
            odds = observed.odds[:kinds]
            table = family.table_before(game, cards, game.moves_made - back)
            _score_kinds(game, table, unseen, held, odds, weights, work[0])
            played = odds[observed.kind]
            for kind in range(kinds):
                odds[kind] = math.exp((odds[kind] - played) / weights.temperature)
            found += 1
    return found


@compiled
def _score_kinds(
    game: Game,
    table: int,
    unseen: int,
    held: int,
    values: Array,
    weights: RolloutWeights,
    work: Work,
) -> None:
    reply = engine.drawn_from(game, unseen, min(held, family.size(game, unseen)))
    for kind in range(len(values)):
        values[kind] = heuristic_value(game, 0, table, kind, 0, reply, weights, work)
        taken = family.richest_capture(game, kind, table, work)
        if taken:
            capture = heuristic_value(game, 0, table, kind, taken, reply, weights, work)
            if capture > values[kind] or game.must_capture:
                values[kind] = capture


@kernel
def determinize(games: Array, evidence: Array, key: int, samples: Array, cards: Array) -> None:
    """Fill (m,) records `samples` for the seat to move. `cards` is (52,) uint8 scratch."""
    game = games[0]
    order = cards[: list_cards(engine.unseen_cards(game, game.to_move), cards)]
    in_hands = 0  # the first places of `order`
    for seat in range(game.players):
        if seat != game.to_move:
            in_hands += count_bits(game.hands[seat] & ~game.buried)

    for number in range(len(samples)):
        word = random_word(key, number)
        if len(evidence) and in_hands:
            if number == 0:
                shuffle_from(order, 0, word)
            _metropolis(game, evidence, order, in_hands, _SWAPS * (1 if number else 8), word)
            shuffle_from(order, in_hands, word + 1)
        else:
            shuffle_from(order, 0, word)
        samples[number] = game
        engine.lay_out_unseen(samples[number], game.to_move, order)


@compiled
def list_cards(cards: engine.Cards, out: Array) -> int:
    count = count_bits(cards)
    for place in range(count):
        out[place] = lowest_bit(cards)
        cards &= cards - 1
    return count


@compiled
def shuffle_from(order: Array, first: int, key: int) -> None:
    for place in range(first, len(order) - 1):
        other = place + below(random_word(key, place), len(order) - place)
        order[place], order[other] = order[other], order[place]


@compiled
def _metropolis(
    game: Game, evidence: Array, order: Array, in_hands: int, swaps: int, key: int
) -> None:
    likelihood = _likelihood(game, evidence, order)
    for swap in range(swaps):
        word = random_word(key, len(order) + swap)
        place = below(word, in_hands)
        other = below(random_word(word, 0), len(order))
        order[place], order[other] = order[other], order[place]
        proposed = _likelihood(game, evidence, order)
        if below(random_word(word, 1), 1 << 15) * likelihood < proposed * (1 << 15):
            likelihood = proposed
        else:
            order[place], order[other] = order[other], order[place]


@compiled
def _likelihood(game: Game, evidence: Array, order: Array) -> float:
    """Of the evidence, if the cards lie as `lay_out_unseen` would put them."""
    likelihood = 1.0
    place = 0
    for seat in range(game.players):
        if seat != game.to_move:
            hand = game.hands[seat] & game.buried
            for _ in range(count_bits(game.hands[seat] & ~game.buried)):
                hand |= engine.only(order[place] + 0)
                place += 1
            for index in range(len(evidence)):
                if evidence[index].seat == seat:
                    then = hand | evidence[index].since
                    likelihood *= _probability(game, evidence[index].odds, then)
    return likelihood


@compiled
def _probability(game: Game, odds: Array, hand: int) -> float:
    cards = count_bits(hand)
    kinds = family.kind_bits(game, family.counts_of(game, hand))
    total = 0.0
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        total += odds[kind]
    return (1 - _EPSILON) / total + _EPSILON / cards
