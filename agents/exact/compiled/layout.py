"""The arrays of a game's tree, and the walks within them that the kernels share.

A *node* is a public history: an opening table, and the moves since. An information *state* is a
node and a hand of the seat to move. A *sequence* is a state and one of its moves. All go by kind.

Each is numbered depth by depth. A node's children are sorted by their kind and then by what they
take, its states by their hand, and a state's sequences as the children are. Stored strategies
depend on this order.
"""

from typing import NamedTuple

from tablanette_env.engine.api import KINDS, Counts, count, one
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled

SEATS = 2  # sequence 0 is the leader's empty one, and 1 the dealer's
NOT_FOUND = -1


class Nodes(NamedTuple):
    parent: Array  # (nodes,) int32
    kind: Array  # (nodes,) int8: of the card whose play led here
    taken: Array  # (nodes,) int64 `Counts`: what that card took, or at depth 0 the opening table
    first_child: Array  # (nodes before the last depth + 1,) int32
    first_state: Array  # likewise


class States(NamedTuple):
    node: Array  # (states,) int32
    hand: Array  # (states,) int64 `Counts`
    parent: Array  # (states,) int32: the sequence of the seat's previous move
    first_sequence: Array  # (states + 1,) int32


class Path(NamedTuple):
    """The engine's records along one history. A walk to the next node replays only what differs."""

    openings: Array  # (nodes at depth 0,) records
    games: Array  # (depths,) records
    nodes: Array  # (depths,) int64: whose they are


@compiled
def first_hand(pool: Counts, size: int) -> Counts:
    """The lowest multiset of this size in `pool`."""
    hand = 0
    for kind in range(KINDS):
        copies = count(pool, kind) if count(pool, kind) < size else size
        hand += copies * one(kind)
        size -= copies
    return hand


@compiled
def next_hand(pool: Counts, hand: Counts) -> Counts:
    """The next higher multiset of that size in `pool`, or 0."""
    lower = 0
    for kind in range(KINDS):
        copies = count(hand, kind)
        if lower and copies < count(pool, kind):
            return hand + one(kind) + first_hand(pool, lower - 1)
        lower += copies
        hand -= copies * one(kind)
    return 0


@compiled
def bisect(values: Array, first: int, end: int, value: int) -> int:
    """The place of `value` in this sorted part of `values`, or NOT_FOUND."""
    while first < end:
        middle = (first + end) >> 1
        if values[middle] == value:
            return middle
        if values[middle] < value:
            first = middle + 1
        else:
            end = middle
    return NOT_FOUND


@compiled
def find_state(nodes: Nodes, states: States, node: int, hand: Counts) -> int:
    return bisect(states.hand, nodes.first_state[node] + 0, nodes.first_state[node + 1] + 0, hand)


@compiled
def find_child(nodes: Nodes, node: int, kind: int, taken: Counts) -> int:
    for child in range(nodes.first_child[node], nodes.first_child[node + 1]):
        if nodes.kind[child] == kind and nodes.taken[child] == taken:
            return child
    return NOT_FOUND


@compiled
def sequence_to(nodes: Nodes, states: States, state: int, child: int) -> int:
    """The sequence by which a state's seat moves to this child of its node."""
    sequence = states.first_sequence[state] + 0
    for earlier in range(nodes.first_child[states.node[state]], child):
        sequence += count(states.hand[state], nodes.kind[earlier] + 0) > 0
    return sequence
