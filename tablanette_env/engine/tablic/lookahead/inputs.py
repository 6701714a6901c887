"""Parts that several encodings share. Any change here needs a new version, and new weights."""

import math
from typing import Any

import numpy as np

from ....jit.arrays import Array
from ....jit.bits import count_bits
from ....jit.compiler import compiled
from ...cardsets import (
    ACE,
    KINDS,
    Counts,
    count,
    counts_of,
    every,
    first_kind,
    kind_bits,
    one,
)
from ...matches import CARDS
from ...scoring import FIFTHS, card_points, cards_left, worth
from ...seats import NOBODY, Game, side_of
from ...workspace import Work
from ..groups import summable
from ..replies import cached_replies
from ..scoring import TABLANETTE_MAJORITY, is_sweeping_jack
from ..values import VALUES

# (256, 2) int64: for the low and the high byte of a bit set of kinds, a bit set of their values
_VALUES_OF_KINDS = np.bitwise_or.reduce(
    ((np.arange(256)[:, None, None] << [[0], [8]]) >> np.arange(KINDS) & 1)
    * (1 << VALUES | (np.arange(KINDS) == ACE) << 1),
    axis=2,
)


@compiled
def replies_to(game: Game, table: Counts, work: Work) -> Any:
    """The engine's record of what each kind can capture from this table."""
    return work.memo[cached_replies(game, table, work)]


@compiled
def encode_counts(counts: Counts, scale: float, row: Array, at: int) -> None:
    while counts:
        kind = first_kind(counts)
        row[at + kind] = scale * count(counts, kind)
        counts &= ~every(kind)


@compiled
def bonus_unit(game: Game) -> float:
    return 24.0 if game.is_tablanette else 1.0


@compiled
def split_gain(game: Game, replies: Any, kind: int) -> tuple[float, float]:
    """A kind's gain on a table without its bonus, in points, and the bonus in `bonus_unit`s."""
    whole = replies.gains[kind]
    if replies.sweepers & every(kind) == 0:
        return whole / FIFTHS, 0.0
    plain = replies.table_worth + worth(game, one(kind))
    return plain / FIFTHS, (whole - plain) / (FIFTHS * bonus_unit(game))


@compiled
def scaled_gain(game: Game, replies: Any, kind: int) -> float:
    plain, bonus = split_gain(game, replies, kind)
    return 0.3 * plain + (bonus if game.is_tablanette else 0.3 * bonus)


@compiled
def cards_in_play(game: Game) -> Counts:
    return counts_of(game.pack & ~game.seen)


@compiled
def most_cards_of_others(game: Game, side: int) -> int:
    most = 0
    for other in range(game.sides):
        if other != side and game.tally[CARDS, other] > most:
            most = game.tally[CARDS, other] + 0
    return most


@compiled
def cards_chance(game: Game, side: int, gained: int) -> float:
    """A rough chance of the points for cards, once the side has taken `gained` more."""
    own = game.tally[CARDS, side] + gained
    left = cards_left(game) - gained
    if game.is_tablanette:
        lead = 2 * (own + left / game.sides - TABLANETTE_MAJORITY + 0.5)
        is_won = own >= TABLANETTE_MAJORITY
        is_lost = own + left < TABLANETTE_MAJORITY
    else:
        lead = own - most_cards_of_others(game, side) + 0.0
        is_won = lead > left
        is_lost = lead + left <= 0
    if is_won or is_lost:
        return 1.0 if is_won else 0.0
    return 0.5 + 0.5 * lead / math.sqrt(lead * lead + 6.0 * left + 1)


@compiled
def card_worth(game: Game, side: int) -> float:
    """How much `cards_chance` hangs on one card, scaled to about 1."""
    now = cards_chance(game, side, 0)
    return 5 * (cards_chance(game, side, 2) - now) + 5 * (now - cards_chance(game, side, -2))


@compiled
def encode_progress(game: Game, seat: int, row: Array, at: int) -> None:
    """28 features: how far the deal has come, and how the seat's side stands."""
    side = side_of(game, seat)
    held = count_bits(game.hands[seat])
    row[at + held] = 1
    row[at + 7 + (seat - game.dealer - 1) % game.players] = 1
    whole_batch = game.players * game.batch_size
    row[at + 11 + min(3, (game.stock_size + whole_batch - 1) // whole_batch)] = 1
    if game.last_capturer != NOBODY:
        row[at + 15 + (side_of(game, game.last_capturer) - side) % game.sides] = 1
    row[at + 18] = game.last_sweep > 0
    chance = cards_chance(game, side, 0)
    row[at + 19] = 2 * chance - 1
    row[at + 20] = card_worth(game, side)
    row[at + 21] = chance == 1
    row[at + 22] = chance == 0
    row[at + 23] = game.tally[CARDS, side] / 20
    row[at + 24] = most_cards_of_others(game, side) / 20
    row[at + 25] = game.jacks_due
    row[at + 26] = card_points(game, cards_in_play(game)) / 16
    row[at + 27] = held / 4


@compiled
def encode_gains(game: Game, replies: Any, kinds: Counts, row: Array, at: int) -> None:
    for kind in range(KINDS):
        if replies.gains[kind] and count(kinds, kind):
            row[at + kind] = scaled_gain(game, replies, kind)


@compiled
def with_card(game: Game, sums: int, kind: int) -> int:
    """Bit s: this card, with cards that make one of `sums`, can sum to s."""
    if is_sweeping_jack(game, kind):
        return 0
    return (sums << VALUES[kind] | (sums << 1 if kind == ACE else 0)) & 0x7FFF


@compiled
def subset_sums(game: Game, cards: Counts) -> int:
    sums = 1
    while cards:
        kind = first_kind(cards)
        cards -= one(kind)
        sums |= with_card(game, sums, kind)
    return sums


@compiled
def values_of(game: Game, cards: Counts) -> int:
    """Bit s: one of these cards can count as s."""
    kinds = kind_bits(summable(game, cards))
    return _VALUES_OF_KINDS[kinds & 255, 0] | _VALUES_OF_KINDS[(kinds >> 8) & 255, 1]


@compiled
def best_kind(replies: Any, hand: Counts) -> int:
    """The hand's kind with the richest capture, or NO_KIND."""
    ranking = replies.ranking
    while ranking and count(hand, (ranking & 15) - 1) == 0:
        ranking >>= 4
    return (ranking & 15) - 1
