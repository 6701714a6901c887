"""Encodes the mover's state, and where each move leads, two deep.

They come from the mover's own cards, from what is public, and from the belief in `scratch.holds`.
"""

from ....jit.arrays import Array
from ....jit.bits import count_bits, lowest_bit
from ....jit.compiler import compiled
from ...cardsets import KINDS, Counts, count, counts_of, kind_bits, one, size, table_after
from ...dealing import next_batch_size
from ...opening import unseen_cards
from ...scoring import card_points
from ...seats import Game, next_seat, side_of
from ...state import NO_KIND
from ...workspace import Work
from ..replies import fetch_ahead, richest_reply
from ..scoring import sweep_bonus
from ..values import VALUES
from ..workspace import Scratch
from . import inputs
from .inputs import encode_counts, replies_to, scaled_gain, split_gain

_HAND, _PAIRS, _TABLE, _UNSEEN, _GAINS, _SHARED, _HOLDS, _, _, _PROGRESS = range(
    0, 10 * KINDS, KINDS
)
_TRAILS, _CAPTURES, _AFTER, _REPLIES, _FOLLOW_UPS, _SIZE = range(0, 6 * KINDS, KINDS)
_GAIN = _SIZE + 6
_REPLY = _GAIN + 8
_OWN = _REPLY + 10
_KEPT = _OWN + 6
PLAYOUT, OUTCOME_FEATURES = _KEPT + 9, 5  # `encode_playout` writes these, for each of two seats
MOVE_FEATURES = PLAYOUT + 2 * OUTCOME_FEATURES
STATE_FEATURES = _PROGRESS + 28
_UNLIKELY = 0.03  # a reply with less chance than this is not followed further


@compiled
def encode_state(game: Game, row: Array, scratch: Scratch, work: Work) -> None:
    hand = counts_of(game.hands[game.to_move])
    table = counts_of(game.table)
    unseen = counts_of(unseen_cards(game, game.to_move))
    for kind in range(KINDS):
        if count(hand, kind):
            row[_HAND + kind], row[_PAIRS + kind] = 1, count(hand, kind) - 1
            row[_SHARED + kind] = 2 * scratch.holds[1, kind]
        for later in range(1, game.players):
            row[_HOLDS + (later - 1) * KINDS + kind] = 2 * scratch.holds[later, kind]
    encode_counts(table, 1.0, row, _TABLE)
    encode_counts(unseen, 0.3, row, _UNSEEN)
    inputs.encode_gains(game, replies_to(game, table, work), hand, row, _GAINS)
    inputs.encode_progress(game, game.to_move, row, _PROGRESS)


@compiled
def encode_move(
    game: Game, kind: int, taken: Counts, row: Array, scratch: Scratch, work: Work
) -> None:
    table = counts_of(game.table)
    side = side_of(game, game.to_move)
    hand = counts_of(game.hands[game.to_move]) - one(kind)
    after = table_after(table, kind, taken)
    row[(_CAPTURES if taken else _TRAILS) + kind] = 1
    encode_counts(after, 1.0, row, _AFTER)
    row[_SIZE + min(5, size(after))] = 1
    row[_GAIN] = 0.5 * card_points(game, after)
    if taken:
        chance = inputs.cards_chance(game, side, size(taken) + 1)
        row[_GAIN + 1] = 0.5 * card_points(game, taken + one(kind))
        row[_GAIN + 2] = 0.3 * (size(taken) + 1)
        row[_GAIN + 3] = 8 * (chance - inputs.cards_chance(game, side, 0))
        row[_GAIN + 4] = chance == 1
        if not after:
            row[_GAIN + 5] = sweep_bonus(game, kind, table) / inputs.bonus_unit(game)
    else:
        row[_GAIN + 6] = scaled_gain(game, replies_to(game, table, work), kind)
        row[_GAIN + 7] = card_points(game, one(kind))
    _encode_kept_cards(game, kind, hand, after, row, scratch)
    if after:
        _encode_follow_ups(game, hand, after, row, scratch, work)
        _encode_replies(game, hand, after, row, scratch, work)


@compiled
def _encode_follow_ups(
    game: Game, hand: Counts, table: Counts, row: Array, scratch: Scratch, work: Work
) -> None:
    """What the mover's other cards, and the seats after the next, can take from this table."""
    replies = replies_to(game, table, work)
    best = second = safest = 0.0
    ranking = replies.ranking
    undecided = 1.0
    while ranking:
        kind = (ranking & 15) - 1
        ranking >>= 4
        gain = scaled_gain(game, replies, kind)
        if count(hand, kind):
            row[_FOLLOW_UPS + kind] = gain
            best, second = max(best, gain), max(second, min(best, gain))
            safest = max(safest, gain * (1 - scratch.holds[1, kind]))
            row[_OWN + 3] = max(row[_OWN + 3], split_gain(game, replies, kind)[1])
        if game.players > 2:
            row[_OWN + 4] += 2 * undecided * scratch.holds[2, kind] * gain
            undecided *= 1 - scratch.holds[2, kind]
            row[_OWN + 5] += scratch.holds[game.players - 1, kind] * gain
    row[_OWN] = best
    row[_OWN + 1] = second
    row[_OWN + 2] = safest


@compiled
def _encode_replies(
    game: Game, hand: Counts, table: Counts, row: Array, scratch: Scratch, work: Work
) -> None:
    """The next seat is taken to make its richest capture. Then comes the mover's own."""
    replies = replies_to(game, table, work)
    seat = next_seat(game, game.to_move)
    ranking = replies.ranking
    held = count_bits(game.hands[seat]) or next_batch_size(game)
    undecided = 1.0
    open_places = held + 0.0
    while ranking and undecided > 0:
        kind = (ranking & 15) - 1
        ranking >>= 4
        holds = scratch.holds[1, kind]
        if holds > 0:  # a hand that lacks the better kinds is that much likelier to have this one
            chance = undecided * min(1.0, holds * held / max(open_places, 1e-6))
            plain, bonus = split_gain(game, replies, kind)
            row[_REPLIES + kind] = 2 * chance
            row[_REPLY] += 0.6 * chance * plain
            row[_REPLY + 1] += 3 * chance * bonus
            row[_REPLY + 2] += 3 * chance * (bonus > 0)
            row[_REPLY + 3] += 0.2 * holds * plain
            undecided -= chance
            open_places -= holds + scratch.extras[1, kind]
    row[_REPLY + 4] = 1 - undecided
    row[_REPLY + 5] = undecided * row[_OWN]

    worth_of_card = inputs.card_worth(game, side_of(game, game.to_move))
    likely = 0
    for kind in range(KINDS):
        likely |= (row[_REPLIES + kind] / 2 > _UNLIKELY) << kind
    followed = 0
    while likely:  # the tables that they leave are all fetched before any is read
        kind = lowest_bit(likely)
        likely &= likely - 1
        chance = row[_REPLIES + kind] / 2
        taken = work.taken_by[kind] = richest_reply(game, kind, table, work)
        row[_REPLY + 6] += 0.3 * chance * (size(taken) + 1) * worth_of_card
        followed |= ((hand != 0) & (taken != table)) << kind
        fetch_ahead(game, table - taken, work)
    while followed:
        kind = lowest_bit(followed)
        followed &= followed - 1
        left = table - work.taken_by[kind]
        _encode_counter_reply(game, hand, left, row[_REPLIES + kind] / 2, row, work)


@compiled
def _encode_counter_reply(
    game: Game, hand: Counts, table: Counts, chance: float, row: Array, work: Work
) -> None:
    replies = replies_to(game, table, work)
    kind = inputs.best_kind(replies, hand)
    if kind != NO_KIND:
        plain, bonus = split_gain(game, replies, kind)
        row[_REPLY + 7] += chance * plain
        row[_REPLY + 8] += 3 * chance * bonus
        row[_REPLY + 9] += 2 * chance


@compiled
def _encode_kept_cards(
    game: Game, played: int, hand: Counts, table: Counts, row: Array, scratch: Scratch
) -> None:
    """What the rest of the hand is good for: its own later trails, and those of the next seat."""
    row[_KEPT] = count(hand, played)
    row[_KEPT + 1] = 2 * scratch.holds[1, played]
    unseen = counts_of(unseen_cards(game, game.to_move))
    row[_KEPT + 2] = 0.4 * count(unseen, played)
    if hand == 0:
        return
    sums = inputs.subset_sums(game, table)
    values = inputs.values_of(game, hand)
    row[_KEPT + 3] = 0.3 * count_bits(kind_bits(hand))
    for kind in range(KINDS):  # with no branches, since adding 0 changes nothing
        holds = scratch.holds[1, kind]
        is_useful = inputs.with_card(game, sums, kind) & values != 0
        is_safe = (sums >> VALUES[kind]) & 1 == 0
        row[_KEPT + 4] += 0.4 * holds * is_useful
        row[_KEPT + 5] += holds * card_points(game, one(kind)) * is_useful
        row[_KEPT + 6] += holds * (is_safe > is_useful)
    kinds = kind_bits(hand)
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        row[_KEPT + 7] += 0.7 * scratch.holds[1, kind]
        others = inputs.values_of(game, hand - one(kind))
        row[_KEPT + 8] += 0.5 * (inputs.with_card(game, sums, kind) & others != 0)
