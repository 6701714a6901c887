"""Exact play in the last batch of a two-player deal, where nothing is hidden."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from tablanette_env import Agent, Move, Rules, TablanetteError, View
from tablanette_env.batch.agent import DelegatingAgent
from tablanette_env.engine.api import family
from tablanette_env.game.cards import CARD, to_set
from tablanette_env.game.deal import read_turn
from tablanette_env.game.descriptions import workspace_of
from tablanette_env.game.rules import real_cards
from tablanette_env.jit.arrays import Array

from .compiled import solver

SOLVER_VERSION = 1
MOVES_LISTED = 2_000_000  # the solver's limit of work, on a table of up to 12 cards
_ROOMY_TABLE = 12


class Solution(NamedTuple):
    move: Move
    margin: int  # the deal's final one for the seat to move, if both play perfectly


def solve(view: View) -> Solution | None:
    """A best move in the last batch of a two-player deal, and the margin that it secures.

    None if the table is so large that solving it would pass the limit of work.
    """
    if not is_endgame(read_turn(view)):
        raise TablanetteError(
            "Only the last batch of a two-player deal can be solved exactly, and only where every "
            "card is dealt."
        )
    margin, kind, taken = solve_record(view.state)
    return None if margin == solver.UNSOLVED else Solution(move_of(view, kind, taken), margin)


def is_endgame(view: View) -> bool:
    return view.stock_size == 0 and view.rules.players == 2 and not view.rules.undealt


def solve_record(
    games: Array, limit: int | None = None, payoffs: Array | None = None
) -> tuple[int, int, int]:
    limit = affordable(limit or MOVES_LISTED, games)
    payoffs = solver.BY_MARGIN if payoffs is None else payoffs
    return solver.solve(
        games, limit, payoffs, solver.scratch_for(games.dtype)(), workspace_of(games)
    )


def points_lost(positions: Array, scores: Array) -> list[int]:
    """By seat: how far its moves lowered the margin that perfect play would have given it."""
    lost = [0, 0]
    after = int(scores[0] - scores[1])  # for the leader, seat 0, who makes the even moves
    for number in reversed(range(len(positions))):
        value = solve_record(positions[number : number + 1])[0]
        if value == solver.UNSOLVED:
            return [-1, -1]
        seat = number % 2
        before = -value if seat else value
        lost[seat] += after - before if seat else before - after
        after = before
    return lost


def solver_move(view: View, limit: int | None = None, payoffs: Array | None = None) -> Move | None:
    value, kind, taken = solve_record(view.state, limit, payoffs)
    return None if value == solver.UNSOLVED else move_of(view, kind, taken)


def affordable(budget: int, games: Array) -> int:
    """A budget of work, halved for every four table cards above twelve, as each unit costs more."""
    excess = max(0, int(games["table"][0]).bit_count() - _ROOMY_TABLE)
    return max(1, int(budget / 2 ** (excess / 4)))


def move_of(view: View, kind: int, taken: int) -> Move:
    game = view.state[0]
    card = CARD[family.lowest_card(game, int(game["hands"][view.seat]), int(kind))]
    return Move(card, real_cards(view.state, int(game["table"]), taken))


def effect_of(view: View, move: Move) -> tuple[int, int]:
    return view.rules.kind_of(move.card), family.counts_of(view.state, to_set(move.captured))


class OwnSolver(ABC):
    """An agent that sets the solver its own aim and limit."""

    @abstractmethod
    def choose_in_endgame(self, view: View) -> Move: ...


class WithEndgame(DelegatingAgent):
    """Plays as `inner` does, but exactly wherever the solver can."""

    def __init__(self, inner: Agent) -> None:
        self.inner = inner

    def own_move(self, view: View) -> Move | None:
        if not is_endgame(view):
            return None
        if isinstance(self.inner, OwnSolver):
            return self.inner.choose_in_endgame(view)
        return solver_move(view)

    def may_move_in(self, rules: Rules, games: Array, where: Array) -> Array:
        is_last_batch: Array = games["stock_size"][where] == 0
        return is_last_batch & (rules.players == 2 and not rules.undealt)

    def __repr__(self) -> str:
        return f"<{self.inner!r} with the endgame solver>"


def without_endgame(agent: Agent) -> Agent:
    return agent.inner if isinstance(agent, WithEndgame) else agent
