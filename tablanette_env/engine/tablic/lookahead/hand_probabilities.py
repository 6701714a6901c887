"""Turns a belief into exact probabilities: of a whole hand, and of holding each kind.

A hand's probability is proportional to the product of its cards' weights. Each kind gives a
polynomial whose term c weighs c copies, and the product's term n weighs all hands of n cards.
"""

import math

import numpy as np

from ....jit.arrays import Array
from ....jit.bits import count_bits
from ....jit.compiler import compiled, kernel
from ...cardsets import KINDS, Counts, count, counts_of, first_kind, size
from ...dealing import next_batch_size
from ...opening import unseen_cards
from ...seats import Game
from ..workspace import Scratch

_WAYS = np.array([[math.comb(n, k) for k in range(5)] for n in range(5)], dtype=np.float64)


@compiled
def weigh_hands(belief: Array, pool: Counts, drawn: int, row: int, scratch: Scratch) -> float:
    """Fill this row of `holds` and `extras`. Returns the weight of all hands of `drawn` cards."""
    terms = scratch.terms
    products = scratch.products
    rest = scratch.rest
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
    total = products[KINDS, drawn]
    for kind in range(KINDS - 1, -1, -1):
        copies = min(count(pool, kind), drawn)
        holds = extras = 0.0
        for held in range(drawn):
            for taken in range(1, min(copies, drawn - held) + 1):
                ways = terms[kind, taken] * rest[held + taken]
                rest[held] += ways
                holds += ways * products[kind, held]
                extras += ways * products[kind, held] * (taken - 1)
        scratch.holds[row, kind] = holds / total
        scratch.extras[row, kind] = extras / total
    return total


@compiled
def log_loss(belief: Array, pool: Counts, hand: Counts, scratch: Scratch) -> float:
    """The hand's negative log-probability, suits aside. It fills row 0 as `weigh_hands` does."""
    loss = math.log(weigh_hands(belief, pool, size(hand), 0, scratch))
    for kind in range(KINDS):
        if count(hand, kind):
            loss -= math.log(scratch.terms[kind, count(hand, kind)])
    return loss


@kernel
def measure_log_loss(belief: Array, pool: Counts, hand: Counts, scratch: Array) -> float:
    return log_loss(belief, pool, hand, scratch[0])


@compiled
def hidden_size(game: Game, seat: int) -> int:
    """Everybody knows where the buried cards are."""
    return count_bits(game.hands[seat] & ~game.buried)


@compiled
def weigh_seats(game: Game, viewer: int, beliefs: Array, scratch: Scratch) -> None:
    """Fill the rows from 1, by seat after `viewer`. An empty hand stands for its next batch.

    Each seat is weighed by itself, as if the others held no cards.
    """
    pool = counts_of(unseen_cards(game, viewer))
    for row in range(1, game.players):
        seat = (viewer + row) % game.players
        drawn = hidden_size(game, seat) if game.hands[seat] else next_batch_size(game)
        if drawn >= size(pool):
            for kind in range(KINDS):
                scratch.holds[row, kind] = count(pool, kind) > 0
                scratch.extras[row, kind] = max(0, count(pool, kind) - 1)
        else:
            weigh_hands(beliefs[seat], pool, drawn, row, scratch)
        if game.hands[seat] & game.buried:
            scratch.holds[row, first_kind(game.buried)] = 1.0
