"""The value network: the points that each side will have when the deal ends.

Between batches nothing is hidden but the stock. Within a batch it is the all-seeing critic, and is
shown every hand: the true ones in training, and in play those of a determinization.
"""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    FIFTHS,
    KINDS,
    MAX_SEATS,
    NO_KIND,
    NOBODY,
    Counts,
    Game,
    Work,
    best_kind,
    cards_in_play,
    encode_counts,
    inputs,
    replies_to,
    split_gain,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled

from .champion import VALUE, VALUE_OUT, Net, blank_inputs, output, run_chain
from .positions import Position, value_scale

_TABLE, _UNSEEN, _GAINS, _NEXT_GAINS, _HANDS = range(0, 5 * KINDS, KINDS)
_SUMMARY = _HANDS + MAX_SEATS * KINDS
_SHARED = _SUMMARY + 5
_MATCHUPS = _SHARED + KINDS
_MATCHUP_SIZE = 12
_PROGRESS = _MATCHUPS + 2 * _MATCHUP_SIZE


@compiled
def first_seat(game: Game) -> int:
    """The seat to move, or the one that will lead the next batch. Outputs start with its side."""
    return engine.next_seat(game, game.dealer) if game.to_move == NOBODY else game.to_move


@compiled
def encode_position(position: Position, row: Array, work: Work) -> None:
    game = position.game
    seat = first_seat(game)
    table = engine.counts_of(game.table)
    unseen = cards_in_play(game) - table - engine.counts_of(game.buried & ~(game.seen | game.table))
    memo = engine.cached_replies(game, table, work)
    encode_counts(table, 1.0, row, _TABLE)
    encode_counts(unseen, 0.3, row, _UNSEEN)
    inputs.encode_progress(game, seat, row, _PROGRESS)
    row[_SUMMARY] = 0.5 * engine.card_points(game, table)
    row[_SUMMARY + 1] = 0.3 * engine.size(table)
    if game.to_move == NOBODY:
        hand = engine.drawn_from(game, unseen, engine.next_batch_size(game))
        sums = engine.sum_replies(game, hand, memo, work)
        row[_SUMMARY + 2] = 0.6 * (sums.gain / FIFTHS - sums.bonus) / hand.hands
        row[_SUMMARY + 3] = 3 * sums.bonus / (hand.hands * inputs.bonus_unit(game))
        row[_SUMMARY + 4] = sums.can_capture / hand.hands
        return
    for later in range(game.players):
        cards = engine.counts_of(game.hands[(seat + later) % game.players])
        encode_counts(cards, 1.0, row, _HANDS + later * KINDS)
        if later < 2:
            other = engine.counts_of(game.hands[(seat + 1 - later) % game.players])
            belief = position.beliefs[(seat + later) % game.players]
            replies = replies_to(game, table, work)
            inputs.encode_gains(game, replies, cards, row, _GAINS + later * KINDS)
            if later == 0:
                encode_counts(cards & engine.kinds_in(other), 1.0, row, _SHARED)
            _encode_matchup(
                game, cards, other, belief, row[_MATCHUPS + later * _MATCHUP_SIZE :], work
            )


@compiled
def _encode_matchup(
    game: Game, hand: Counts, other: Counts, belief: Array, row: Array, work: Work
) -> None:
    """One hand against another: its best capture, its trails, and how well the belief knows it."""
    table = engine.counts_of(game.table)
    sums = inputs.subset_sums(game, table)
    theirs = inputs.values_of(game, other)
    for kind in range(KINDS):
        if engine.count(hand, kind):
            reachable = inputs.with_card(game, sums, kind)
            is_safe = reachable & theirs == 0
            builds = reachable & inputs.values_of(game, hand - engine.one(kind)) != 0
            row[0] += 0.5 * is_safe
            row[1] += 0.7 * (is_safe and builds)
            row[2] += 0.7 * (engine.count(hand, kind) - 1)
            row[3] += 0.4 * belief[kind]
            row[4] += 0.5 * (engine.count(other, kind) > 0)
            row[5] += (engine.count(other, kind) > 0) * engine.card_points(game, engine.one(kind))
    row[6] = row[0] == 0
    replies = replies_to(game, table, work)
    kind = best_kind(replies, hand)
    if kind != NO_KIND:
        plain, row[8] = split_gain(game, replies, kind)
        row[7] = 0.4 * plain
        row[9] = 1
        rest = table - engine.richest_capture(game, kind, table, work)
        replies = replies_to(game, rest, work)
        kind = best_kind(replies, other)
        if kind != NO_KIND:
            plain, row[11] = split_gain(game, replies, kind)
            row[10] = 0.4 * plain


@compiled
def baseline_score(game: Game, side: int) -> float:
    """The network learns the residual from this: points so far, and even shares of the rest."""
    share = engine.card_points(game, cards_in_play(game)) / game.sides
    for_cards = engine.POINTS_FOR_CARDS * inputs.cards_chance(game, side, 0)
    return engine.score(game.tally, side) + share + for_cards


@compiled
def output_of(game: Game, side: int) -> int:
    return (side - engine.side_of(game, first_seat(game))) % game.sides


@compiled
def predict_scores(net: Net, position: Position, work: Work) -> None:
    """Fill the position's `points`. At the deal's end they are exact."""
    game = position.game
    points = position.points
    if engine.deal_is_over(game):
        for side in range(game.sides):
            points[side] = engine.score(game.tally, side)
        return
    encode_position(position, net.units[blank_inputs(net, VALUE, 0) :], work)
    run_chain(net, VALUE, VALUE_OUT, 1)
    for side in range(game.sides):
        residual = output(net, VALUE_OUT, 0, output_of(game, side))
        points[side] = baseline_score(game, side) + value_scale(game) * residual


@compiled
def margin_of(game: Game, points: Array, side: int) -> float:
    others = -points[side]
    for each in range(game.sides):
        others += points[each]
    return points[side] - others / (game.sides - 1)
