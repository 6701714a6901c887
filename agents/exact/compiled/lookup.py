"""Goes between the engine's games and moves, and a tree's states and sequences."""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import count, counts_of, family, kind_of
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits, unsigned
from tablanette_env.jit.compiler import kernel

from .layout import NOT_FOUND, Nodes, States, bisect, find_child, find_state, sequence_to


@kernel
def find_states(nodes: Nodes, states: States, games: Array, found: Array) -> None:
    """Of the seats to move, or NOT_FOUND for a game that was not played from its start."""
    for row in range(len(games)):
        game = games[row]
        node = bisect(nodes.taken, 0, nodes.first_child[0] + 0, counts_of(game.opening))
        for move in range(game.moves_made):
            if node != NOT_FOUND:
                kind = kind_of(game.played[move] + 0)
                node = find_child(nodes, node, kind, counts_of(game.captured[move]))
        found[row] = NOT_FOUND
        to_play = game.stock_size + count_bits(game.hands[0] | game.hands[1])
        if node != NOT_FOUND and game.moves_made + to_play == family.deal_length(game):
            found[row] = find_state(nodes, states, node, counts_of(game.hands[game.to_move]))


@kernel
def list_moves_of(
    nodes: Nodes, states: States, picked: Array, strategy: Array, moves: Array
) -> None:
    """Fill MOVE `moves` with these states' sequences, valued by `strategy`."""
    filled = 0
    for state in picked:
        node = states.node[state]
        sequence = states.first_sequence[state] + 0
        for child in range(nodes.first_child[node], nodes.first_child[node + 1]):
            if count(states.hand[state], nodes.kind[child] + 0):
                moves[filled].kind = nodes.kind[child]
                moves[filled].taken = nodes.taken[child]
                moves[filled].value = strategy[sequence]
                filled += 1
                sequence += 1


@kernel
def add_moves(
    nodes: Nodes, states: States, picked: Array, rows: Array, moves: Array, plan: Array
) -> None:
    """Extend `plan` by MOVE `moves`, which are legal in the states `picked[rows]`."""
    for number in range(len(moves)):
        state = picked[rows[number]]
        move = moves[number]
        child = find_child(nodes, states.node[state] + 0, move.kind, move.taken)
        plan[sequence_to(nodes, states, state, child)] = move.value * plan[states.parent[state]]


@kernel
def list_choices(states: States, first: int, end: int, plan: Array, picked: Array) -> int:
    """List the states that `plan` reaches and that have several moves. It goes on in the rest."""
    found = 0
    for state in range(first, end):
        reach = plan[unsigned(states.parent[state])]
        if reach > 0:
            sequence = states.first_sequence[state]
            if states.first_sequence[state + 1] == sequence + 1:
                plan[sequence] = reach
            else:
                picked[found] = state
                found += 1
    return found


@kernel
def make_drawn_moves(
    games: Array, where: Array, rows: Array, moves: Array, uniforms: Array, auto_batch: bool
) -> None:
    """In game `where[row]`, make one of the MOVE `moves` that have that row, by its probability."""
    for number in range(len(moves)):
        row = rows[number]
        is_last = number + 1 == len(moves) or rows[number + 1] != row
        if uniforms[row] >= 0 and (is_last or uniforms[row] < moves[number].value):
            engine.make_move_of_kinds(games[where[row]], moves[number].kind, moves[number].taken)
            if auto_batch:
                engine.deal_batch_if_due(games[where[row]])
        uniforms[row] -= moves[number].value
