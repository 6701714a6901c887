"""Plays a guessed world on with a quick policy, and judges the position that this reaches.

The policy sees only the mover's own hand. A search in which each side saw the other's cards would
count on plans that no real player could follow.
"""

import math
from typing import NamedTuple

from tablanette_env.engine.actions import CAPTURE, TRAIL, legal_actions
from tablanette_env.engine.bits import count_bits
from tablanette_env.engine.captures import richest_capture
from tablanette_env.engine.cardsets import Counts, counts_of, every, first_kind, one
from tablanette_env.engine.compiler import compiled
from tablanette_env.engine.dealing import deal_batch
from tablanette_env.engine.play import make_move_of_kinds
from tablanette_env.engine.replies import NextHand, best_gain, gain, next_hand, outlook, recall
from tablanette_env.engine.scoring import (
    FIFTHS,
    POINTS_FOR_CARDS,
    TABLANETTE_MAJORITY,
    card_points,
    deal_is_over,
    is_sweeping_jack,
    score,
)
from tablanette_env.engine.state import CARDS, NOBODY, Game
from tablanette_env.engine.workspace import Work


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
    rating = gain(game, kind, table, taken) / FIFTHS
    if taken:
        rating -= weights.spent * card_points(game, one(kind))
    if is_sweeping_jack(game, kind):
        rating -= weights.jack * count_bits(hand)
    after = table - taken if taken else table + one(kind)
    if after:
        row = recall(game, after, work)
        sums = outlook(game, reply, row, work)
        rating -= weights.reply * sums.gain / (FIFTHS * reply.hands)
        follow_up = best_gain(hand, row, work) / FIFTHS
        rating += weights.follow_up * follow_up * (1 - 0.5 * sums.can_capture / reply.hands)
    return rating


@compiled
def make_quick_move(game: Game, weights: Weights, work: Work) -> None:
    """The best rated of each card's trail and richest capture."""
    actions = legal_actions(game)
    table, hand = counts_of(game.table), counts_of(game.hands[game.to_move])
    reply = next_hand(game)
    best_rating, best_kind, best_taken = -math.inf, 0, 0
    kinds = hand
    while kinds:
        kind = first_kind(kinds)
        kinds &= ~every(kind)
        for action in (CAPTURE + kind, TRAIL + kind):
            if (actions >> action) & 1:
                taken = richest_capture(game, kind, table, work) if action >= CAPTURE else 0
                rating = rate_move(game, hand - one(kind), table, kind, taken, reply, weights, work)
                if rating > best_rating:
                    best_rating, best_kind, best_taken = rating, kind, taken
    make_move_of_kinds(game, best_kind, best_taken)


@compiled
def play_out(game: Game, weights: Weights, work: Work) -> None:
    """Play to the end of the batch, and deal the next. Playing on into it only adds noise."""
    while game.to_move != NOBODY:
        make_quick_move(game, weights, work)
    if game.stock_size:
        deal_batch(game)


@compiled
def judge(game: Game, side: int, weights: Weights, work: Work) -> float:
    """An estimate of the side's final margin, where `play_out` stopped. Exact at the deal's end."""
    margin = 0.0
    for other in range(game.sides):
        points = score(game.tally, other) + 0.0
        if not deal_is_over(game):
            points += POINTS_FOR_CARDS * _chance_of_cards(game, other)
            if other == game.to_move % game.sides:
                points += weights.tempo * _expected_gain(game, work)
        margin += points if other == side else -points / (game.sides - 1)
    return margin


@compiled
def _expected_gain(game: Game, work: Work) -> float:
    table, hand = counts_of(game.table), counts_of(game.hands[game.to_move])
    return best_gain(hand, recall(game, table, work), work) / FIFTHS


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
