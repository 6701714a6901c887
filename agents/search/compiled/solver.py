"""Alpha-beta over the last batch of a two-player deal, with a transposition table.

It is negamax, on an explicit stack because Numba cannot cache recursion reliably. A value is the
deal's final margin for the seat to move, or its payoff where a table of those is given.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import (
    CAPTURES_WEIGHED,
    CARDS,
    MOVE,
    NOBODY,
    Game,
    Work,
    family,
    list_moves,
    room_for,
)
from tablanette_env.jit.arrays import Array, per_thread
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import random_word

UNSOLVED = 1 << 20
_OPEN = UNSOLVED + 1  # the position has moves left to try
_INFINITY = 1 << 16
_PLIES = 12  # no game for two deals more than six cards each
_ENTRIES = 1 << 15

_FRAME = np.dtype([(name, np.int64) for name in ("beta", "best", "best_move", "listed", "tried")])
# Positions are stored whole, so none can be mistaken for another. Bounds are on the margin still
# to come, which lets paths that scored differently on the way share an entry.
_ENTRY = np.dtype(
    [
        *((name, np.int64) for name in ("hand", "other_hand", "table", "rest", "search", "taken")),
        *((name, np.int32) for name in ("low", "high", "kind", "unused")),
    ]
)
_STATUS = np.dtype([("search", np.int64), ("spent", np.int64), ("by_margin", np.int64)])
BY_MARGIN = np.zeros((0, 0), np.int16)  # as `payoffs`


def new_buffers(record: np.dtype, entries: int = _ENTRIES) -> tuple[Array, ...]:
    """The `buffers` of `solve`, with a power of two of `entries`. None affects a later result."""
    return (
        np.zeros(_PLIES + 1, record),
        np.zeros(_PLIES, _FRAME),
        np.zeros((_PLIES, room_for(CAPTURES_WEIGHED, _PLIES // 2)), MOVE),
        np.zeros(entries, _ENTRY),
        np.zeros(1, _STATUS),
    )


@functools.cache
def scratch_for(record: np.dtype) -> Callable[[], tuple[Array, ...]]:
    return per_thread(functools.partial(new_buffers, record))


@kernel
def solve(
    games: Array, limit: int, payoffs: Array, buffers: tuple[Array, ...], work: Array
) -> tuple[int, int, int]:
    """(value, kind, taken) of the best move, or UNSOLVED once `limit` moves have been listed.

    `payoffs` has seat 0's for each pair of final scores, and seat 1 gets its negative.
    """
    forget(buffers)
    guess = _payoff(games[0], games[0].to_move, payoffs)
    return solve_from(games[0], guess, limit, payoffs, buffers, work[0])


@compiled
def forget(buffers: tuple[Array, ...]) -> None:
    """Empty the transposition table."""
    buffers[4][0].search += 1


@compiled
def solve_from(
    game: Game, value: int, limit: int, payoffs: Array, buffers: tuple[Array, ...], work: Work
) -> tuple[int, int, int]:
    """`solve`, from a guess at the value. The move is right only if the table was empty."""
    stack, frames, moves, _, statuses = buffers
    status = statuses[0]
    status.spent = 0
    status.by_margin = len(payoffs) == 0
    stack[0] = game
    # MTD(f): each search asks only whether the value reaches `beta`, which cuts far more.
    low = -_INFINITY
    high = _INFINITY
    kind = 0
    taken = 0
    while low < high:
        beta = value + 1 if value == low else value
        value = _search(beta, limit, payoffs, buffers, work)
        if value == UNSOLVED:
            return UNSOLVED, 0, 0
        if value < beta:
            high = value
        else:
            best = moves[0, frames[0].best_move]
            low = value
            kind = best.kind
            taken = best.taken
    return low, kind, taken


@compiled
def _search(beta: int, limit: int, payoffs: Array, buffers: tuple[Array, ...], work: Work) -> int:
    """A lower bound on the value of `stack[0]` if that reaches `beta`, and else an upper one."""
    stack, frames, moves, entries, statuses = buffers
    status = statuses[0]
    depth = 0
    while True:
        game = stack[depth]
        if game.to_move == NOBODY:
            value = _payoff(game, (stack[0].to_move + depth) & 1, payoffs)
        else:
            value = _expand(game, beta, frames[depth], moves[depth], entries, status, work)
        if value == UNSOLVED or status.spent > limit:
            return UNSOLVED
        while value != _OPEN and depth > 0:
            depth -= 1
            value = _back_up(stack[depth], -value, frames[depth], moves[depth], entries, status)
        frame = frames[depth]
        if value != _OPEN:
            return value

        move = _next_move(frame, moves[depth])
        beta = 1 - frame.beta
        stack[depth + 1] = stack[depth]
        depth += 1
        engine.make_move_of_kinds(stack[depth], move.kind, move.taken)


@compiled
def _margin(game: Game, seat: int) -> int:
    return engine.score(game.tally, seat) - engine.score(game.tally, 1 - seat)


@compiled
def _payoff(game: Game, seat: int, payoffs: Array) -> int:
    if len(payoffs) == 0:
        return _margin(game, seat)
    most = len(payoffs) - 1
    first = engine.score(game.tally, 0)
    second = engine.score(game.tally, 1)
    return (1 - 2 * seat) * payoffs[min(most, first), min(most, second)]


@compiled
def _margin_so_far(game: Game, status: Any) -> int:
    """The part of the value that entries leave out. Payoffs do not add up, so they have none."""
    return _margin(game, game.to_move) if status.by_margin else 0


@compiled
def _entry(game: Game, entries: Array, status: Any) -> Any:
    """The position's entry, made blank if its place held another."""
    hand, other_hand, table = family.position_key(game)
    rest = game.tally[CARDS, 0] | game.tally[CARDS, 1] << 8 | (game.last_capturer + 1) << 16
    rest |= game.last_sweep << 24
    if not status.by_margin:
        rest |= (engine.score(game.tally, 0) + 0) << 36 | (engine.score(game.tally, 1) + 0) << 48
    place = random_word(random_word(random_word(hand, other_hand), table), rest)
    entry = entries[place & (len(entries) - 1)]
    is_same = entry.hand == hand and entry.other_hand == other_hand and entry.table == table
    if not (is_same and entry.rest == rest and entry.search == status.search):
        entry.hand = hand
        entry.other_hand = other_hand
        entry.table = table
        entry.rest = rest
        entry.search = status.search
        entry.low = -_INFINITY
        entry.high = _INFINITY
        entry.kind = -1
    return entry


@compiled
def _expand(
    game: Game, beta: int, frame: Any, moves: Array, entries: Array, status: Any, work: Work
) -> int:
    """The position's value if the table settles it. Otherwise list its moves, and return _OPEN."""
    entry = _entry(game, entries, status)
    so_far = _margin_so_far(game, status)
    if so_far + entry.low >= beta:
        return so_far + entry.low
    if so_far + entry.high < beta:
        return so_far + entry.high

    listed, is_whole = list_moves(game, CAPTURES_WEIGHED, moves, work)
    if not is_whole:
        return UNSOLVED
    status.spent += listed
    frame.beta = beta
    frame.best = -_INFINITY
    frame.listed = listed
    frame.tried = 0
    table = family.table_now(game)
    for index in range(listed):
        move = moves[index]
        if move.kind == entry.kind and move.taken == entry.taken:
            move.value = _INFINITY
        else:
            move.value = _priority(game, move.kind, table, move.taken, work)
    return _OPEN


@compiled
def _priority(game: Game, kind: int, table: int, taken: int, work: Work) -> int:
    """Moves are tried in the order of their gain less that of the best reply."""
    priority = engine.gain(game, kind, table, taken)
    hand = family.counts_of(game, game.hands[1 - game.to_move])
    if family.size(game, hand) > 3:  # nearer the end, looking at the reply costs more than it saves
        after = family.table_after(game, table, kind, taken)
        priority -= engine.best_gain(game, hand, engine.cached_replies(game, after, work), work)
    return priority


@compiled
def _next_move(frame: Any, moves: Array) -> Any:
    """The most promising untried move. Most nodes are cut early, so this beats sorting."""
    best = frame.tried
    for index in range(frame.tried + 1, frame.listed):
        if moves[index].value > moves[best].value:
            best = index
    move = moves[frame.tried]
    other = moves[best]
    move.kind, other.kind = other.kind, move.kind
    move.taken, other.taken = other.taken, move.taken
    move.value, other.value = other.value, move.value
    frame.tried += 1
    return move


@compiled
def _back_up(game: Game, value: int, frame: Any, moves: Array, entries: Array, status: Any) -> int:
    """Take in the value of the move just tried. Returns the position's value, or _OPEN."""
    if value > frame.best:
        frame.best, frame.best_move = value, frame.tried - 1
    if frame.best < frame.beta and frame.tried < frame.listed:
        return _OPEN
    entry = _entry(game, entries, status)
    to_come = frame.best - _margin_so_far(game, status)
    if frame.best >= frame.beta:
        entry.low = to_come
        entry.kind = moves[frame.best_move].kind
        entry.taken = moves[frame.best_move].taken
    else:
        entry.high = to_come
    return frame.best
