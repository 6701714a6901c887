"""The three yardstick bots. Their play is fixed for good: every published margin rests on it."""

from typing import NamedTuple

from .actions import CAPTURE, TRAIL, apply_action, legal_actions
from .bits import count_bits, highest_bit, lowest_bit
from .captures import list_captures, richest_capture
from .cardsets import Counts, counts_of, one
from .compiler import compiled
from .play import make_move_of_kinds
from .replies import NextHand, gain, next_hand, outlook, recall
from .scoring import card_points
from .state import Game
from .streams import below, random_word
from .workspace import CAPTURES_WEIGHED, Work

BOT_NAMES = ("random", "greedy", "counter")
RANDOM, GREEDY, COUNTER = range(len(BOT_NAMES))
NO_BOT = -1

_WORST = -(1 << 62)


class _Choice(NamedTuple):
    rating: int
    lot: int
    kind: int
    taken: Counts


@compiled
def make_bot_move(game: Game, bot: int, word: int, work: Work) -> None:
    """Let `bot` make the next move, with all its luck taken from one random word."""
    if bot == RANDOM:
        step = 0
        while not apply_action(game, _random_action(game, random_word(word, step))):
            step += 1
    else:
        best = _greedy_move(game, word, work) if bot == GREEDY else _counter_move(game, word, work)
        make_move_of_kinds(game, best.kind, best.taken)


@compiled
def _random_action(game: Game, word: int) -> int:
    actions = legal_actions(game)
    for _ in range(below(word, count_bits(actions))):
        actions &= actions - 1
    return lowest_bit(actions)


@compiled
def _greedy_move(game: Game, word: int, work: Work) -> _Choice:
    """Any capture gains more than a trail."""
    actions, table, best = legal_actions(game), counts_of(game.table), _Choice(_WORST, 0, 0, 0)
    captors = actions >> CAPTURE
    kinds = captors or actions >> TRAIL
    while kinds:
        kind = lowest_bit(kinds)
        kinds &= kinds - 1
        if not captors:
            best = _better(best, -card_points(game, one(kind)), kind, 0, word)
            continue
        found = _candidates(game, kind, table, work)
        if found == 1 and captors == 1 << kind:
            return _Choice(0, 0, kind, work.captures[0])
        for index in range(found):
            taken = work.captures[index]
            best = _better(best, gain(game, kind, table, taken), kind, taken, word)
    return best


@compiled
def _counter_move(game: Game, word: int, work: Work) -> _Choice:
    actions, table, best = legal_actions(game), counts_of(game.table), _Choice(_WORST, 0, 0, 0)
    reply = next_hand(game)
    # Late captures tend to be rich, and a good rating found early spares work.
    while actions:
        action = highest_bit(actions)
        actions ^= 1 << action
        kind = action - (CAPTURE if action >= CAPTURE else TRAIL)
        for index in range(_candidates(game, kind, table, work) if action >= CAPTURE else 1, 0, -1):
            taken = work.captures[index - 1] if action >= CAPTURE else 0
            rating = _counter_rating(game, reply, kind, table, taken, best.rating, work)
            best = _better(best, rating, kind, taken, word)
    return best


@compiled
def _better(best: _Choice, rating: int, kind: int, taken: Counts, word: int) -> _Choice:
    """Each move has a lot, so the order in which moves are tried cannot decide a tie."""
    lot = random_word(random_word(word, kind), taken)
    wins = (rating > best.rating) | ((rating == best.rating) & (lot > best.lot))
    return _Choice(rating, lot, kind, taken) if wins else best


@compiled
def _candidates(game: Game, kind: int, table: Counts, work: Work) -> int:
    """List a card's captures in `work.captures`. A list that is cut short ends with the richest."""
    found = list_captures(game, kind, table, work.captures, work.slots, work)
    if found > CAPTURES_WEIGHED:
        work.captures[CAPTURES_WEIGHED] = richest_capture(game, kind, table, work)
    return found


@compiled
def _counter_rating(
    game: Game, reply: NextHand, kind: int, table: Counts, taken: Counts, to_beat: int, work: Work
) -> int:
    """Gain - 0.8 * the expected gain of the best reply, scaled to a whole number."""
    own = 5 * reply.hands * gain(game, kind, table, taken)
    if own < to_beat:
        return own
    after = table - taken if taken else table + one(kind)
    return own - 4 * outlook(game, reply, recall(game, after, work), work).gain
