"""Exact margins between plans, and the best response to one."""

import numpy as np

from tablanette_env.jit.arrays import Array

from .compiled import passes
from .compiled.layout import SEATS
from .tree import GameTree

_TREMBLE = 1e-9


def response_values(tree: GameTree, plan: Array) -> Array:
    """Each sequence's value if its seat goes on at its best, and the other plays by `plan`."""
    values = np.empty(tree.sequence_count)
    for seat in range(SEATS):
        tree.value_last_moves(seat, plan, values)
        for states in tree.backwards(seat):
            passes.respond(*states, values)
    return values


def values_against(tree: GameTree, strategy: Array, plan: Array) -> Array:
    """Each sequence's value if its seat goes on by `strategy`, and the other plays by `plan`."""
    values = np.empty(tree.sequence_count)
    for seat in range(SEATS):
        tree.value_last_moves(seat, plan, values)
        for states in tree.backwards(seat):
            passes.follow(*states, values, strategy)
    return values


def response_margins(tree: GameTree, plan: Array) -> list[float]:
    """Of a best response, a deal: when it leads, and when it deals."""
    return response_values(tree, plan)[:SEATS].tolist()


def exploitability(tree: GameTree, plan: Array) -> float:
    """Half of NashConv."""
    return sum(response_margins(tree, plan)) / SEATS


def margins(tree: GameTree, own: Array, other: Array) -> list[float]:
    """Of one plan over another, a deal: when it leads, and when it deals."""
    values = np.empty(tree.sequence_count)
    by_seat = []
    for seat in range(SEATS):
        tree.value_last_moves(seat, other, values)
        last = tree.sequences_at(tree.depths_of(seat)[-1])
        by_seat.append(float(np.einsum("i,i", values[last], own[last])))
    return by_seat


def losses_by_state(tree: GameTree, plan: Array, equilibrium: Array) -> Array:
    """(states,): what `plan` loses in each to its best response, beside the `equilibrium` strategy.

    By the performance difference lemma, they add up to the gap between the two's margins a deal.
    """
    # Where `plan` never goes, the response would be arbitrary. There it answers the equilibrium.
    answered = plan + _TREMBLE * tree.plan_of(equilibrium)
    response = tree.plan_of(tree.pure_strategy(response_values(tree, answered)))
    values = values_against(tree, equilibrium, response)
    firsts = tree.states.first_sequence[:-1]
    solved = plan[tree.states.parent] * np.add.reduceat(equilibrium * values, firsts)
    return (solved - np.add.reduceat(plan * values, firsts)) / SEATS
