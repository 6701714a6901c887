"""Proposes and weighs determinizations: a hand and an opponent type for each other seat.

The belief network proposes hands. It treats kinds as independent, and knows only its own way of
playing, so each proposal gets an importance weight from the likelihood of the seat's moves.
"""

import math

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import KINDS, MAX_SEATS, Counts, hidden_size
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import below, random_word

from ...nn.compiled.champion import copy_into
from ...nn.compiled.positions import TYPES, Context
from .determinizations import list_cards, shuffle_from
from .history import LIKELIHOOD_EXPONENT, weigh_batch

DETERMINIZATION = np.dtype(
    [
        ("hands", np.int64, (MAX_SEATS,)),  # `Cards`
        ("types", np.int64, (MAX_SEATS,)),
        ("log_weight", np.float64),  # the importance weight
        ("sort_key", np.int64),  # the next seat's kinds, by which resampling is stratified
    ]
)
CACHE_ENTRY = np.dtype([("hand", np.int64), ("weights", np.float64, (TYPES,))])
CACHE_SIZE = 512  # for each seat. Small hands come up again and again.
# Tempers the belief. It learned from its own play, and other players differ from that.
BELIEF_EXPONENT = 0.75
_SWAPS = 12  # proposed for each hidden card in a hand, between one sample and the next


@kernel
def propose(positions: Array, key: int, samples: Array, cards: Array, owners: Array) -> None:
    """Fill the hands by Metropolis swaps. `cards` and `owners` are (52,) uint8 scratch."""
    game = positions[0].game
    beliefs = positions[0].beliefs
    hands = samples[0].hands
    order = cards[: list_cards(engine.unseen_cards(game, game.to_move), cards)]
    shuffle_from(order, 0, key)
    in_hands = 0
    for seat in range(MAX_SEATS):
        hands[seat] = game.hands[seat] if seat == game.to_move else 0
        for _ in range(hidden_size(game, seat) if seat != game.to_move else 0):
            owners[in_hands] = seat
            hands[seat] |= engine.only(order[in_hands] + 0)
            in_hands += 1

    for number in range(len(samples)):
        samples[number] = samples[max(0, number - 1)]
        word = random_word(key, len(order) + number)
        hands = samples[number].hands
        for swap in range(_SWAPS * in_hands * (1 if number else 4)):
            _try_swap(beliefs, order, owners[:in_hands], hands, random_word(word, swap))
    for number in range(len(samples)):
        samples[number].hands[game.dealer] |= game.hands[game.dealer] & game.buried


@compiled
def _try_swap(beliefs: Array, order: Array, owners: Array, hands: Array, word: int) -> None:
    place = below(word, len(owners))
    other = below(random_word(word, 0), len(order))
    seat = owners[place] + 0
    second = owners[other] + 0 if other < len(owners) else -1
    given = order[place] + 0
    got = order[other] + 0
    if seat == second:
        return
    change = _exchange(beliefs[seat], hands[seat], given, got)
    if second >= 0:
        change += _exchange(beliefs[second], hands[second], got, given)
    draw = below(random_word(word, 1), 1 << 15)
    if change >= 0 or draw < math.exp(BELIEF_EXPONENT * change) * (1 << 15):
        order[place] = got
        order[other] = given
        hands[seat] ^= engine.only(given) | engine.only(got)
        if second >= 0:
            hands[second] ^= engine.only(given) | engine.only(got)


@compiled
def _exchange(belief: Array, hand: engine.Cards, given: int, got: int) -> float:
    """The change in a hand's log-weight."""
    kept = engine.counts_of(hand & ~engine.only(given))
    return _card_weight(belief, kept, got) - _card_weight(belief, kept, given)


@compiled
def _card_weight(belief: Array, kept: Counts, card: int) -> float:
    kind = engine.kind_of(card)
    return belief[kind + (KINDS if engine.count(kept, kind) else 0)]


@compiled
def _hand_weight(belief: Array, hand: Counts) -> float:
    weight = 0.0
    for kind in range(KINDS):
        if engine.count(hand, kind):
            weight += belief[kind] + (engine.count(hand, kind) - 1) * belief[KINDS + kind]
    return weight


@kernel
def weigh(
    context: Context, positions: Array, past: tuple[Array, Array, Array], key: int, samples: Array
) -> int:
    """Fill in all but the hands. Returns the number of moves that it had to evaluate.

    `past` has what `replay` filled, and a (seats, CACHE_SIZE) cache with hands of -1 at first. The
    likelihood takes the belief's place, to the extent of LIKELIHOOD_EXPONENT.
    """
    history, type_probs, cache = past
    game = positions[0].game
    beliefs = positions[0].beliefs
    evaluated = 0
    for number in range(len(samples)):
        sample = samples[number]
        sample.log_weight = 0.0
        sample.sort_key = engine.counts_of(sample.hands[(game.to_move + 1) % game.players])
        for seat in range(game.players):
            if seat != game.to_move:
                cards = sample.hands[seat]
                hand = engine.counts_of(sample.hands[seat])
                entry = cache[seat, below(random_word(hand, 0), CACHE_SIZE)]
                if entry.hand != hand:
                    entry.hand = hand
                    copy_into(entry.weights, type_probs[seat])
                    evaluated += weigh_batch(context, game, history, seat, cards, entry.weights)
                word = random_word(key, number * MAX_SEATS + seat)
                sample.types[seat], total = _draw_type(entry.weights, word)
                proposed = _hand_weight(beliefs[seat], engine.counts_of(cards & ~game.buried))
                sample.log_weight += (
                    math.log(total) - LIKELIHOOD_EXPONENT * BELIEF_EXPONENT * proposed
                )
    return evaluated


@compiled
def _draw_type(weights: Array, word: int) -> tuple[int, float]:
    """An opponent type in proportion to its weight, and the sum of the weights."""
    total = 0.0
    for index in range(TYPES):
        total += weights[index]
    left = total * below(word, 1 << 15) / (1 << 15)
    index = 0
    while index < TYPES - 1 and left >= weights[index]:
        left -= weights[index]
        index += 1
    return index, total
