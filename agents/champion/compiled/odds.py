"""What a belief says of a hand: the chance of each kind, exactly.

A hand's chance is in proportion to the product of its cards' weights. Each kind gives a polynomial
whose term c weighs holding c copies, and the product's term n weighs all hands of n cards.
"""

import math

import numpy as np

from tablanette_env.engine.bits import count_bits
from tablanette_env.engine.cardsets import JACK, KINDS, Counts, count, counts_of, size
from tablanette_env.engine.compiler import compiled, kernel
from tablanette_env.engine.dealing import next_batch_size, unseen_cards
from tablanette_env.engine.state import Array, Game

from .state import Mind

_WAYS = np.array([[math.comb(n, k) for k in range(5)] for n in range(5)], dtype=np.float64)


@compiled
def weigh_hands(belief: Array, pool: Counts, drawn: int, row: int, mind: Mind) -> float:
    """Fill this row of `holds` and `spares`. Returns the weight of all hands of `drawn` cards."""
    terms, products, rest = mind.terms, mind.products, mind.rest
    for held in range(drawn + 1):
        products[0, held] = held == 0
        rest[held] = held == drawn
    for kind in range(KINDS):
        copies = min(count(pool, kind), drawn)
        for held in range(drawn + 1):
            products[kind + 1, held] = products[kind, held]
        weight = 1.0
        for taken in range(1, copies + 1):
            weight *= math.exp(belief[kind if taken == 1 else KINDS + kind])
            term = terms[kind, taken] = weight * _WAYS[count(pool, kind), taken]
            for held in range(taken, drawn + 1):
                products[kind + 1, held] += term * products[kind, held - taken]

    # `rest[n]` weighs the ways in which the later kinds complete a hand that has n cards so far
    whole = products[KINDS, drawn]
    for kind in range(KINDS - 1, -1, -1):
        copies = min(count(pool, kind), drawn)
        holds = spares = 0.0
        for held in range(drawn):
            for taken in range(1, min(copies, drawn - held) + 1):
                ways = terms[kind, taken] * rest[held + taken]
                rest[held] += ways
                holds += ways * products[kind, held]
                spares += ways * products[kind, held] * (taken - 1)
        mind.holds[row, kind], mind.spares[row, kind] = holds / whole, spares / whole
    return whole


@compiled
def surprise(belief: Array, pool: Counts, hand: Counts, mind: Mind) -> float:
    """-log of the hand's chance, by kind. It fills row 0 as `weigh_hands` does."""
    loss = math.log(weigh_hands(belief, pool, size(hand), 0, mind))
    for kind in range(KINDS):
        if count(hand, kind):
            loss -= math.log(mind.terms[kind, count(hand, kind)])
    return loss


@kernel
def measure_surprise(belief: Array, pool: Counts, hand: Counts, minds: Array) -> float:
    return surprise(belief, pool, hand, minds[0])


@compiled
def hidden_size(game: Game, seat: int) -> int:
    """Everybody knows where the buried jacks are."""
    return count_bits(game.hands[seat] & ~game.buried)


@compiled
def weigh_seats(game: Game, viewer: int, beliefs: Array, mind: Mind) -> None:
    """Fill the rows from 1, by seat after `viewer`. An empty hand stands for its next batch.

    Each seat is weighed by itself, as if the others held no cards.
    """
    pool = counts_of(unseen_cards(game, viewer))
    for row in range(1, game.players):
        seat = (viewer + row) % game.players
        drawn = hidden_size(game, seat) if game.hands[seat] else next_batch_size(game)
        if drawn >= size(pool):
            for kind in range(KINDS):
                mind.holds[row, kind] = count(pool, kind) > 0
                mind.spares[row, kind] = max(0, count(pool, kind) - 1)
        else:
            weigh_hands(beliefs[seat], pool, drawn, row, mind)
        if game.hands[seat] & game.buried:
            mind.holds[row, JACK] = 1.0
