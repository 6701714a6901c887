"""Asks an agent about every information state that it can reach, and gives its plan."""

import math
from collections.abc import Iterator

import numpy as np

from tablanette_env import Agent, View
from tablanette_env.batch.lineup import acts_on_batches
from tablanette_env.jit.arrays import Array

from ..io.long_job import LongJob
from ..search.distribution import Distribution, ask, move_distribution, of_moves, views_in
from ..search.endgame import without_endgame
from ..search.memory import may_remember
from .compiled import lookup
from .compiled.layout import SEATS
from .tree import GameTree

_BATCH = 8192  # states that a network or a bot is asked about at once
_FEW = 16  # and those that any other agent is, between reports of progress
_SEED = 0


def ask_for_plan(tree: GameTree, agent: Agent, name: str | None, progress: bool) -> Array:
    """Of one player. Without a `name`, a long job does not say how long it will take."""
    if reset := getattr(agent, "reset", None):
        reset(_SEED)
    plan = tree.empty_plan()
    size = _BATCH if acts_on_batches(without_endgame(agent)) else _FEW
    what = name and f"Asking {name} about its moves"
    with LongJob(what, "information states", tree.choice_count, progress) as job:
        for depth, picked in _choices(tree, plan, size):
            found = _ask(tree, agent, depth, picked)
            lookup.add_moves(tree.nodes, tree.states, picked, *found, plan)
            if not job.done and len(found.moves) == len(picked):
                job.total = tree.choices_of_one_policy
            job.advance(len(picked))
    return plan


def _choices(tree: GameTree, plan: Array, size: int) -> Iterator[tuple[int, Array]]:
    """Batches of the states that have several moves, and that `plan` reaches as it is filled."""
    for depth in range(tree.depths):
        first, end = tree.states_at(depth)
        picked = np.empty(end - first, np.int64)
        found = lookup.list_choices(tree.states, first, end, plan, picked)
        for start in range(0, found, size):
            yield depth, picked[start : min(start + size, found)]


def _ask(tree: GameTree, agent: Agent, depth: int, picked: Array) -> Distribution:
    if not may_remember(agent):
        return move_distribution(agent, tree.games_at(depth, picked), beam=math.inf)
    turns: list[list[View]] = []
    for own_depth in range(depth, -1, -SEATS):
        turns.insert(0, views_in(tree.games_at(own_depth, picked)))
        picked = tree.earlier_states(picked)
    answers = []
    for *earlier, view in zip(*turns, strict=True):
        agent.reset(_SEED)  # type: ignore[attr-defined]
        for each in earlier:
            agent.choose(each)
        answers.append(ask(agent, view))
    return of_moves(turns[-1], answers)
