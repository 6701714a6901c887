"""The value network: the points that each side will have when the deal ends.

Between batches nothing is hidden but the stock. Within a batch it is the all-seeing critic, and is
shown every hand: the true ones in training, and in play those of a guessed world.
"""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    FIFTHS,
    KINDS,
    MAX_SEATS,
    NO_KIND,
    NOBODY,
    POINTS_FOR_CARDS,
    Counts,
    Game,
    Work,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled

from .inputs import (
    best_kind,
    bonus_unit,
    cards_chance,
    cards_in_play,
    put_counts,
    put_gains,
    put_standing,
    split_gain,
    subset_sums,
    values_of,
    with_card,
)
from .network import VALUE, VALUE_OUT, Net, blank_inputs, output, run_chain
from .state import Position, unit

_TABLE, _UNSEEN, _GAINS, _NEXT_GAINS, _HANDS = range(0, 5 * KINDS, KINDS)
_OUTLOOK = _HANDS + MAX_SEATS * KINDS
_SHARED = _OUTLOOK + 5
_DUELS = _SHARED + KINDS
_DUEL_SIZE = 12
_STANDING = _DUELS + 2 * _DUEL_SIZE


@compiled
def first_seat(game: Game) -> int:
    """The seat to move, or the one that will lead the next batch. Outputs start with its side."""
    return engine.next_seat(game, game.dealer) if game.to_move == NOBODY else game.to_move


@compiled
def put_position(position: Position, row: Array, work: Work) -> None:
    game = position.game
    seat, table = first_seat(game), engine.counts_of(game.table)
    unseen = cards_in_play(game) - table - engine.counts_of(game.buried & ~(game.seen | game.table))
    memo = engine.cached_replies(game, table, work)
    put_counts(table, 1.0, row, _TABLE)
    put_counts(unseen, 0.3, row, _UNSEEN)
    put_standing(game, seat, row, _STANDING)
    row[_OUTLOOK] = 0.5 * engine.card_points(game, table)
    row[_OUTLOOK + 1] = 0.3 * engine.size(table)
    if game.to_move == NOBODY:
        hand = engine.drawn_from(unseen, engine.next_batch_size(game), False)
        sums = engine.sum_replies(game, hand, memo, work)
        row[_OUTLOOK + 2] = 0.6 * (sums.gain / FIFTHS - sums.bonus) / hand.hands
        row[_OUTLOOK + 3] = 3 * sums.bonus / (hand.hands * bonus_unit(game))
        row[_OUTLOOK + 4] = sums.can_capture / hand.hands
        return
    for later in range(game.players):
        cards = engine.counts_of(game.hands[(seat + later) % game.players])
        put_counts(cards, 1.0, row, _HANDS + later * KINDS)
        if later < 2:
            other = engine.counts_of(game.hands[(seat + 1 - later) % game.players])
            belief = position.beliefs[0, (seat + later) % game.players]
            put_gains(
                game,
                work.memo[engine.cached_replies(game, table, work)],
                cards,
                row,
                _GAINS + later * KINDS,
            )
            if later == 0:
                put_counts(cards & engine.kinds_in(other), 1.0, row, _SHARED)
            _put_duel(game, cards, other, belief, row[_DUELS + later * _DUEL_SIZE :], work)


@compiled
def _put_duel(
    game: Game, hand: Counts, other: Counts, belief: Array, row: Array, work: Work
) -> None:
    """One hand against another: its best capture, its trails, and how well it is read."""
    table = engine.counts_of(game.table)
    sums, theirs = subset_sums(game, table), values_of(game, other)
    for kind in range(KINDS):
        if engine.count(hand, kind):
            reach = with_card(game, sums, kind)
            is_safe, builds = (
                reach & theirs == 0,
                reach & values_of(game, hand - engine.one(kind)) != 0,
            )
            row[0] += 0.5 * is_safe
            row[1] += 0.7 * (is_safe and builds)
            row[2] += 0.7 * (engine.count(hand, kind) - 1)
            row[3] += 0.4 * belief[kind]
            row[4] += 0.5 * (engine.count(other, kind) > 0)
            row[5] += (engine.count(other, kind) > 0) * engine.card_points(game, engine.one(kind))
    row[6] = row[0] == 0
    replies = work.memo[engine.cached_replies(game, table, work)]
    kind = best_kind(replies, hand)
    if kind != NO_KIND:
        plain, row[8] = split_gain(game, replies, kind)
        row[7], row[9] = 0.4 * plain, 1
        rest = table - engine.richest_capture(game, kind, table, work)
        replies = work.memo[engine.cached_replies(game, rest, work)]
        kind = best_kind(replies, other)
        if kind != NO_KIND:
            plain, row[11] = split_gain(game, replies, kind)
            row[10] = 0.4 * plain


@compiled
def plain_forecast(game: Game, side: int) -> float:
    """What the network corrects: the points so far, and even shares of the rest."""
    share = engine.card_points(game, cards_in_play(game)) / game.sides
    return engine.score(game.tally, side) + share + POINTS_FOR_CARDS * cards_chance(game, side, 0)


@compiled
def output_of(game: Game, side: int) -> int:
    return (side - engine.side_of(game, first_seat(game))) % game.sides


@compiled
def forecast(net: Net, position: Position, work: Work) -> None:
    """Fill the position's `points`. At the deal's end they are exact."""
    game, points = position.game, position.points
    if engine.deal_is_over(game):
        for side in range(game.sides):
            points[side] = engine.score(game.tally, side)
        return
    put_position(position, net.units[blank_inputs(net, VALUE, 0) :], work)
    run_chain(net, VALUE, VALUE_OUT, 1)
    for side in range(game.sides):
        correction = output(net, VALUE_OUT, 0, output_of(game, side))
        points[side] = plain_forecast(game, side) + unit(game) * correction


@compiled
def margin_of(game: Game, points: Array, side: int) -> float:
    others = -points[side]
    for each in range(game.sides):
        others += points[each]
    return points[side] - others / (game.sides - 1)
