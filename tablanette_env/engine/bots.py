"""The three yardstick bots. Their play is fixed for good: every published margin rests on it."""

from typing import NamedTuple

from ..jit.arrays import Array
from ..jit.bits import lowest_bit, unsigned
from ..jit.compiler import compiled, dispatched, kernel
from ..jit.sharing import NO_ROW, Shares, first_row, next_row
from ..jit.streams import random_word
from . import family
from .cardsets import Counts
from .dealing import deal_batch_if_due
from .family import Table, legal_actions
from .play import make_move_of_kinds
from .replies import NextHand, cached_replies, next_hand, sum_replies
from .scoring import gain, worth
from .seating import draw_word
from .seats import Game
from .workspace import Work

BOT_NAMES = ("random", "greedy", "counter")
RANDOM, GREEDY, COUNTER = range(len(BOT_NAMES))
WORST = -(1 << 62)


class Choice(NamedTuple):
    value: int
    tie_break: int
    kind: int
    taken: Counts


@dispatched
def make_bot_move(game: Game, bot: int, actions: int, word: int, work: Work) -> None:
    """Let `bot` make the next move, given `legal_actions`. One word holds all its randomness.

    This default weighs every move, so it is for games that have few.
    """
    table = family.table_now(game)
    best = Choice(WORST, 0, 0, 0)
    kinds = family.kind_bits(game, family.counts_of(game, game.hands[unsigned(game.to_move)]))
    capturing = kinds & family.capturing_kinds(game, table)
    kinds = capturing if capturing and bot == GREEDY else kinds
    reply = next_hand(game) if bot == COUNTER else NextHand(0, 0, 0, 0)
    while kinds:
        kind = lowest_bit(kinds)
        found = 0
        kinds &= kinds - 1
        if (capturing >> kind) & 1:
            found = family.list_captures(game, kind, table, work.captures, work.slots, work)
        for index in range(0 if found and game.must_capture else -1, found):
            taken = work.captures[index] if index >= 0 else 0
            value = bot_value(game, bot, reply, kind, table, taken, best.value, work)
            best = better(best, value, kind, taken, word)
    make_move_of_kinds(game, best.kind, best.taken)


@compiled
def bot_value(
    game: Game,
    bot: int,
    reply: NextHand,
    kind: int,
    table: Table,
    taken: Counts,
    to_beat: int,
    work: Work,
) -> int:
    """What `bot` makes of a move. A value below `to_beat` may be too high, but stays below it."""
    if bot == COUNTER:
        return counter_value(game, reply, kind, table, taken, to_beat, work)
    if bot == GREEDY:
        return gain(game, kind, table, taken) if taken else -worth(game, family.one(game, kind))
    return 0


@compiled
def better(best: Choice, value: int, kind: int, taken: Counts, word: int) -> Choice:
    tie_break = draw_for(word, kind, taken)
    wins = (value > best.value) | ((value == best.value) & (tie_break > best.tie_break))
    return Choice(value, tie_break, kind, taken) if wins else best


@compiled
def draw_for(word: int, kind: int, taken: Counts) -> int:
    """Each move draws a number, so the order in which moves are tried cannot decide a tie."""
    return random_word(random_word(word, kind), taken)


@compiled
def counter_value(
    game: Game, reply: NextHand, kind: int, table: Table, taken: Counts, to_beat: int, work: Work
) -> int:
    """Gain - 0.8 * the expected gain of the best reply, scaled to a whole number."""
    own = 5 * reply.hands * gain(game, kind, table, taken)
    if own < to_beat:
        return own
    after = family.table_after(game, table, kind, taken)
    return own - 4 * sum_replies(game, reply, cached_replies(game, after, work), work).gain


@kernel
def make_bot_moves(
    games: Array, where: Array, bot: int, rng: Array, work: Array, shares: Shares
) -> None:
    row = first_row(shares)
    while row != NO_ROW:
        game = games[where[row]]
        let_bot_move(game, bot, legal_actions(game), rng[where[row]], work[0])
        row = next_row(shares, row)


@compiled
def let_bot_move(game: Game, bot: int, actions: int, rng: Array, work: Work) -> None:
    make_bot_move(game, bot, actions, draw_word(rng, unsigned(game.to_move)), work)
    deal_batch_if_due(game)
