"""Plays a guessed world on with a quick policy, and judges the position that this reaches.

The policy sees only the mover's own hand. A search in which each side saw the other's cards would
count on plans that no real player could follow.
"""

import math
from typing import NamedTuple

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    CAPTURE,
    CARDS,
    FIFTHS,
    NOBODY,
    POINTS_FOR_CARDS,
    TABLANETTE_MAJORITY,
    TRAIL,
    Counts,
    Game,
    NextHand,
    Work,
)
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled


class Weights(NamedTuple):
    """What the policy and the judgement of a position count, beside a move's own gain."""

    reply: float  # of the next seat's expected best gain
    follow_up: float  # of the mover's own best gain on the table that it leaves
    spent: float  # of the played card's own points, which a later capture could win as well
    jack: float  # points for keeping a Tablanette jack, for each other card in the hand
    tempo: float  # of the expected best gain of the seat to move, where a playout stops
    temperature: float  # points by which another seat is thought to miss its best move


@compiled
def rate_move(
    game: Game,
    hand: Counts,
    table: Counts,
    kind: int,
    taken: Counts,
    reply: NextHand,
    weights: Weights,
    work: Work,
) -> float:
    """In points. `hand` is what the mover has left afterwards."""
    rating = engine.gain(game, kind, table, taken) / FIFTHS
    if taken:
        rating -= weights.spent * engine.card_points(game, engine.one(kind))
    if engine.is_sweeping_jack(game, kind):
        rating -= weights.jack * count_bits(hand)
    after = table - taken if taken else table + engine.one(kind)
    if after:
        row = engine.cached_replies(game, after, work)
        sums = engine.sum_replies(game, reply, row, work)
        rating -= weights.reply * sums.gain / (FIFTHS * reply.hands)
        follow_up = engine.best_gain(hand, row, work) / FIFTHS
        rating += weights.follow_up * follow_up * (1 - 0.5 * sums.can_capture / reply.hands)
    return rating


@compiled
def make_quick_move(game: Game, weights: Weights, work: Work) -> None:
    """The best rated of each card's trail and richest capture."""
    actions = engine.legal_actions(game)
    table, hand = engine.counts_of(game.table), engine.counts_of(game.hands[game.to_move])
    reply = engine.next_hand(game)
    best_rating, best_kind, best_taken = -math.inf, 0, 0
    kinds = hand
    while kinds:
        kind = engine.first_kind(kinds)
        kinds &= ~engine.every(kind)
        for action in (CAPTURE + kind, TRAIL + kind):
            if (actions >> action) & 1:
                taken = engine.richest_capture(game, kind, table, work) if action >= CAPTURE else 0
                rating = rate_move(
                    game, hand - engine.one(kind), table, kind, taken, reply, weights, work
                )
                if rating > best_rating:
                    best_rating, best_kind, best_taken = rating, kind, taken
    engine.make_move_of_kinds(game, best_kind, best_taken)


@compiled
def play_out(game: Game, weights: Weights, work: Work) -> None:
    """Play to the end of the batch, and deal the next. Playing on into it only adds noise."""
    while game.to_move != NOBODY:
        make_quick_move(game, weights, work)
    if game.stock_size:
        engine.deal_batch(game)


@compiled
def judge(game: Game, side: int, weights: Weights, work: Work) -> float:
    """An estimate of the side's final margin, where `play_out` stopped. Exact at the deal's end."""
    margin = 0.0
    for other in range(game.sides):
        points = engine.score(game.tally, other) + 0.0
        if not engine.deal_is_over(game):
            points += POINTS_FOR_CARDS * _chance_of_cards(game, other)
            if other == game.to_move % game.sides:
                points += weights.tempo * _expected_gain(game, work)
        margin += points if other == side else -points / (game.sides - 1)
    return margin


@compiled
def _expected_gain(game: Game, work: Work) -> float:
    table, hand = engine.counts_of(game.table), engine.counts_of(game.hands[game.to_move])
    return engine.best_gain(hand, engine.cached_replies(game, table, work), work) / FIFTHS


@compiled
def _chance_of_cards(game: Game, side: int) -> float:
    """A logistic guess, which grows surer as the cards run out."""
    left = game.stock_size + count_bits(game.table)
    for seat in range(game.players):
        left += count_bits(game.hands[seat])
    own = game.tally[CARDS, side]
    lead = math.inf
    if game.is_tablanette:
        lead = 2 * (own + left / game.sides - TABLANETTE_MAJORITY + 0.5)
    else:
        for other in range(game.sides):
            if other != side and own - game.tally[CARDS, other] < lead:
                lead = own - game.tally[CARDS, other] + 0.0
    return 1 / (1 + math.exp(-0.8 * lead / math.sqrt(left)))
