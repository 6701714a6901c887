"""The heuristic rollout policy of `search` and `ismcts`, and their evaluation of a leaf.

The policy sees only the mover's own hand. A search in which each side saw the other's cards would
count on plans that no real player could follow.
"""

import math

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import NOBODY, Counts, Game, RolloutWeights, Work, family, gain_unit
from tablanette_env.jit.bits import count_bits, lowest_bit
from tablanette_env.jit.compiler import compiled


@compiled
def heuristic_value(
    game: Game,
    hand: Counts,
    table: family.Table,
    kind: int,
    taken: Counts,
    reply: engine.NextHand,
    weights: RolloutWeights,
    work: Work,
) -> float:
    """In points. `hand` is what the mover has left afterwards."""
    value = engine.gain(game, kind, table, taken) / gain_unit(game)
    if taken:
        value -= weights.spent * engine.points_in_hand(game, kind)
    if family.takes_any_table(game, kind):
        value -= weights.jack * count_bits(hand)
    after = family.table_after(game, table, kind, taken)
    if after:
        row = engine.cached_replies(game, after, work)
        sums = engine.sum_replies(game, reply, row, work)
        value -= weights.reply * sums.gain / (gain_unit(game) * reply.hands)
        follow_up = engine.best_gain(game, hand, row, work) / gain_unit(game)
        value += weights.follow_up * follow_up * (1 - 0.5 * sums.can_capture / reply.hands)
    return value


@compiled
def _make_heuristic_move(game: Game, weights: RolloutWeights, work: Work) -> None:
    """The best, by heuristic value, of each card's trail and richest capture."""
    table = family.table_now(game)
    hand = family.counts_of(game, game.hands[game.to_move])
    reply = engine.next_hand(game)
    capturing = family.capturing_kinds(game, table)
    best_value = -math.inf
    best_kind = 0
    best_taken = 0
    kinds = family.kind_bits(game, hand)
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        rest = hand - family.one(game, kind)
        can_capture = (capturing >> kind) & 1
        for captures in range(can_capture, can_capture * game.must_capture - 1, -1):
            taken = family.richest_capture(game, kind, table, work) if captures else 0
            value = heuristic_value(game, rest, table, kind, taken, reply, weights, work)
            if value > best_value:
                best_value = value
                best_kind = kind
                best_taken = taken
    engine.make_move_of_kinds(game, best_kind, best_taken)


@compiled
def roll_out(game: Game, weights: RolloutWeights, work: Work) -> None:
    """Play to the end of the batch, and deal the next. Playing on into it only adds noise."""
    while game.to_move != NOBODY:
        _make_heuristic_move(game, weights, work)
    if game.stock_size:
        engine.deal_batch(game)


@compiled
def evaluate_leaf(game: Game, side: int, weights: RolloutWeights, work: Work) -> float:
    """An estimate of the side's final margin, where `roll_out` stopped. Exact at the deal's end."""
    margin = 0.0
    for other in range(game.sides):
        points = engine.score(game.tally, other) + 0.0
        if not engine.deal_is_over(game):
            points += engine.points_to_come(game, other)
            if other == game.to_move % game.sides:
                row = engine.cached_replies(game, family.table_now(game), work)
                hand = family.counts_of(game, game.hands[game.to_move])
                points += weights.tempo * (
                    engine.best_gain(game, hand, row, work) / gain_unit(game)
                )
        margin += points if other == side else -points / (game.sides - 1)
    return margin
