"""Previews: for each legal action, where it leads, from the mover's view alone."""

from typing import Any

from ...jit.arrays import Array
from ...jit.bits import lowest_bit
from ...jit.compiler import compiled, kernel
from ..cards import Cards
from ..seats import Game
from .actions import open_sums_after, untaken
from .captures import richest_capture, richest_completion
from .cardsets import VALUES, Counts, counts_of, kind_of, one, size, table_after, write_counts
from .layout import BYTE_LIMIT, CAPTURE, DONE, PREVIEW_COLUMNS, TAKE, TRAIL
from .play import LEGAL, judge_move
from .replies import NextHand, best_gain, cached_replies, fetch_ahead, next_hand, sum_replies
from .scoring import FIFTHS, card_points, sweep_bonus
from .workspace import Work

_PER_UNIT = {column.name: column.per_unit for column in PREVIEW_COLUMNS}
_GAIN, _BONUS, _CAPTURE_RISK, _SWEEP_RISK, _FOLLOW_UP = (
    _PER_UNIT[name]
    for name in ("reply_gain", "reply_bonus", "capture_risk", "sweep_risk", "follow_up")
)


@compiled
def list_moves(game: Game, actions: int, is_packed: bool, listed: int, work: Work) -> int:
    """Add the move of each action of a bit set to `work.moves[:listed]`, and return its new end.

    Their rows are by action, or else as in the list. This begins to fetch their tables' replies, so
    other work is best done between it and `write_previews`.
    """
    table = counts_of(game.table)
    while actions:
        action, move = lowest_bit(actions), work.moves[listed]
        actions &= actions - 1
        kind, taken = richest_move(game, action, work)
        move.row, move.kind, move.taken = listed if is_packed else action, kind, taken
        fetch_ahead(game, table_after(table, kind, taken), work)
        listed += 1
    return listed


@compiled
def write_previews(game: Game, first: int, end: int, rows: Array, work: Work) -> None:
    """Fill zeroed PREVIEW `rows` for `work.moves[first:end]`."""
    if first < end:
        reply = next_hand(game)
        for number in range(first, end):
            move = work.moves[number]
            _write_row(game, move.kind, move.taken, reply, rows[move.row], work)


@compiled
def richest_move(game: Game, action: int, work: Work) -> tuple[int, Counts]:
    """The move of highest gain that can follow from `action`."""
    if action < CAPTURE:
        return action - TRAIL, 0
    if action < TAKE:
        kind = action - CAPTURE
        return kind, richest_capture(game, kind, counts_of(game.table), work)
    if action == DONE:
        return game.playing, game.taking
    card = one(action - TAKE)
    open_sums = open_sums_after(game, action - TAKE)
    more = richest_completion(game, untaken(game) - card, VALUES[game.playing], open_sums, work)
    return game.playing, game.taking + card + more


@compiled
def _write_row(game: Game, kind: int, taken: Counts, reply: NextHand, row: Any, work: Work) -> None:
    table = counts_of(game.table)
    after = table_after(table, kind, taken)
    row.kind = 1 + kind
    write_counts(after, row.table)
    row.points_left = card_points(game, after)
    if taken:
        row.points = card_points(game, taken + one(kind))
        row.cards = size(taken) + 1
    if after == 0:
        row.sweep = _byte(sweep_bonus(game, kind, table), 1)
        return

    memo = cached_replies(game, after, work)
    sums = sum_replies(game, reply, memo, work)
    row.reply_gain = _byte(_GAIN * (sums.gain - FIFTHS * sums.bonus), FIFTHS * reply.hands)
    row.reply_bonus = _byte(_BONUS * sums.bonus, reply.hands)
    row.capture_risk = _byte(_CAPTURE_RISK * sums.can_capture, reply.hands)
    row.sweep_risk = _byte(_SWEEP_RISK * sums.can_sweep, reply.hands)
    hand = counts_of(game.hands[game.to_move]) - one(kind)
    row.follow_up = _byte(_FOLLOW_UP * best_gain(hand, memo, work), FIFTHS)


@compiled
def _byte(numerator: int, denominator: int) -> int:
    """The nearest whole number, halves upwards, and at most BYTE_LIMIT."""
    rounded = int((2 * numerator + denominator) / (2 * denominator))  # exact at these sizes
    return rounded if rounded < BYTE_LIMIT else BYTE_LIMIT


@kernel
def preview_move(games: Array, card: int, captured: Cards, work: Array) -> tuple[int, ...]:
    """Whether a move is LEGAL; its points and bonus; and sums of replies, over a count of hands."""
    game, kind, taken = games[0], kind_of(card), counts_of(captured)
    verdict, table = judge_move(game, card, captured, work[0]), counts_of(game.table)
    after, reply = table_after(table, kind, taken), next_hand(game)
    points = bonus = gain = can_capture = can_sweep = 0
    if verdict == LEGAL and taken:
        points = card_points(game, taken + one(kind))
        bonus = 0 if after else sweep_bonus(game, kind, table)
    if verdict == LEGAL and after:
        sums = sum_replies(game, reply, cached_replies(game, after, work[0]), work[0])
        gain, can_capture, can_sweep = sums.gain, sums.can_capture, sums.can_sweep
    return verdict, points, bonus, gain, can_capture, can_sweep, reply.hands
