"""Guesses at what is hidden: each other seat's hand, and its style.

The belief network proposes hands. It weighs each kind by itself, and knows only its own style, so
each proposal is then weighed by how well it explains the seat's moves.
"""

import math

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import KINDS, MAX_SEATS, Counts
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits, lowest_bit
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import below, random_word

from ...search.compiled.determinizations import shuffle_from
from .hand_probabilities import hidden_size
from .history import CREDIT, read_batch
from .network import Net
from .opponent_types import STYLES

WORLD = np.dtype(
    [
        ("hands", np.int64, (MAX_SEATS,)),  # `Cards`
        ("styles", np.int64, (MAX_SEATS,)),
        ("weight", np.float64),  # a log, beside the belief's own
        ("order", np.int64),  # alike in worlds whose next seat has alike cards
    ]
)
READING = np.dtype([("hand", np.int64), ("weights", np.float64, (STYLES,))])
READINGS_KEPT = 512  # for each seat. Small hands come up again and again.

_SWAPS = 12  # proposed for each hidden card in a hand, between one world and the next


@kernel
def propose_worlds(
    positions: Array, trust: float, key: int, worlds: Array, cards: Array, owners: Array
) -> None:
    """Fill the worlds' hands by Metropolis swaps, with the belief's log-weights times `trust`.

    `cards` and `owners` are (52,) uint8 scratch.
    """
    game, beliefs, hands = positions[0].game, positions[0].beliefs[0], worlds[0].hands
    unseen = engine.unseen_cards(game, game.to_move)
    order = cards[: count_bits(unseen)]
    for place in range(len(order)):
        order[place] = lowest_bit(unseen)
        unseen &= unseen - 1
    shuffle_from(order, 0, key)
    in_hands = 0
    for seat in range(MAX_SEATS):
        hands[seat] = game.hands[seat] if seat == game.to_move else 0
        for _ in range(hidden_size(game, seat) if seat != game.to_move else 0):
            owners[in_hands] = seat
            hands[seat] |= engine.only(order[in_hands] + 0)
            in_hands += 1

    for number in range(len(worlds)):
        worlds[number] = worlds[max(0, number - 1)]
        word, hands = random_word(key, len(order) + number), worlds[number].hands
        for swap in range(_SWAPS * in_hands * (1 if number else 4)):
            _try_swap(beliefs, trust, order, owners[:in_hands], hands, random_word(word, swap))
    for number in range(len(worlds)):
        worlds[number].hands[game.dealer] |= game.hands[game.dealer] & game.buried


@compiled
def _try_swap(
    beliefs: Array, trust: float, order: Array, owners: Array, hands: Array, word: int
) -> None:
    place, other = below(word, len(owners)), below(random_word(word, 0), len(order))
    seat, second = owners[place] + 0, owners[other] + 0 if other < len(owners) else -1
    given, got = order[place] + 0, order[other] + 0
    if seat == second:
        return
    change = _exchange(
        beliefs[seat], engine.counts_of(hands[seat] & ~engine.only(given)), given, got
    )
    if second >= 0:
        change += _exchange(
            beliefs[second], engine.counts_of(hands[second] & ~engine.only(got)), got, given
        )
    if change >= 0 or below(random_word(word, 1), 1 << 15) < math.exp(trust * change) * (1 << 15):
        order[place], order[other] = got, given
        hands[seat] ^= engine.only(given) | engine.only(got)
        if second >= 0:
            hands[second] ^= engine.only(given) | engine.only(got)


@compiled
def _exchange(belief: Array, kept: Counts, given: int, got: int) -> float:
    """The change in a hand's log-weight."""
    return _card_weight(belief, kept, engine.kind_of(got)) - _card_weight(
        belief, kept, engine.kind_of(given)
    )


@compiled
def _card_weight(belief: Array, kept: Counts, kind: int) -> float:
    return belief[kind + (KINDS if engine.count(kept, kind) else 0)]


@compiled
def _hand_weight(belief: Array, hand: Counts) -> float:
    weight = 0.0
    for kind in range(KINDS):
        if engine.count(hand, kind):
            weight += belief[kind] + (engine.count(hand, kind) - 1) * belief[KINDS + kind]
    return weight


@kernel
def weigh_worlds(
    nets: tuple[Net, Net],
    positions: Array,
    trail: Array,
    styles: Array,
    trust: float,
    key: int,
    worlds: Array,
    readings: Array,
    minds: Array,
    work: Array,
) -> int:
    """Fill in all but the hands. Returns the number of moves that it had to read.

    `trail` and `styles` are as `replay` left them. `readings` is (seats, READINGS_KEPT), with hands
    of -1 at first. The moves' chances take the place of the belief's, as far as CREDIT goes.
    """
    game, read = positions[0].game, 0
    for number in range(len(worlds)):
        world = worlds[number]
        world.weight, world.order = (
            0.0,
            engine.counts_of(world.hands[(game.to_move + 1) % game.players]),
        )
        for seat in range(game.players):
            cards = world.hands[seat]
            if seat != game.to_move:
                reading = readings[
                    seat, below(random_word(engine.counts_of(cards), 0), READINGS_KEPT)
                ]
                if reading.hand != engine.counts_of(cards):
                    reading.hand, weights = engine.counts_of(cards), reading.weights
                    for style in range(STYLES):
                        weights[style] = styles[seat, style]
                    read += read_batch(nets, game, trail, seat, cards, weights, minds[0], work[0])
                word = random_word(key, number * MAX_SEATS + seat)
                world.styles[seat], whole = _draw_style(reading.weights, word)
                proposed = _hand_weight(
                    positions[0].beliefs[0, seat], engine.counts_of(cards & ~game.buried)
                )
                world.weight += math.log(whole) - CREDIT * trust * proposed
    return read


@compiled
def _draw_style(weights: Array, word: int) -> tuple[int, float]:
    """A style in proportion to its weight, and the sum of the weights."""
    whole = 0.0
    for style in range(STYLES):
        whole += weights[style]
    left, style = whole * below(word, 1 << 15) / (1 << 15), 0
    while style < STYLES - 1 and left >= weights[style]:
        left -= weights[style]
        style += 1
    return style, whole
