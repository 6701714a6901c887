"""Writes the `lookahead` observation, with an entry for each legal action.

The default features serve any family whose replies are the default ones. They go by rank, and none
is negative. Any change here needs a new version, and new weights.
"""

from ..jit.arrays import Array
from ..jit.bits import count_bits, lowest_bit
from ..jit.compiler import compiled, dispatched, kernel
from ..jit.sharing import NO_ROW, Shares, first_row, next_row
from . import family
from .cards import RANKS, only
from .cardsets import Counts
from .matches import CARDS, deal_is_over, score
from .opening import moves_in_batch
from .play import make_move_of_kinds
from .replies import (
    NextHand,
    best_gain,
    bonus_of,
    cached_replies,
    drawn_from,
    gain_of,
    next_hand,
    rank_replies,
    sum_replies,
)
from .scoring import gain, gain_unit, points_to_come, sweep_bonus, worth
from .seats import NOBODY, Game, next_seat, side_of
from .workspace import Work

_BY_RANK = len(RANKS)
PILE_FEATURES = 11
_PER_GAIN = 1 / 12  # brings a good capture near 1
_TELLING_GAIN = 4  # A seat that passed up more than this is taken to lack the card.

# Where the position's features begin. The first three have a count and a worth for each rank, and
# _PASSED and _PLAYED have a place for each rank and other seat.
_HAND, _TABLE, _UNSEEN, _PASSED = range(0, 8 * _BY_RANK, 2 * _BY_RANK)
_PILES = _PASSED + 3 * _BY_RANK
_PROGRESS = _PILES + 2 * PILE_FEATURES
_PLAYED = _PROGRESS + 14

# Likewise for a move, after some single numbers
_CARD, _TAKEN, _LEFT, _KEPT, _THREATS, _FOLLOW_UPS, _NEW_PILES = range(28, 119, _BY_RANK)


@kernel
def observe_lookahead(
    games: Array,
    where: Array,
    starts: Array,
    actions: Array,
    beliefs: Array,
    states: Array,
    rows: Array,
    work: Array,
    shares: Shares,
) -> None:
    """Fill zeroed `states`, a row for each game, and `rows`, one for each entry.

    `beliefs` is (m, MAX_SEATS, 2 * kinds) log-weights, and zeros make all unseen cards alike.
    """
    row = first_row(shares)
    while row != NO_ROW:
        first = starts[row]
        end = starts[row + 1]
        game = games[where[row]]
        write_lookahead(
            game, actions[first:end], beliefs[row], states[row], rows[first:end], work[0]
        )
        row = next_row(shares, row)


@dispatched
def write_lookahead(
    game: Game, actions: Array, beliefs: Array, state: Array, rows: Array, work: Work
) -> None:
    """This default reads no `beliefs`. Its clues to a hand are the captures that were passed up."""
    reply = likely = next_hand(game)
    possible = _encode_batch(game, reply.unseen, state, work)
    if game.hands[next_seat(game, game.to_move)] and family.size(game, possible) >= reply.drawn:
        likely = drawn_from(game, possible, reply.drawn)
    _encode_state(game, reply.unseen, state)
    margin = _expected_margin(game, side_of(game, game.to_move))
    for entry in range(len(actions)):
        kind, taken = family.richest_move(game, actions[entry], work)
        _encode_move(game, kind, taken, reply, likely, rows[entry], work)
        _encode_outcome(game, kind, taken, margin, rows[entry], work)


@dispatched
def encode_pile(game: Game, side: int, row: Array, at: int) -> None:
    """Up to PILE_FEATURES, of how the side stands for the points that the deal's end settles."""
    row[at] = game.tally[CARDS, side] / 26
    row[at + 1] = points_to_come(game, side) / 3


@compiled
def _encode_piles(game: Game, seat: int, row: Array, at: int) -> None:
    if not deal_is_over(game):
        encode_pile(game, side_of(game, seat), row, at)
        encode_pile(game, side_of(game, next_seat(game, seat)), row, at + PILE_FEATURES)


@compiled
def _encode_cards(game: Game, counts: Counts, has_worth: bool, row: Array, at: int) -> None:
    kinds = family.kind_bits(game, counts)
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        place = at + family.rank_of(game, kind)
        copies = family.count(game, counts, kind)
        row[place] += 0.5 * copies
        if has_worth:
            row[place + _BY_RANK] += 0.5 * _PER_GAIN * copies * worth(game, family.one(game, kind))


@compiled
def _encode_state(game: Game, unseen: Counts, row: Array) -> None:
    seat = game.to_move
    _encode_cards(game, family.counts_of(game, game.hands[seat]), True, row, _HAND)
    _encode_cards(game, family.counts_of(game, game.table), True, row, _TABLE)
    _encode_cards(game, unseen, True, row, _UNSEEN)
    _encode_piles(game, seat, row, _PILES)
    held = count_bits(game.hands[seat])
    row[_PROGRESS + min(held, 5) - 1] = 1
    row[_PROGRESS + 5] = held / 6
    row[_PROGRESS + 6] = game.stock_size / 36
    row[_PROGRESS + 7] = game.stock_size == 0
    row[_PROGRESS + 8 + (seat - game.dealer - 1) % game.players] = 1
    if game.last_capturer != NOBODY:
        row[_PROGRESS + 12 + (side_of(game, game.last_capturer) != side_of(game, seat))] = 1


@compiled
def _encode_batch(game: Game, unseen: Counts, row: Array, work: Work) -> Counts:
    """The other seats' moves in this batch. Returns the unseen cards that the next may hold."""
    cards = game.table
    possible = unseen
    for back in range(1, moves_in_batch(game) + 1):
        number = game.moves_made - back
        later = -back % game.players
        card = game.played[number] + 0
        captured = game.captured[number]
        cards = (cards | captured) & ~only(card)
        if later == 0:
            continue
        table = family.table_before(game, cards, number)
        played = family.kind_of(game, card)
        at = (later - 1) * _BY_RANK
        row[_PLAYED + at + family.rank_of(game, played)] += 0.5
        made = gain(game, played, table, family.counts_of(game, captured))
        replies = work.memo[cached_replies(game, table, work)]
        for place in range(rank_replies(replies, work)):
            kind = work.ranking[place]
            passed = gain_of(replies, kind) - made
            if passed <= 0:
                break
            if family.count(game, unseen, kind):
                index = _PASSED + at + family.rank_of(game, kind)
                row[index] = max(row[index] + 0.0, min(2.0, _PER_GAIN * passed))
                if later == 1 and passed > _TELLING_GAIN and not family.takes_any_table(game, kind):
                    possible -= family.count(game, possible, kind) * family.one(game, kind)
    return possible


@compiled
def _encode_move(
    game: Game, kind: int, taken: Counts, reply: NextHand, likely: NextHand, row: Array, work: Work
) -> None:
    table = family.table_now(game)
    card = family.one(game, kind)
    after = family.table_after(game, table, kind, taken)
    hand = family.counts_of(game, game.hands[game.to_move]) - card
    _encode_cards(game, taken, False, row, _TAKEN)
    _encode_cards(game, after, False, row, _LEFT)
    _encode_cards(game, hand, False, row, _KEPT)
    rank = family.rank_of(game, kind)
    row[_CARD + rank] = 1
    row[0], row[1] = taken != 0, _PER_GAIN * gain(game, kind, table, taken)
    row[2] = 0 if after else _PER_GAIN * gain_unit(game) * sweep_bonus(game, kind, table)
    row[3], row[4] = family.size(game, taken) / 4, _PER_GAIN * worth(game, card)
    row[5], row[6] = family.size(game, after) / 6, _PER_GAIN * worth(game, after)
    row[7], row[8], row[9] = after == 0, family.takes_any_table(game, kind), row[_KEPT + rank]
    memo = cached_replies(game, after, work)
    row[10] = _PER_GAIN * best_gain(game, hand, memo, work)
    _encode_replies(game, reply, memo, row, 11, work)
    _encode_replies(game, likely, memo, row, 15, work)
    replies = work.memo[memo]
    share = reply.drawn / max(1, family.size(game, reply.unseen))
    for place in range(rank_replies(replies, work)):
        other = work.ranking[place]
        at = family.rank_of(game, other)
        value = _PER_GAIN * gain_of(replies, other)
        unseen = family.count(game, reply.unseen, other)
        held = family.count(game, hand, other)
        row[_THREATS + at] += share * unseen * value
        row[19] += unseen / 8
        if bonus_of(replies, other):
            row[20] += unseen / 2
            row[21] += held
        if held:
            row[_FOLLOW_UPS + at] = max(row[_FOLLOW_UPS + at] + 0.0, value)
            row[22] += held / 2


@compiled
def _encode_replies(game: Game, hand: NextHand, memo: int, row: Array, at: int, work: Work) -> None:
    sums = sum_replies(game, hand, memo, work)
    row[at] = _PER_GAIN * sums.gain / hand.hands
    row[at + 1] = _PER_GAIN * gain_unit(game) * sums.bonus / hand.hands
    row[at + 2] = sums.can_capture / hand.hands
    row[at + 3] = sums.can_sweep / hand.hands


@compiled
def _encode_outcome(
    game: Game, kind: int, taken: Counts, margin: float, row: Array, work: Work
) -> None:
    work.one_game[0] = game
    after = work.one_game[0]
    make_move_of_kinds(after, kind, taken)
    _encode_piles(after, game.to_move, row, _NEW_PILES)
    change = _expected_margin(after, side_of(game, game.to_move)) - margin
    row[23 + (change < 0)] = _PER_GAIN * gain_unit(game) * abs(change)
    row[25] = after.to_move == NOBODY


@compiled
def _expected_margin(game: Game, side: int) -> float:
    margin = 0.0
    for other in range(game.sides):
        points = score(game.tally, other) + (
            0.0 if deal_is_over(game) else points_to_come(game, other)
        )
        margin += points if other == side else -points / (game.sides - 1)
    return margin
