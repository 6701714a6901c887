"""What the next seat can do with a table, judged from the mover's view alone.

`counter`, the previews and the searches share this. All of it is exact integer arithmetic: a chance
is a number of equally likely hands, and a gain is in `gain_unit`s.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit.bits import count_bits, lowest_bit, prefetch, wipe
from ..jit.compiler import compiled, dispatched
from ..jit.streams import scatter
from . import family
from .cardsets import PACK_SIZE, Counts
from .dealing import next_batch_size
from .family import Table
from .scoring import gain, sweep_bonus
from .seats import Game, next_seat
from .state import MAX_HAND
from .workspace import Work

# (cards, hand size) int64: binomial coefficients
HANDS = np.array(
    [[math.comb(cards, held) for held in range(MAX_HAND + 1)] for cards in range(PACK_SIZE + 1)],
    dtype=np.int64,
)


class NextHand(NamedTuple):
    """What the mover knows of the hand that replies."""

    unseen: Counts
    drawn: int  # how many of its cards come from `unseen`
    known: Counts  # its other cards
    hands: int  # how many different hands it can be


class ReplySums(NamedTuple):
    """Sums over all the hands that the next seat can have. Divide by `NextHand.hands`."""

    gain: int  # of the best reply, its bonus included
    bonus: int  # of the best reply, in points
    can_capture: int
    can_sweep: int  # for a bonus


def memo_of(kinds: int, rows: int) -> tuple[Any, ...]:
    """The workspace's field for the defaults here: what each kind can do with some tables."""
    replies = [
        ("key", np.int64),
        ("gains", np.uint16, (kinds,)),  # of each kind's richest capture, with its bonus
        ("bonuses", np.uint8, (kinds,)),
        ("ranking", np.uint8, (kinds,)),  # the kinds that can capture, the best first
        ("ranked", np.uint8),
    ]
    return "memo", np.dtype(replies, align=True), (rows,)


@dispatched
def next_hand(game: Game) -> NextHand:
    seat = next_seat(game, game.to_move)
    unseen = family.all_cards(game) & ~(game.hands[game.to_move] | game.table | game.seen)
    drawn = count_bits(game.hands[seat]) if game.hands[seat] else next_batch_size(game)
    return drawn_from(game, family.counts_of(game, unseen), drawn)


@compiled
def drawn_from(game: Game, unseen: Counts, drawn: int) -> NextHand:
    return NextHand(unseen, drawn, 0, HANDS[family.size(game, unseen), drawn])


@dispatched
def cached_replies(game: Game, table: Table, work: Work) -> int:
    """The row of `work.memo` that has the replies to `table`."""
    row = scatter(table, len(work.memo))
    if work.memo[row].key != table:  # a blank row is right for an empty table
        work.memo[row].key = table
        _work_out(game, table, work.memo[row], work)
    return row


@dispatched
def fetch_ahead(game: Game, table: Table, work: Work) -> None:
    """Prefetch this table's row of the memo, which is too large for the CPU's cache."""
    prefetch(work.memo[scatter(table, len(work.memo))], 0)


@compiled
def _work_out(game: Game, table: Table, replies: Any, work: Work) -> None:
    wipe(replies.gains)
    kinds = family.capturing_kinds(game, table)
    ranked = 0
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        taken = family.richest_capture(game, kind, table, work)
        replies.gains[kind] = gain(game, kind, table, taken)
        is_sweep = family.table_after(game, table, kind, taken) == 0
        replies.bonuses[kind] = sweep_bonus(game, kind, table) if is_sweep else 0
        place = ranked
        while place and _rank(replies, replies.ranking[place - 1] + 0) < _rank(replies, kind):
            replies.ranking[place] = replies.ranking[place - 1]
            place -= 1
        replies.ranking[place] = kind
        ranked += 1
    replies.ranked = ranked


@compiled
def _rank(replies: Any, kind: int) -> int:
    return 256 * replies.gains[kind] + replies.bonuses[kind]


@dispatched
def best_gain(game: Game, hand: Counts, row: int, work: Work) -> int:
    """The highest gain that a known hand has on the table whose replies are in `row`."""
    replies = work.memo[row]
    for place in range(replies.ranked):
        if family.count(game, hand, replies.ranking[place] + 0):
            return replies.gains[replies.ranking[place]] + 0
    return 0


@dispatched
def sum_replies(game: Game, hand: NextHand, row: int, work: Work) -> ReplySums:
    """How well the next seat can reply on the table whose replies are in `row`."""
    replies = work.memo[row]
    # The best reply is the first one in the ranking whose card the hand holds.
    others = harmless = family.size(game, hand.unseen)
    undecided = hand.hands
    total_gain = 0
    total_bonus = 0
    for place in range(replies.ranked):
        kind = replies.ranking[place] + 0
        copies = family.count(game, hand.unseen, kind)
        others -= copies
        harmless -= copies if replies.bonuses[kind] else 0
        without = HANDS[np.uint64(others), np.uint64(hand.drawn)]
        total_gain += (undecided - without) * replies.gains[kind]
        total_bonus += (undecided - without) * replies.bonuses[kind]
        undecided = without
    can_sweep = hand.hands - HANDS[harmless, hand.drawn]
    return ReplySums(total_gain, total_bonus, hand.hands - undecided, can_sweep)
