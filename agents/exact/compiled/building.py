"""Builds a tree a depth at a time, by playing the engine, and makes the record of any state.

The hands in a path's records are stand-ins, of which only the sizes count.
"""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import Cards, Counts, Game, count, counts_of, family, one, only, size
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from ...search.compiled.determinizations import list_cards
from .layout import Nodes, Path, States, find_state, first_hand, next_hand, sequence_to

TOO_MANY = -1


@compiled
def _free_cards(game: Game) -> Cards:
    """Those that have not been shown."""
    return family.all_cards(game) & ~(game.table | game.seen)


@compiled
def _walk_to(nodes: Nodes, path: Path, depth: int, node: int) -> None:
    known = depth
    while known > 0 and path.nodes[known] != node:
        path.nodes[known] = node
        node = nodes.parent[node] + 0
        known -= 1
    if known == 0 and path.nodes[0] != node:
        path.nodes[0] = node
        path.games[0] = path.openings[node]
    for step in range(known + 1, depth + 1):
        path.games[step] = path.games[step - 1]
        _play(path.games[step], nodes.kind[path.nodes[step]] + 0, nodes.taken[path.nodes[step]])


@compiled
def _play(game: Game, kind: int, taken: Counts) -> None:
    card = engine.lowest_card(_free_cards(game), kind)
    hand = game.hands[game.to_move]
    if hand & only(card) == 0:
        game.hands[game.to_move] = hand & (hand - 1) | only(card)
    engine.make_move(game, card, family.lowest_cards(game, game.table, taken))
    engine.deal_batch_if_due(game)


@kernel
def list_children(
    nodes: Nodes, path: Path, depth: int, first: int, end: int, children: Nodes, work: Array
) -> int:
    """Of the nodes from `first` to `end`. Returns their number, even if `children` lacks room.

    Returns TOO_MANY if some card has more captures than the engine lists.
    """
    found = 0
    captures = work[0].captures
    for node in range(first, end):
        _walk_to(nodes, path, depth, node)
        game = path.games[depth]
        pool = counts_of(_free_cards(game))
        table = family.table_now(game)
        capturing = family.capturing_kinds(game, table)
        nodes.first_child[node] = end + found
        for kind in range(engine.KINDS):
            if count(pool, kind) == 0:
                continue
            listed = 0
            if (capturing >> kind) & 1:
                listed = family.list_captures(game, kind, table, captures, work[0].slots, work[0])
            if listed == len(captures):
                return TOO_MANY
            if not (listed and game.must_capture):
                captures[listed] = 0
                listed += 1
            _sort(captures, listed)
            for number in range(listed):
                if found < len(children.parent):
                    children.parent[found] = node
                    children.kind[found] = kind
                    children.taken[found] = captures[number]
                found += 1
    nodes.first_child[end] = end + found
    return found


@compiled
def _sort(values: Array, length: int) -> None:
    for end in range(1, length):
        value = values[end]
        place = end
        while place and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value


@compiled
def _pool_at(nodes: Nodes, pack: Counts, depth: int, node: int) -> Counts:
    for _ in range(depth):
        pack -= one(nodes.kind[node] + 0)
        node = nodes.parent[node] + 0
    return pack - nodes.taken[node]


@kernel
def count_states(nodes: Nodes, pack: Counts, depth: int, first: int, end: int, held: int) -> int:
    """Fill `first_state` on from that of node `first`, for hands of `held` cards."""
    state = nodes.first_state[first] + 0
    for node in range(first, end):
        pool = _pool_at(nodes, pack, depth, node)
        hand = first_hand(pool, held)
        while hand:
            state += 1
            hand = next_hand(pool, hand)
        nodes.first_state[node + 1] = state
    return state


@kernel
def list_states(
    nodes: Nodes,
    states: States,
    pack: Counts,
    depth: int,
    first: int,
    end: int,
    held: int,
    is_new_batch: bool,
) -> None:
    for node in range(first, end):
        pool = _pool_at(nodes, pack, depth, node)
        hand = first_hand(pool, held)
        for state in range(nodes.first_state[node], nodes.first_state[node + 1]):
            states.node[state] = node
            states.hand[state] = hand
            states.parent[state] = depth
            if depth >= 2:
                own_move = nodes.parent[node] + 0
                before = one(nodes.kind[own_move] + 0) + (0 if is_new_batch else hand)
                earlier = find_state(nodes, states, nodes.parent[own_move] + 0, before)
                states.parent[state] = sequence_to(nodes, states, earlier, own_move)
            last = nodes.first_child[node + 1] + 0
            states.first_sequence[state + 1] = sequence_to(nodes, states, state, last)
            hand = next_hand(pool, hand)


@kernel
def weigh_children(
    nodes: Nodes, pack: Counts, depth: int, played: int, chances: Array, children: Array
) -> None:
    """From the `chances` of the last nodes that have children, at `depth`, to those children's.

    A node's chance is that of dealing each seat a first hand with the cards that it has played.
    The seat to move has `played` so many of its batch.
    """
    first = len(nodes.first_child) - 1 - len(chances)
    for node in range(first, first + len(chances)):
        pool = _pool_at(nodes, pack, depth, node)
        own = 0
        earlier = node
        for _ in range(played):
            own += one(nodes.kind[nodes.parent[earlier]] + 0)
            earlier = nodes.parent[nodes.parent[earlier]] + 0
        for child in range(nodes.first_child[node], nodes.first_child[node + 1]):
            kind = nodes.kind[child] + 0
            drawn = count(pool, kind) / size(pool)
            orders = (played + 1) / (count(own, kind) + 1)
            children[child - nodes.first_child[first]] = chances[node - first] * drawn * orders


@kernel
def score_leaves(nodes: Nodes, path: Path, depth: int, payoffs: Array) -> None:
    """Multiply the chances of the last nodes, in `payoffs`, by the leader's margins."""
    first = len(nodes.parent) - len(payoffs)
    for leaf in range(len(payoffs)):
        _walk_to(nodes, path, depth, first + leaf)
        tally = path.games[depth].tally
        payoffs[leaf] *= engine.score(tally, 0) - engine.score(tally, 1)


@kernel
def write_games(
    nodes: Nodes, states: States, path: Path, depth: int, picked: Array, games: Array, work: Array
) -> None:
    """The records of these states' views: with the lowest free suits, and nothing hidden."""
    cards = work[0].deck
    for row in range(len(picked)):
        _walk_to(nodes, path, depth, states.node[picked[row]] + 0)
        games[row] = path.games[depth]
        game = games[row]
        free = _free_cards(game)
        hand = family.lowest_cards(game, free, states.hand[picked[row]])
        game.hands[game.to_move] = hand
        engine.lay_out_unseen(game, game.to_move, cards[: list_cards(free & ~hand, cards)])
