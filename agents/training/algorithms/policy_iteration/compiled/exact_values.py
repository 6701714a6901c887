"""The endgame solver as a teacher. Its values stand in for the critic's in the last batch."""

from typing import NamedTuple

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import NOBODY, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import lowest_bit
from tablanette_env.jit.compiler import compiled

from .....nn.compiled.positions import Position
from .....search.compiled.solver import BY_MARGIN, UNSOLVED, forget, new_buffers, solve_from

_ALWAYS_SOLVED = 9  # cards left
_ENTRIES = 1 << 14
_LIMIT = 100_000  # moves listed


class Solver(NamedTuple):
    payoffs: Array
    buffers: tuple[Array, ...]
    cards: Array  # (1,): with this many left to play, or fewer, it solves a position


def new_solver() -> Solver:
    return Solver(BY_MARGIN, new_buffers(engine.GAME, _ENTRIES), np.zeros(1, np.int64))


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
    game = position.game
    points = position.points
    seat = position.game.to_move
    if seat == NOBODY or not engine.is_fully_observed(game):
        return False
    if game.deal_length - game.moves_made > solver.cards[0]:
        return False
    guess = points[seat] - points[1 - seat]
    margin = solve_from(game, round(guess), _LIMIT, solver.payoffs, solver.buffers, work)[0]
    if margin != UNSOLVED:
        points[seat] += (margin - guess) / 2
        points[1 - seat] -= (margin - guess) / 2
    return margin != UNSOLVED
