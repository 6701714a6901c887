"""Single-observer information-set Monte Carlo tree search.

One tree, whose edges are the public moves, serves all determinizations. A child is selected by
UCB1, with the number of times that its move was legal in place of its parent's visits.
"""

import math

import numpy as np

from tablanette_env.engine.api import (
    MAX_SIDES,
    NOBODY,
    Game,
    RolloutWeights,
    list_moves,
    make_move_of_kinds,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import below, random_word

from .rollout_policy import evaluate_leaf, roll_out

ROOT = 0  # as a child or sibling, it means that there is none
CAPTURES_IN_TREE = 16  # for each card

NODE = np.dtype(
    [
        *((name, np.int64) for name in ("kind", "taken", "side")),  # of the move that leads here
        *((name, np.int64) for name in ("parent", "child", "sibling", "visits", "available")),
        ("total", np.float64),  # of that side's margins
    ]
)


@kernel
def grow_tree(
    samples: Array,
    nodes: Array,
    used: int,
    exploration: float,
    weights: RolloutWeights,
    key: int,
    moves: Array,
    margins: Array,
    work: Array,
) -> int:
    """One iteration in each determinization, played out in place. Returns the nodes now in use.

    `nodes` is zeroed past `used`, and has room for one more for each sample. `margins` is
    (MAX_SIDES,) float64 scratch.
    """
    for number in range(len(samples)):
        sample = samples[number]
        node = ROOT
        is_new = False
        while sample.to_move != NOBODY and not is_new:
            listed, _ = list_moves(sample, CAPTURES_IN_TREE, moves, work[0])
            child, untried = _select(nodes, node, moves, listed, exploration)
            if untried:
                child = used
                used = used + 1
                is_new = True
                move = moves[below(random_word(key, number), untried)]
                _attach(nodes, node, child, sample, move.kind, move.taken)
            node = child
            make_move_of_kinds(sample, nodes[node].kind, nodes[node].taken)

        roll_out(sample, weights, work[0])
        for side in range(MAX_SIDES):
            margins[side] = (
                evaluate_leaf(sample, side, weights, work[0]) if side < sample.sides else 0.0
            )
        while node != ROOT:
            nodes[node].visits += 1
            nodes[node].total += margins[nodes[node].side]
            node = nodes[node].parent
    return used


@compiled
def _select(
    nodes: Array, parent: int, moves: Array, listed: int, exploration: float
) -> tuple[int, int]:
    """The legal child of highest bound, and how many moves have no child. Those come first."""
    best = ROOT
    best_bound = -math.inf
    untried = 0
    for index in range(listed):
        kind = moves[index].kind
        taken = moves[index].taken
        child = nodes[parent].child
        while child != ROOT and (nodes[child].kind != kind or nodes[child].taken != taken):
            child = nodes[child].sibling
        if child == ROOT:
            moves[untried].kind = kind
            moves[untried].taken = taken
            untried += 1
        else:
            node = nodes[child]
            node.available += 1
            bonus = math.sqrt(math.log(node.available) / node.visits)
            bound = node.total / node.visits + exploration * bonus
            if bound > best_bound:
                best = child
                best_bound = bound
    return best, untried


@compiled
def _attach(nodes: Array, parent: int, child: int, sample: Game, kind: int, taken: int) -> None:
    node = nodes[child]
    node.kind = kind
    node.taken = taken
    node.side = sample.to_move % sample.sides
    node.parent = parent
    node.sibling = nodes[parent].child
    node.available = 1
    nodes[parent].child = child
