"""Previews: for each legal action, where it leads, from the mover's view alone."""

from typing import Any

from ..jit.arrays import Array
from ..jit.bits import lowest_bit
from ..jit.compiler import compiled
from . import family
from .cardsets import Counts
from .layout import BYTE_LIMIT, REPLY_BONUS_STEPS, REPLY_GAIN_STEPS
from .replies import NextHand, best_gain, cached_replies, fetch_ahead, next_hand, sum_replies
from .scoring import card_points, gain_unit, sweep_bonus
from .seats import Game
from .workspace import Work


@compiled
def list_moves(game: Game, actions: int, is_packed: bool, listed: int, work: Work) -> int:
    """Add the move of each action of a bit set to `work.moves[:listed]`, and return its new end.

    Their rows are by action, or else as in the list. This begins to fetch their tables' replies, so
    other work is best done between it and `write_previews`.
    """
    table = family.table_now(game)
    while actions:
        action = lowest_bit(actions)
        move = work.moves[listed]
        actions &= actions - 1
        kind, taken = family.richest_move(game, action, work)
        move.row = listed if is_packed else action
        move.kind = kind
        move.taken = taken
        fetch_ahead(game, family.table_after(game, table, kind, taken), work)
        listed += 1
    return listed


@compiled
def write_previews(game: Game, first: int, end: int, rows: Array, work: Work) -> None:
    """Fill zeroed `rows` for `work.moves[first:end]`."""
    if first < end:
        reply = next_hand(game)
        for number in range(first, end):
            move = work.moves[number]
            _write_row(game, move.kind, move.taken, reply, rows[move.row], work)


@compiled
def _write_row(game: Game, kind: int, taken: Counts, reply: NextHand, row: Any, work: Work) -> None:
    table = family.table_now(game)
    card = family.one(game, kind)
    after = family.table_after(game, table, kind, taken)
    row.kind = 1 + kind
    family.write_counts(game, after, row.table)
    family.write_own_preview(game, kind, taken, row)
    row.points_left = card_points(game, after)
    if taken:
        row.points = card_points(game, taken + card)
        row.cards = family.size(game, taken) + 1
    if after == 0:
        row.sweep = _byte(sweep_bonus(game, kind, table), 1)
        return
    memo = cached_replies(game, after, work)
    sums = sum_replies(game, reply, memo, work)
    plain = sums.gain - gain_unit(game) * sums.bonus
    row.reply_gain = _byte(REPLY_GAIN_STEPS * plain, reply.hands)
    row.reply_bonus = _byte(REPLY_BONUS_STEPS * sums.bonus, reply.hands)
    row.capture_risk = _byte(BYTE_LIMIT * sums.can_capture, reply.hands)
    row.sweep_risk = _byte(BYTE_LIMIT * sums.can_sweep, reply.hands)
    hand = family.counts_of(game, game.hands[game.to_move]) - card
    row.follow_up = _byte(best_gain(game, hand, memo, work), 1)


@compiled
def _byte(numerator: int, denominator: int) -> int:
    """The nearest whole number, halves upwards, and at most BYTE_LIMIT."""
    rounded = int((2 * numerator + denominator) / (2 * denominator))  # exact at these sizes
    return rounded if rounded < BYTE_LIMIT else BYTE_LIMIT
