"""The three yardstick bots. Their play is fixed for good: every published margin rests on it."""

from typing import NamedTuple

from ...jit.arrays import Array
from ...jit.bits import count_bits, highest_bit, lowest_bit, unsigned
from ...jit.compiler import compiled, kernel
from ...jit.sharing import NO_ROW, Shares, first_row, next_row
from ...jit.streams import below, random_word
from ..dealing import deal_batch_if_due
from ..seating import draw_word
from ..seats import Game
from .actions import apply_action, legal_actions
from .captures import list_captures, richest_capture
from .cardsets import VALUES, Counts, counts_of, one
from .groups import all_groups_at_once, summable
from .layout import CAPTURE, TRAIL
from .play import make_move_of_kinds
from .replies import NextHand, cached_replies, gain, next_hand, sum_replies
from .scoring import WORTHLESS_KINDS, is_sweeping_jack, two_point_kinds
from .workspace import CAPTURES_WEIGHED, Work

BOT_NAMES = ("random", "greedy", "counter")
RANDOM, GREEDY, COUNTER = range(len(BOT_NAMES))

_WORST = -(1 << 62)


class _Choice(NamedTuple):
    value: int
    tie_break: int
    kind: int
    taken: Counts


@compiled
def make_bot_move(game: Game, bot: int, actions: int, word: int, work: Work) -> None:
    """Let `bot` make the next move, given `legal_actions`. One word holds all its randomness."""
    if bot == RANDOM:
        step = 0
        while not apply_action(game, _random_action(actions, random_word(word, step))):
            actions = legal_actions(game)
            step += 1
        return
    if bot == COUNTER:
        best = _counter_move(game, actions, word, work)
    elif actions >> CAPTURE:  # any capture gains more than a trail
        best = _greedy_capture(game, actions >> CAPTURE, word, work)
    else:
        best = _greedy_trail(game, actions >> TRAIL, word)
    make_move_of_kinds(game, best.kind, best.taken)


@compiled
def _random_action(actions: int, word: int) -> int:
    for _ in range(below(word, count_bits(actions))):
        actions &= actions - 1
    return lowest_bit(actions)


@compiled
def _greedy_trail(game: Game, kinds: int, word: int) -> _Choice:
    """A card with the fewest points."""
    worthless, cheap = kinds & WORTHLESS_KINDS, kinds & ~two_point_kinds(game)
    kinds = worthless if worthless else cheap if cheap else kinds
    best, highest = 0, -1
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        tie_break = _tie_break(word, kind, 0)
        best, highest = (kind, tie_break) if tie_break > highest else (best, highest)
    return _Choice(0, highest, best, 0)


@compiled
def _greedy_capture(game: Game, kinds: int, word: int, work: Work) -> _Choice:
    table, best = counts_of(game.table), _Choice(_WORST, 0, 0, 0)
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        taken = all_groups_at_once(summable(game, table), VALUES[kind])
        if taken and not is_sweeping_jack(game, kind):
            if kinds == 0 and best.taken == 0:
                return _Choice(0, 0, kind, taken)
            best = _better(best, gain(game, kind, table, taken), kind, taken, word)
            continue
        for index in range(_candidates(game, kind, table, work)):
            taken = work.captures[index]
            best = _better(best, gain(game, kind, table, taken), kind, taken, word)
    return best


@compiled
def _counter_move(game: Game, actions: int, word: int, work: Work) -> _Choice:
    table, best = counts_of(game.table), _Choice(_WORST, 0, 0, 0)
    reply = next_hand(game)
    # Late captures tend to be rich, and a good value found early spares work.
    while actions:
        action = highest_bit(actions)
        actions ^= 1 << action
        kind = action - (CAPTURE if action >= CAPTURE else TRAIL)
        for index in range(_candidates(game, kind, table, work) if action >= CAPTURE else 1, 0, -1):
            taken = work.captures[index - 1] if action >= CAPTURE else 0
            value = _counter_value(game, reply, kind, table, taken, best.value, work)
            best = _better(best, value, kind, taken, word)
    return best


@compiled
def _better(best: _Choice, value: int, kind: int, taken: Counts, word: int) -> _Choice:
    tie_break = _tie_break(word, kind, taken)
    wins = (value > best.value) | ((value == best.value) & (tie_break > best.tie_break))
    return _Choice(value, tie_break, kind, taken) if wins else best


@compiled
def _tie_break(word: int, kind: int, taken: Counts) -> int:
    """Each move draws a number, so the order in which moves are tried cannot decide a tie."""
    return random_word(random_word(word, kind), taken)


@compiled
def _candidates(game: Game, kind: int, table: Counts, work: Work) -> int:
    """List a card's captures in `work.captures`. A list that is cut short ends with the richest."""
    found = list_captures(game, kind, table, work.captures, work.slots, work)
    if found > CAPTURES_WEIGHED:
        work.captures[CAPTURES_WEIGHED] = richest_capture(game, kind, table, work)
    return found


@compiled
def _counter_value(
    game: Game, reply: NextHand, kind: int, table: Counts, taken: Counts, to_beat: int, work: Work
) -> int:
    """Gain - 0.8 * the expected gain of the best reply, scaled to a whole number."""
    own = 5 * reply.hands * gain(game, kind, table, taken)
    if own < to_beat:
        return own
    after = table - taken if taken else table + one(kind)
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
