"""The heuristic rollout policy of `search` and `ismcts`, and their evaluation of a leaf.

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
    TRAIL,
    Counts,
    Game,
    Work,
    table_after,
)
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled


class Weights(NamedTuple):
    """What the policy and the evaluation of a leaf count, beside a move's own gain."""

    reply: float  # of the next seat's expected best gain
    follow_up: float  # of the mover's own best gain on the table that it leaves
    spent: float  # of the played card's own points, which a later capture could win as well
    jack: float  # points for keeping a Tablanette jack, for each other card in the hand
    tempo: float  # of the expected best gain of the seat to move, where a rollout stops
    temperature: float  # points by which another seat is thought to miss its best move


@compiled
def heuristic_value(
    game: Game,
    hand: Counts,
    table: Counts,
    kind: int,
    taken: Counts,
    reply: engine.NextHand,
    weights: Weights,
    work: Work,
) -> float:
    """In points. `hand` is what the mover has left afterwards."""
    value = engine.gain(game, kind, table, taken) / FIFTHS
    if taken:
        value -= weights.spent * engine.card_points(game, engine.one(kind))
    if engine.is_sweeping_jack(game, kind):
        value -= weights.jack * count_bits(hand)
    after = table_after(table, kind, taken)
    if after:
        row = engine.cached_replies(game, after, work)
        sums = engine.sum_replies(game, reply, row, work)
        value -= weights.reply * sums.gain / (FIFTHS * reply.hands)
        follow_up = engine.best_gain(hand, row, work) / FIFTHS
        value += weights.follow_up * follow_up * (1 - 0.5 * sums.can_capture / reply.hands)
    return value


@compiled
def _make_heuristic_move(game: Game, weights: Weights, work: Work) -> None:
    """The best, by heuristic value, of each card's trail and richest capture."""
    actions = engine.legal_actions(game)
    table, hand = engine.counts_of(game.table), engine.counts_of(game.hands[game.to_move])
    reply = engine.next_hand(game)
    best_value, best_kind, best_taken = -math.inf, 0, 0
    kinds = hand
    while kinds:
        kind = engine.first_kind(kinds)
        kinds &= ~engine.every(kind)
        for action in (CAPTURE + kind, TRAIL + kind):
            if (actions >> action) & 1:
                taken = engine.richest_capture(game, kind, table, work) if action >= CAPTURE else 0
                rest = hand - engine.one(kind)
                value = heuristic_value(game, rest, table, kind, taken, reply, weights, work)
                if value > best_value:
                    best_value, best_kind, best_taken = value, kind, taken
    engine.make_move_of_kinds(game, best_kind, best_taken)


@compiled
def roll_out(game: Game, weights: Weights, work: Work) -> None:
    """Play to the end of the batch, and deal the next. Playing on into it only adds noise."""
    while game.to_move != NOBODY:
        _make_heuristic_move(game, weights, work)
    if game.stock_size:
        engine.deal_batch(game)


@compiled
def evaluate_leaf(game: Game, side: int, weights: Weights, work: Work) -> float:
    """An estimate of the side's final margin, where `roll_out` stopped. Exact at the deal's end."""
    margin = 0.0
    for other in range(game.sides):
        points = engine.score(game.tally, other) + 0.0
        if not engine.deal_is_over(game):
            points += engine.POINTS_FOR_CARDS * _chance_of_cards(game, other)
            if other == game.to_move % game.sides:
                row = engine.cached_replies(game, engine.counts_of(game.table), work)
                hand = engine.counts_of(game.hands[game.to_move])
                points += weights.tempo * (engine.best_gain(hand, row, work) / FIFTHS)
        margin += points if other == side else -points / (game.sides - 1)
    return margin


@compiled
def _chance_of_cards(game: Game, side: int) -> float:
    """A logistic estimate, which grows surer as the cards run out."""
    left = game.stock_size + count_bits(game.table)
    for seat in range(game.players):
        left += count_bits(game.hands[seat])
    own = game.tally[CARDS, side]
    lead = math.inf
    if game.is_tablanette:
        lead = 2 * (own + left / game.sides - engine.TABLANETTE_MAJORITY + 0.5)
    else:
        for other in range(game.sides):
            if other != side and own - game.tally[CARDS, other] < lead:
                lead = own - game.tally[CARDS, other] + 0.0
    return 1 / (1 + math.exp(-0.8 * lead / math.sqrt(left)))
