"""What the next seat can do with a table, judged from the mover's view alone.

`counter`, the previews and the searches share this. All of it is exact integer arithmetic: a chance
is a number of equally likely hands, and a gain is in `gain_unit`s.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..jit.bits import bits_above, count_bits, lowest_bit, prefetch, unsigned, wipe
from ..jit.compiler import compiled, dispatched
from ..jit.streams import scatter
from . import family
from .cardsets import PACK_SIZE, Counts
from .dealing import next_batch_size
from .family import Table
from .scoring import gain_unit, sweep_bonus, worth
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


def memo_of(kinds: int, rows: int) -> list[tuple[Any, ...]]:
    """The workspace's fields for the defaults here: what each kind can do with some tables."""
    replies = [
        ("key", np.int64),
        ("kinds", np.int64),  # a bit for each that can capture
        ("ranks", np.int32, (kinds,)),  # as `_rank` gives them, and 0 for the other kinds
    ]
    return [
        ("memo", np.dtype(replies, align=True), (rows,)),
        ("ranking", np.int64, (kinds,)),
    ]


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
    """Kinds of one rank make the same capture. A sampler may ask for a kind that `taken` has."""
    wipe(replies.ranks)
    kinds = replies.kinds = family.capturing_kinds(game, table)
    latest = -1
    taken = 0
    bonus = 0
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        if family.rank_of(game, kind) != latest:
            latest = family.rank_of(game, kind)
            taken = family.richest_capture(game, kind, table, work)
            is_sweep = family.table_after(game, table, kind, taken) == 0
            bonus = sweep_bonus(game, kind, table) if is_sweep else 0
        total = worth(game, taken + family.one(game, kind)) + gain_unit(game) * bonus
        replies.ranks[unsigned(kind)] = _rank(total, bonus, kind)


@compiled
def _rank(gain: int, bonus: int, kind: int) -> int:
    """Higher for a better reply: by its gain, then its bonus, and then the lower kind."""
    return (gain << 8 | bonus) << 6 | 63 - kind


@compiled
def gain_of(replies: Any, kind: int) -> int:
    """Of this kind's richest capture, with its bonus."""
    return replies.ranks[unsigned(kind)] >> 14


@compiled
def bonus_of(replies: Any, kind: int) -> int:
    return (replies.ranks[unsigned(kind)] >> 6) & 255


@compiled
def _better_than(replies: Any, kind: int) -> int:
    """A bit for each kind that has a better reply."""
    return bits_above(replies.ranks, replies.ranks[unsigned(kind)])


@compiled
def rank_replies(replies: Any, work: Work) -> int:
    """List the kinds that can capture in `work.ranking`, the best first. Returns their number."""
    kinds = replies.kinds
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        work.ranking[count_bits(_better_than(replies, kind))] = kind
    return count_bits(replies.kinds)


@dispatched
def best_gain(game: Game, hand: Counts, row: int, work: Work) -> int:
    """The highest gain that a known hand has on the table whose replies are in `row`."""
    kinds = family.kind_bits(game, hand) & work.memo[row].kinds
    best = 0
    while kinds:
        best = max(best, gain_of(work.memo[row], lowest_bit(kinds)))
        kinds &= kinds - 1
    return best


@dispatched
def sum_replies(game: Game, hand: NextHand, row: int, work: Work) -> ReplySums:
    """How well the next seat can reply on the table whose replies are in `row`.

    A kind is the best reply of the hands that hold it and none of the better kinds. Counting those
    takes no branch, so it beats sorting the kinds.
    """
    replies = work.memo[row]
    pool = family.size(game, hand.unseen)
    drawn = np.uint64(hand.drawn)
    kinds = replies.kinds & family.kind_bits(game, hand.unseen)
    total_gain = 0
    total_bonus = 0
    capturers = 0
    sweepers = 0
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        better = family.count_among(game, hand.unseen, _better_than(replies, kind))
        copies = family.count(game, hand.unseen, kind)
        rest = pool - better
        hands = HANDS[np.uint64(rest), drawn] - HANDS[np.uint64(rest - copies), drawn]
        total_gain += hands * gain_of(replies, kind)
        total_bonus += hands * bonus_of(replies, kind)
        capturers += copies
        sweepers += copies * (bonus_of(replies, kind) > 0)
    can_capture = hand.hands - HANDS[np.uint64(pool - capturers), drawn]
    can_sweep = hand.hands - HANDS[np.uint64(pool - sweepers), drawn]
    return ReplySums(total_gain, total_bonus, can_capture, can_sweep)
