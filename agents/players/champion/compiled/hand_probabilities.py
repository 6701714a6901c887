"""What a belief says of a hand: the chance of each kind, exactly.

A hand's chance is in proportion to the product of its cards' weights. Each kind gives a polynomial
whose term c weighs holding c copies, and the product's term n weighs all hands of n cards.
"""

import math

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import JACK, KINDS, Counts, Game
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled, kernel

from .state import Scratch

_WAYS = np.array([[math.comb(n, k) for k in range(5)] for n in range(5)], dtype=np.float64)


@compiled
def weigh_hands(belief: Array, pool: Counts, drawn: int, row: int, mind: Scratch) -> float:
    """Fill this row of `holds` and `spares`. Returns the weight of all hands of `drawn` cards."""
    terms, products, rest = mind.terms, mind.products, mind.rest
    for held in range(drawn + 1):
        products[0, held] = held == 0
        rest[held] = held == drawn
    for kind in range(KINDS):
        copies = min(engine.count(pool, kind), drawn)
        for held in range(drawn + 1):
            products[kind + 1, held] = products[kind, held]
        weight = 1.0
        for taken in range(1, copies + 1):
            weight *= math.exp(belief[kind if taken == 1 else KINDS + kind])
            term = terms[kind, taken] = weight * _WAYS[engine.count(pool, kind), taken]
            for held in range(taken, drawn + 1):
                products[kind + 1, held] += term * products[kind, held - taken]

    # `rest[n]` weighs the ways in which the later kinds complete a hand that has n cards so far
    whole = products[KINDS, drawn]
    for kind in range(KINDS - 1, -1, -1):
        copies = min(engine.count(pool, kind), drawn)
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
def surprise(belief: Array, pool: Counts, hand: Counts, mind: Scratch) -> float:
    """-log of the hand's chance, by kind. It fills row 0 as `weigh_hands` does."""
    loss = math.log(weigh_hands(belief, pool, engine.size(hand), 0, mind))
    for kind in range(KINDS):
        if engine.count(hand, kind):
            loss -= math.log(mind.terms[kind, engine.count(hand, kind)])
    return loss


@kernel
def measure_surprise(belief: Array, pool: Counts, hand: Counts, minds: Array) -> float:
    return surprise(belief, pool, hand, minds[0])


@compiled
def hidden_size(game: Game, seat: int) -> int:
    """Everybody knows where the buried jacks are."""
    return count_bits(game.hands[seat] & ~game.buried)


@compiled
def weigh_seats(game: Game, viewer: int, beliefs: Array, mind: Scratch) -> None:
    """Fill the rows from 1, by seat after `viewer`. An empty hand stands for its next batch.

    Each seat is weighed by itself, as if the others held no cards.
    """
    pool = engine.counts_of(engine.unseen_cards(game, viewer))
    for row in range(1, game.players):
        seat = (viewer + row) % game.players
        drawn = hidden_size(game, seat) if game.hands[seat] else engine.next_batch_size(game)
        if drawn >= engine.size(pool):
            for kind in range(KINDS):
                mind.holds[row, kind] = engine.count(pool, kind) > 0
                mind.spares[row, kind] = max(0, engine.count(pool, kind) - 1)
        else:
            weigh_hands(beliefs[seat], pool, drawn, row, mind)
        if game.hands[seat] & game.buried:
            mind.holds[row, JACK] = 1.0
