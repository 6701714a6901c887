"""What the next seat can do with a table, judged from the mover's view alone.

`counter` and the previews share this. All of it is exact integer arithmetic: a chance is a number
of equally likely hands, and a gain is in fifths of a point.
"""

import math
from typing import NamedTuple

import numpy as np

from .bits import count_bits
from .captures import richest_capture
from .cardsets import (
    ALL_CARDS,
    JACK,
    KINDS,
    PACK_SIZE,
    Counts,
    count,
    counts_of,
    every,
    first_kind,
    one,
    size,
)
from .compiler import compiled
from .dealing import next_batch_size, next_seat
from .groups import can_capture, reachable_sums, summable
from .scoring import FIFTHS, sweep_bonus, worth
from .state import LARGEST_HAND, Game
from .streams import random_word
from .workspace import MEMO_SIZE, Work

# (cards, hand size) int64: binomial coefficients
_HANDS = np.array(
    [[math.comb(cards, held) for held in range(LARGEST_HAND + 1)] for cards in range(PACK_SIZE)],
    dtype=np.int64,
)

# A reply is packed into one word, so that sorting words sorts by gain, and then by bonus.
_GAIN_SHIFT, _BONUS_SHIFT = 24, 8
_BONUS_MASK, _COPIES_MASK = (1 << 16) - 1, (1 << 8) - 1
_CERTAIN = _COPIES_MASK  # in place of a number of unseen copies


class NextHand(NamedTuple):
    """What the mover knows of the hand that replies."""

    unseen: Counts
    drawn: int  # how many of its cards come from `unseen`
    has_jack: bool  # it is the dealer's, and holds a buried jack
    hands: int  # how many different hands it can be


class Outlook(NamedTuple):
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
def recall(game: Game, table: Counts, work: Work) -> int:
    """The row of `work.memo` with the worth of each kind's richest capture on `table`."""
    key = (table << 3) | (game.two_of_clubs << 1) | game.is_tablanette
    row = random_word(key, 0) & (MEMO_SIZE - 1)
    if work.memo_keys[row] != key:
        work.memo_keys[row] = key
        sums = reachable_sums(summable(game, table))
        for kind in range(KINDS):
            possible = can_capture(game, kind, table, sums)
            taken = richest_capture(game, kind, table, work) if possible else 0
            work.memo[row, kind] = worth(game, taken)
    return row


@compiled
def _best_reply(game: Game, kind: int, table: Counts, taken_worth: int) -> int:
    bonus = sweep_bonus(game, kind, table) if taken_worth == worth(game, table) else 0
    total = taken_worth + worth(game, one(kind)) + FIFTHS * bonus
    return total << _GAIN_SHIFT | bonus << _BONUS_SHIFT


@compiled
def best_gain(game: Game, hand: Counts, table: Counts, row: int, work: Work) -> int:
    """The highest gain that a known hand has on `table`, whose memo is in `row`."""
    best = 0
    while hand:
        kind = first_kind(hand)
        hand &= ~every(kind)
        if work.memo[row, kind]:
            reply = _best_reply(game, kind, table, work.memo[row, kind] + 0)
            best = reply if reply > best else best
    return best >> _GAIN_SHIFT


@compiled
def outlook(game: Game, hand: NextHand, table: Counts, row: int, work: Work) -> Outlook:
    """How well the next seat can reply on `table`, whose memo is in `row`."""
    # The best reply is the first one in the ranking whose card the hand holds.
    pool = others = size(hand.unseen)
    undecided = hand.hands
    total_gain = total_bonus = sweepers = 0
    for index in range(_rank_replies(game, hand, table, row, work)):
        reply = work.replies[index]
        copies, bonus = reply & _COPIES_MASK, (reply >> _BONUS_SHIFT) & _BONUS_MASK
        if bonus:
            sweepers += copies
        if undecided:
            others -= copies
            without = 0 if copies == _CERTAIN else _HANDS[others, hand.drawn]
            total_gain += (undecided - without) * (reply >> _GAIN_SHIFT)
            total_bonus += (undecided - without) * bonus
            undecided = without
    can_sweep = hand.hands - _HANDS[pool - sweepers, hand.drawn]
    return Outlook(total_gain, total_bonus, hand.hands - undecided, can_sweep)


@compiled
def _rank_replies(game: Game, hand: NextHand, table: Counts, row: int, work: Work) -> int:
    """Fill `work.replies` with each possible card's best reply, best first. Returns how many."""
    ranked = 0
    for kind in range(KINDS):
        copies = _CERTAIN if hand.has_jack and kind == JACK else count(hand.unseen, kind)
        if copies * work.memo[row, kind]:
            reply = _best_reply(game, kind, table, work.memo[row, kind] + 0) | copies
            place = ranked
            while place > 0 and work.replies[place - 1] < reply:
                work.replies[place] = work.replies[place - 1]
                place -= 1
            work.replies[place] = reply
            ranked += 1
    return ranked
