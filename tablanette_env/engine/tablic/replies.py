"""The replies to a table in Tablić and Tablanette, packed so that they fill one cache line."""

from typing import Any

import numpy as np

from ...jit.bits import bits_above, count_bits, highest_among, lowest_bit, prefetch, unsigned, wipe
from ...jit.compiler import compiled, implements
from ...jit.streams import scatter
from .. import replies as shared
from ..cardsets import Counts, count, counts_of, every, kind_bits, one, size
from ..dealing import next_batch_size
from ..replies import HANDS, NextHand, ReplySums
from ..scoring import FIFTHS, worth
from ..seats import Game, next_seat
from ..workspace import Work
from .captures import richest_capture
from .dealing import cards_due
from .groups import capturing_kinds
from .scoring import sweep_bonus
from .state import GAME
from .workspace import MEMO_SIZE

# A reply is packed into one word, so that sorting words sorts by gain, and then by bonus.
_GAIN_SHIFT = 20
_BONUS_SHIFT = 4


@implements(shared.next_hand, GAME)
def next_hand(game: Game) -> NextHand:
    seat = next_seat(game, game.to_move)
    unseen = counts_of(game.pack & ~(game.hands[game.to_move] | game.table | game.seen))
    drawn = count_bits(game.hands[seat]) if game.hands[seat] else next_batch_size(game)
    known = 0
    is_last_batch = game.stock_size == 0
    if game.buried and not (is_last_batch and game.to_move == game.dealer):
        unseen -= cards_due(game)
        known = cards_due(game) if is_last_batch and seat == game.dealer else 0
        drawn -= size(known)
    return NextHand(unseen, drawn, known, HANDS[size(unseen), drawn])


@implements(shared.cached_replies, GAME)
def cached_replies(game: Game, table: Counts, work: Work) -> int:
    key = _key(game, table)
    row = scatter(key, MEMO_SIZE)
    if work.memo[row].key != key:
        work.memo[row].key = work.latest_key = key
        _work_out(game, table, work.memo[row], work)
    return row


@implements(shared.fetch_ahead, GAME)
def fetch_ahead(game: Game, table: Counts, work: Work) -> None:
    prefetch(work.memo[scatter(_key(game, table), MEMO_SIZE)], 0)


@compiled
def _key(game: Game, table: Counts) -> int:
    return (table << 3) | (game.two_of_clubs << 1) | game.is_tablanette


@compiled
def _work_out(game: Game, table: Counts, replies: Any, work: Work) -> None:
    replies.sweepers = 0
    replies.table_worth = worth(game, table)
    wipe(replies.gains)
    wipe(work.replies)
    kinds = capturing_kinds(game, table)
    left = kinds
    while left:
        kind = lowest_bit(left)
        left &= left - 1
        taken = work.latest_captures[kind] = richest_capture(game, kind, table, work)
        bonus = sweep_bonus(game, kind, table) if taken == table else 0
        total = worth(game, taken + one(kind)) + FIFTHS * bonus
        replies.gains[kind] = total
        replies.sweepers |= every(kind) if bonus else 0
        work.replies[kind] = total << _GAIN_SHIFT | bonus << _BONUS_SHIFT | kind

    replies.ranking = 0
    while kinds:  # counting the better replies takes no branch, so it beats sorting them
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        place = count_bits(bits_above(work.replies, work.replies[kind]))
        replies.ranking |= (1 + kind) << 4 * place


@compiled
def richest_reply(game: Game, kind: int, table: Counts, work: Work) -> Counts:
    """`richest_capture`, for a kind that has one. It may just have been worked out."""
    if work.latest_key == _key(game, table):
        return work.latest_captures[unsigned(kind)]
    return richest_capture(game, kind, table, work)


@implements(shared.best_gain, GAME)
def best_gain(game: Game, hand: Counts, row: int, work: Work) -> int:
    return highest_among(work.memo[row].gains, kind_bits(hand))


@implements(shared.sum_replies, GAME)
def sum_replies(game: Game, hand: NextHand, row: int, work: Work) -> ReplySums:
    replies = work.memo[row]
    # The best reply is the first one in the ranking whose card the hand holds.
    pool = others = size(hand.unseen)
    undecided = hand.hands
    ranking = replies.ranking
    is_open = True
    total_gain = total_bonus = 0
    while ranking:
        kind = (ranking & 15) - 1
        ranking >>= 4
        others -= count(hand.unseen, kind)
        is_open &= hand.known & every(kind) == 0
        without = is_open * HANDS[np.uint64(others), np.uint64(hand.drawn)]
        best = replies.gains[np.uint64(kind)]
        total_gain += (undecided - without) * best
        if replies.sweepers & every(kind):
            bonus = (best - replies.table_worth - worth(game, one(kind))) // FIFTHS
            total_bonus += (undecided - without) * bonus
        undecided = without
    can_sweep = hand.hands - HANDS[pool - size(hand.unseen & replies.sweepers), hand.drawn]
    can_sweep = hand.hands if hand.known & replies.sweepers else can_sweep
    return ReplySums(total_gain, total_bonus, hand.hands - undecided, can_sweep)
