"""Passes over the states of one depth, from `first` to `end`. Other arrays go by sequence.

A *strategy* has each move's probability in its state. A *plan*, or realization plan, has the
product of a seat's own probabilities up to each sequence. A sequence's *value* is counterfactual:
its seat's margin, weighed by the chance that the deal and the other seat lead there.
"""

from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import unsigned
from tablanette_env.jit.compiler import compiled, kernel

from .layout import States


@kernel
def value_for_leader(first_leaf: Array, payoffs: Array, plan: Array, values: Array) -> None:
    """The leader's last sequences are the nodes before the leaves, and the dealer's the leaves."""
    for node in range(len(values)):
        total = 0.0
        for leaf in range(first_leaf[node] - first_leaf[0], first_leaf[node + 1] - first_leaf[0]):
            total += payoffs[unsigned(leaf)] * plan[unsigned(leaf)]
        values[node] = total


@kernel
def value_for_dealer(parents: Array, payoffs: Array, plan: Array, values: Array) -> None:
    for leaf in range(len(values)):
        values[leaf] = -payoffs[leaf] * plan[unsigned(parents[leaf] - parents[0])]


@kernel
def respond(states: States, first: int, end: int, values: Array) -> None:
    """Add each state's best value to its parent's."""
    for state in range(first, end):
        values[unsigned(states.parent[state])] += values[_highest(states, state, values)]


@kernel
def follow(states: States, first: int, end: int, values: Array, strategy: Array) -> None:
    """Add each state's value under `strategy` to its parent's."""
    for state in range(first, end):
        for sequence in range(states.first_sequence[state], states.first_sequence[state + 1]):
            values[states.parent[state]] += strategy[sequence] * values[sequence]


@kernel
def extend_plan(
    states: States, first: int, end: int, strategy: Array, tremble: float, plan: Array
) -> None:
    """`tremble` is added to every move's probability."""
    for state in range(first, end):
        reach = plan[unsigned(states.parent[state])]
        for sequence in range(states.first_sequence[state], states.first_sequence[state + 1]):
            plan[unsigned(sequence)] = reach * (strategy[unsigned(sequence)] + tremble)


@kernel
def normalize(states: States, weights: Array, strategy: Array) -> None:
    """In every state: in proportion to `weights`, or uniform if they are all 0."""
    for state in range(len(states.node)):
        start = unsigned(states.first_sequence[state])
        stop = unsigned(states.first_sequence[state + 1])
        total = 0.0
        for sequence in range(start, stop):
            total += weights[sequence]
        for sequence in range(start, stop):
            strategy[sequence] = weights[sequence] / total if total > 0 else 1 / (stop - start)


@kernel
def pick_highest(states: States, values: Array, strategy: Array) -> None:
    """In every state, mark the move of highest value in zeroed `strategy`."""
    for state in range(len(states.node)):
        strategy[_highest(states, state, values)] = 1


@compiled
def _highest(states: States, state: int, values: Array) -> int:
    best = states.first_sequence[state] + 0
    for sequence in range(best + 1, states.first_sequence[state + 1]):
        best = sequence if values[unsigned(sequence)] > values[unsigned(best)] else best
    return best


@kernel
def match_regrets(
    states: States,
    first: int,
    end: int,
    values: Array,
    strategy: Array,
    regrets: Array,
    discount: float,
) -> None:
    """As `follow`, and then regret matching+. A state with no regret keeps its strategy."""
    for state in range(first, end):
        start = unsigned(states.first_sequence[state])
        stop = unsigned(states.first_sequence[state + 1])
        value = 0.0
        for sequence in range(start, stop):
            value += strategy[sequence] * values[sequence]
        values[unsigned(states.parent[state])] += value
        total = 0.0
        for sequence in range(start, stop):
            regrets[sequence] = max(0.0, discount * regrets[sequence] + values[sequence] - value)
            total += regrets[sequence]
        if total > 0:
            for sequence in range(start, stop):
                strategy[sequence] = regrets[sequence] / total


@kernel
def move_towards(average: Array, plan: Array, share: float) -> None:
    for sequence in range(len(plan)):
        average[sequence] += share * (plan[sequence] - average[sequence])
