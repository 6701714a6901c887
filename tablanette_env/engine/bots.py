"""The three yardstick bots. Their play is fixed for good: every published margin rests on it."""

from .actions import CAPTURE, TRAIL, apply_action, legal_actions
from .bits import count_bits, lowest_bit
from .captures import list_captures, richest_capture
from .cardsets import Counts, counts_of, every, first_kind, one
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


@compiled
def make_bot_move(game: Game, bot: int, word: int, work: Work) -> None:
    """Let `bot` make the next move, with all its luck taken from one random word."""
    if bot == RANDOM:
        step = 0
        while not apply_action(game, _random_action(game, random_word(word, step))):
            step += 1
    else:
        kind, taken = _best_move(game, bot, word, work)
        make_move_of_kinds(game, kind, taken)


@compiled
def _random_action(game: Game, word: int) -> int:
    actions = legal_actions(game)
    for _ in range(below(word, count_bits(actions))):
        actions &= actions - 1
    return lowest_bit(actions)


@compiled
def _best_move(game: Game, bot: int, word: int, work: Work) -> tuple[int, Counts]:
    actions = legal_actions(game)
    table = counts_of(game.table)
    reply = next_hand(game) if bot == COUNTER else NextHand(0, 0, False, 0)
    best_rating, best_lot, best_kind, best_taken = _WORST, 0, 0, 0
    hand = game.hands[game.to_move]
    while hand:
        kind = first_kind(hand)
        hand &= ~every(kind)
        captures = _candidates(game, kind, table, work) if (actions >> (CAPTURE + kind)) & 1 else 0
        trails = (actions >> (TRAIL + kind)) & 1
        # Late captures tend to be rich, and a good rating found early spares work. -1 is the trail.
        for index in range(captures - 1, -1 - trails, -1):
            taken = work.captures[index] if index >= 0 else 0
            if bot == GREEDY:
                rating = gain(game, kind, table, taken) if taken else -card_points(game, one(kind))
            else:
                rating = _counter_rating(game, reply, kind, table, taken, best_rating, work)
            if rating >= best_rating:
                # A lot for each move, so the order in which moves are tried cannot decide a tie
                lot = random_word(random_word(word, kind), taken)
                if rating > best_rating or lot > best_lot:
                    best_rating, best_lot, best_kind, best_taken = rating, lot, kind, taken
    return best_kind, best_taken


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
