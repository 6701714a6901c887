"""Lets the endgame solver stand in for the critic, near the end of a two-player deal."""

from typing import NamedTuple

from tablanette_env.engine.api import DEAL_LENGTH, NOBODY, Work
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled

from ...players.champion.compiled.state import Position, is_fully_observed
from ...players.search.compiled.solver import BY_MARGIN, UNSOLVED, forget, new_buffers, solve_from

_ENTRIES = 1 << 10  # few, so that the networks' weights stay in the CPU's cache
_LIMIT = 50_000  # moves listed


class Solver(NamedTuple):
    cards: int  # left to play, from which on it values a position
    payoffs: Array
    buffers: tuple[Array, ...]


def new_solver(cards: int) -> Solver:
    return Solver(cards, BY_MARGIN, new_buffers(_ENTRIES))


@compiled
def make_exact(position: Position, solver: Solver | None, work: Work) -> bool:
    """Shift the critic's `points` to the margin of perfect play. Returns whether it could."""
    if solver is None:
        return False
    game, points, seat = position.game, position.points, position.game.to_move
    if (
        seat == NOBODY
        or not is_fully_observed(game)
        or DEAL_LENGTH - game.moves_made > solver.cards
    ):
        return False
    forget(solver.buffers)
    guess = points[seat] - points[1 - seat]
    margin = solve_from(game, round(guess), _LIMIT, solver.payoffs, solver.buffers, work)[0]
    if margin != UNSOLVED:
        points[seat] += (margin - guess) / 2
        points[1 - seat] -= (margin - guess) / 2
    return margin != UNSOLVED
