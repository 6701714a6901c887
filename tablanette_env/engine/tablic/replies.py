"""What the next seat can do with a table, judged from the mover's view alone.

`counter` and the previews share this. All of it is exact integer arithmetic: a chance is a number
of equally likely hands, and a gain is in fifths of a point.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...jit.bits import count_above, count_bits, highest_among, lowest_bit, prefetch, wipe
from ...jit.compiler import compiled
from ...jit.streams import scatter
from ..dealing import next_batch_size
from ..seats import Game, next_seat
from .captures import richest_capture
from .cardsets import (
    ALL_CARDS,
    JACK,
    PACK_SIZE,
    Counts,
    count,
    counts_of,
    every,
    kind_bits,
    one,
    size,
)
from .groups import capturing_kinds
from .scoring import FIFTHS, sweep_bonus, worth
from .state import LARGEST_HAND
from .workspace import MEMO_SIZE, Work

# (cards, hand size) int64: binomial coefficients
_HANDS = np.array(
    [[math.comb(cards, held) for held in range(LARGEST_HAND + 1)] for cards in range(PACK_SIZE)],
    dtype=np.int64,
)

# A reply is packed into one word, so that sorting words sorts by gain, and then by bonus.
_GAIN_SHIFT, _BONUS_SHIFT = 20, 4


class NextHand(NamedTuple):
    """What the mover knows of the hand that replies."""

    unseen: Counts
    drawn: int  # how many of its cards come from `unseen`
    has_jack: bool  # it is the dealer's, and holds a buried jack
    hands: int  # how many different hands it can be


class ReplySums(NamedTuple):
    """Sums over all the hands that the next seat can have. Divide by `NextHand.hands`."""

    gain: int  # of the best reply, its bonus included
    bonus: int  # of the best reply, in points
    can_capture: int
    can_sweep: int  # for a bonus


@compiled
def next_hand(game: Game) -> NextHand:
    seat = next_seat(game, game.to_move)
    unseen = counts_of(ALL_CARDS & ~(game.hands[game.to_move] | game.table | game.seen))
    drawn = count_bits(game.hands[seat]) if game.hands[seat] else next_batch_size(game)
    jacks_are_dealt = game.stock_size == 0
    if not (jacks_are_dealt and game.to_move == game.dealer):
        unseen -= game.jacks_due * one(JACK)
    jacks = game.jacks_due if jacks_are_dealt and seat == game.dealer else 0
    return drawn_from(unseen, drawn - jacks, jacks > 0)


@compiled
def drawn_from(unseen: Counts, drawn: int, has_jack: bool) -> NextHand:
    return NextHand(unseen, drawn, has_jack, _HANDS[size(unseen), drawn])


@compiled
def gain(game: Game, kind: int, table: Counts, taken: Counts) -> int:
    """The yardstick bots' gain of a move, in fifths of a point."""
    if taken == 0:
        return 0
    bonus = sweep_bonus(game, kind, table) if taken == table else 0
    return worth(game, taken + one(kind)) + FIFTHS * bonus


@compiled
def cached_replies(game: Game, table: Counts, work: Work) -> int:
    """The row of `work.memo` that has the REPLIES to `table`."""
    key = _key(game, table)
    row = scatter(key, MEMO_SIZE)
    if work.memo[row].key != key:
        work.memo[row].key = key
        _work_out(game, table, work.memo[row], work)
    return row


@compiled
def fetch_ahead(game: Game, table: Counts, work: Work) -> None:
    """Prefetch this table's row of the memo, which is too large for the CPU's cache."""
    prefetch(work.memo[scatter(_key(game, table), MEMO_SIZE)], 0)


@compiled
def _key(game: Game, table: Counts) -> int:
    return (table << 3) | (game.two_of_clubs << 1) | game.is_tablanette


@compiled
def _work_out(game: Game, table: Counts, replies: Any, work: Work) -> None:
    replies.sweepers, replies.table_worth = 0, worth(game, table)
    wipe(replies.gains)
    wipe(work.replies)
    kinds = capturing_kinds(game, table)
    left = kinds
    while left:
        kind = lowest_bit(left)
        left &= left - 1
        taken = richest_capture(game, kind, table, work)
        bonus = sweep_bonus(game, kind, table) if taken == table else 0
        total = worth(game, taken + one(kind)) + FIFTHS * bonus
        replies.gains[kind] = total
        replies.sweepers |= every(kind) if bonus else 0
        work.replies[kind] = total << _GAIN_SHIFT | bonus << _BONUS_SHIFT | kind

    replies.ranking = 0
    while kinds:  # counting the better replies takes no branch, so it beats sorting them
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        replies.ranking |= (1 + kind) << 4 * count_above(work.replies, work.replies[kind])


@compiled
def best_gain(hand: Counts, row: int, work: Work) -> int:
    """The highest gain that a known hand has on the table whose replies are in `row`."""
    return highest_among(work.memo[row].gains, kind_bits(hand))


@compiled
def sum_replies(game: Game, hand: NextHand, row: int, work: Work) -> ReplySums:
    """How well the next seat can reply on the table whose replies are in `row`."""
    replies = work.memo[row]
    # The best reply is the first one in the ranking whose card the hand holds.
    pool = others = size(hand.unseen)
    undecided, ranking, is_open = hand.hands, replies.ranking, True
    total_gain = total_bonus = 0
    while ranking:
        kind = (ranking & 15) - 1
        ranking >>= 4
        others -= count(hand.unseen, kind)
        is_open &= ~(hand.has_jack & (kind == JACK))
        without = is_open * _HANDS[np.uint64(others), np.uint64(hand.drawn)]
        best = replies.gains[np.uint64(kind)]
        total_gain += (undecided - without) * best
        if replies.sweepers & every(kind):
            bonus = (best - replies.table_worth - worth(game, one(kind))) // FIFTHS
            total_bonus += (undecided - without) * bonus
        undecided = without
    can_sweep = hand.hands - _HANDS[pool - size(hand.unseen & replies.sweepers), hand.drawn]
    return ReplySums(total_gain, total_bonus, hand.hands - undecided, can_sweep)
