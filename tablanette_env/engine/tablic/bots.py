"""The yardstick bots in Tablić and Tablanette, where a card can have millions of captures."""

from ...jit.bits import count_bits, highest_bit, lowest_bit
from ...jit.compiler import compiled, implements
from ...jit.streams import below, random_word
from .. import bots
from ..bots import COUNTER, RANDOM, WORST, Choice, better, counter_value, draw_for
from ..cardsets import Counts, counts_of
from ..family import apply_action, legal_actions
from ..play import make_move_of_kinds
from ..scoring import gain
from ..seats import Game
from ..workspace import CAPTURES_WEIGHED, Work
from .captures import list_captures, richest_capture
from .groups import all_groups_at_once, summable
from .layout import CAPTURE, TRAIL
from .replies import next_hand
from .scoring import WORTHLESS_KINDS, is_sweeping_jack, two_point_kinds
from .state import GAME
from .values import VALUES


@implements(bots.make_bot_move, GAME)
def make_bot_move(game: Game, bot: int, actions: int, word: int, work: Work) -> None:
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
def _greedy_trail(game: Game, kinds: int, word: int) -> Choice:
    """A card with the fewest points."""
    worthless = kinds & WORTHLESS_KINDS
    cheap = kinds & ~two_point_kinds(game)
    kinds = worthless if worthless else cheap if cheap else kinds
    best = 0
    highest = -1
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        tie_break = draw_for(word, kind, 0)
        best, highest = (kind, tie_break) if tie_break > highest else (best, highest)
    return Choice(0, highest, best, 0)


@compiled
def _greedy_capture(game: Game, kinds: int, word: int, work: Work) -> Choice:
    table = counts_of(game.table)
    best = Choice(WORST, 0, 0, 0)
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        taken = all_groups_at_once(summable(game, table), VALUES[kind])
        if taken and not is_sweeping_jack(game, kind):
            if kinds == 0 and best.taken == 0:
                return Choice(0, 0, kind, taken)
            best = better(best, gain(game, kind, table, taken), kind, taken, word)
            continue
        for index in range(_candidates(game, kind, table, work)):
            taken = work.captures[index]
            best = better(best, gain(game, kind, table, taken), kind, taken, word)
    return best


@compiled
def _counter_move(game: Game, actions: int, word: int, work: Work) -> Choice:
    table = counts_of(game.table)
    best = Choice(WORST, 0, 0, 0)
    reply = next_hand(game)
    # Late captures tend to be rich, and a good value found early spares work.
    while actions:
        action = highest_bit(actions)
        actions ^= 1 << action
        kind = action - (CAPTURE if action >= CAPTURE else TRAIL)
        for index in range(_candidates(game, kind, table, work) if action >= CAPTURE else 1, 0, -1):
            taken = work.captures[index - 1] if action >= CAPTURE else 0
            value = counter_value(game, reply, kind, table, taken, best.value, work)
            best = better(best, value, kind, taken, word)
    return best


@compiled
def _candidates(game: Game, kind: int, table: Counts, work: Work) -> int:
    """List a card's captures in `work.captures`. A list that is cut short ends with the richest."""
    found = list_captures(game, kind, table, work.captures, work.slots, work)
    if found > CAPTURES_WEIGHED:
        work.captures[CAPTURES_WEIGHED] = richest_capture(game, kind, table, work)
    return found
