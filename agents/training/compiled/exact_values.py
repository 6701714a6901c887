"""The endgame solver as a teacher: of the critic, and of the ending network."""

from typing import NamedTuple

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import DEAL_LENGTH, NOBODY, Game, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import lowest_bit
from tablanette_env.jit.compiler import compiled
from tablanette_env.jit.streams import below

from ...players.champion.compiled import network
from ...players.champion.compiled.network import copy_into, inputs_at
from ...players.champion.compiled.state import Context, Position, value_scale
from ...players.search.compiled.solver import (
    BY_MARGIN,
    NO_BOUNDS,
    UNSOLVED,
    forget,
    new_buffers,
    solve_from,
)

MOVES_SOLVED = 8  # of one position. Few have more.
MAX_REGRET = 4  # in scaled points. Proving how much more a move loses would double the cost.
_ALWAYS_SOLVED = 9  # cards left
_ENTRIES = 1 << 14
_LIMIT = 100_000  # moves listed

ENDING_SAMPLE = np.dtype(
    [
        ("state", np.float32, (network.STATE_INPUTS,)),
        ("moves", np.float32, (MOVES_SOLVED, network.MOVE_INPUTS)),
        # What each loses beside the best move, up to MAX_REGRET. -1 marks a row with no move.
        ("regrets", np.float32, (MOVES_SOLVED,)),
    ]
)


class Solver(NamedTuple):
    payoffs: Array
    buffers: tuple[Array, ...]
    after: Array  # (1,) GAME scratch
    cards: Array  # (1,): with this many left to play, or fewer, it solves a position


def new_solver() -> Solver:
    return Solver(
        BY_MARGIN,
        new_buffers(engine.GAME, _ENTRIES),
        np.zeros(1, engine.GAME),
        np.zeros(1, np.int64),
    )


@compiled
def begin_batch(solver: Solver | None, word: int) -> None:
    """Each further card doubles the cost of a position, so half as many of those are solved.

    A batch's positions share the transposition table.
    """
    if solver is not None:
        solver.cards[0] = _ALWAYS_SOLVED + lowest_bit(word | 8)
        forget(solver.buffers)


@compiled
def make_exact(position: Position, solver: Solver | None, work: Work) -> bool:
    """Shift the critic's `points` to the margin of perfect play. Returns whether it could."""
    if solver is None:
        return False
    game, points, seat = position.game, position.points, position.game.to_move
    if seat == NOBODY or DEAL_LENGTH - game.moves_made > solver.cards[0]:
        return False
    guess = points[seat] - points[1 - seat]
    margin = _solve(game, seat, round(guess), NO_BOUNDS, solver, work)
    if margin != UNSOLVED:
        points[seat] += (margin - guess) / 2
        points[1 - seat] -= (margin - guess) / 2
    return margin != UNSOLVED


@compiled
def _solve(
    game: Game, seat: int, guess: int, bounds: tuple[int, int], solver: Solver, work: Work
) -> int:
    """The seat's final margin under perfect play, clipped to `bounds`; or UNSOLVED."""
    if game.to_move == NOBODY:
        return max(bounds[0], engine.score(game.tally, seat) - engine.score(game.tally, 1 - seat))
    sign = 1
    if game.to_move != seat:
        sign, bounds = -1, (-bounds[1], -bounds[0])
    margin = solve_from(game, sign * guess, bounds, _LIMIT, solver.payoffs, solver.buffers, work)[0]
    return UNSOLVED if margin == UNSOLVED else sign * margin


@compiled
def solve_moves(
    context: Context, position: Position, listed: int, key: int, solver: Solver | None, room: Array
) -> bool:
    """Fill the first ENDING_SAMPLE of `room`, for an exact position whose moves are listed.

    Returns whether it teaches anything: not if the moves are all equally good.
    """
    if solver is None:
        return False
    if len(room) == 0 or listed < 2:
        return False
    game, seat, scale = position.game, position.game.to_move, value_scale(position.game)
    net, sample, first = context.nets[0], room[0], below(key, listed)
    best, teaches = round(position.points[seat] - position.points[1 - seat]), False
    bounds = best - round(MAX_REGRET * scale), best
    for row in range(min(listed, MOVES_SOLVED)):
        number = (first + row) % listed
        move = context.scratch[0].moves[number]
        solver.after[0] = game
        engine.make_move_of_kinds(solver.after[0], move.kind, move.taken)
        margin = _solve(solver.after[0], seat, bounds[0], bounds, solver, context.work[0])
        if margin == UNSOLVED:
            return False
        sample.regrets[row] = (best - margin) / scale
        teaches |= sample.regrets[row] != sample.regrets[0]
        copy_into(sample.moves[row], net.units[inputs_at(net, network.MOVE, number) :])
    for row in range(listed, MOVES_SOLVED):
        sample.regrets[row], sample.moves[row, :] = -1, 0
    copy_into(sample.state, net.units[inputs_at(net, network.STATE, 0) :])
    return teaches
