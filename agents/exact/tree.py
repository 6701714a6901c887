"""The whole tree of a short game, in sequence form. `compiled/layout.py` has its terms."""

import bisect
import copy
import functools
import math
from collections.abc import Iterator

import numpy as np

from tablanette_env import Games, Rules
from tablanette_env.engine.api import KINDS, MOVE, count, counts_of, one, size
from tablanette_env.game.cards import to_set
from tablanette_env.game.descriptions import workspace_of
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import Threads

from ..search.distribution import Distribution
from .compiled import building, lookup, passes
from .compiled.layout import SEATS, Nodes, Path, States, first_hand, next_hand
from .size import MAX_STATES, require_solvable, too_large

LEADER, DEALER = range(SEATS)
_CHILDREN_EXPECTED = 24  # of a node. More are listed twice.
_MOST_NODES = 5 * MAX_STATES  # at one depth, in a game that was estimated too low


@functools.lru_cache(maxsize=1)
def tree_of(rules: Rules) -> "GameTree":
    """The latest one is kept, as a large one takes seconds to build."""
    require_solvable(rules)
    return GameTree(rules)


class GameTree:
    """It never changes. A strategy, a plan or values are float64 by sequence, for both seats.

    A finished deal's moves show both hands, so each public history has one leaf.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self._pack = counts_of(to_set(rules.pack))
        openings = _multisets(self._pack, rules.opening_size)
        self._openings = _opening_games(rules, openings)
        self.nodes = _blank_nodes(len(openings))._replace(taken=np.array(openings, np.int64))
        self.states = _no_states()
        self._first_node = [0, len(openings)]  # of each depth
        self._first_state = [0]
        chances = np.array([_chance_of(opening, self._pack) for opening in openings])
        for batch in rules.batch_sizes:
            for move in range(SEATS * batch):
                chances = self._add_depth(batch, move // SEATS, chances)
        building.score_leaves(self.nodes, self._path(), self.depths, chances)
        self.payoffs = chances  # (leaves,): the leader's margin, times the chance of the cards

    def for_wins(self) -> "GameTree":
        """The same tree, in which a deal pays 1 to its winner and -1 to its loser."""
        margins = np.ones(len(self.payoffs))
        building.score_leaves(self.nodes, self._path(), self.depths, margins)
        tree = copy.copy(self)
        tree.payoffs = self.payoffs / np.maximum(np.abs(margins), 1)
        return tree

    @property
    def depths(self) -> int:
        """The moves of a deal."""
        return len(self._first_state) - 1

    @property
    def state_count(self) -> int:
        return self._first_state[-1]

    @property
    def sequence_count(self) -> int:
        return int(self.states.first_sequence[-1])

    @functools.cached_property
    def choice_count(self) -> int:
        """The states that have several moves."""
        return int(np.count_nonzero(np.diff(self.states.first_sequence) > 1))

    @functools.cached_property
    def choices_of_one_policy(self) -> int:
        """How many of those a deterministic policy reaches, on average."""
        reach = self.plan_of(self.uniform_strategy())[self.states.parent]
        return int(reach[np.diff(self.states.first_sequence) > 1].sum())

    def depths_of(self, seat: int) -> range:
        return range(seat, self.depths, SEATS)

    def depth_of(self, state: int) -> int:
        return bisect.bisect(self._first_state, state) - 1

    def states_at(self, depth: int) -> tuple[int, int]:
        """The first and the end."""
        return self._first_state[depth], self._first_state[depth + 1]

    def sequences_at(self, depth: int) -> slice:
        return slice(*self.states.first_sequence[list(self.states_at(depth))].tolist())

    def backwards(self, seat: int) -> Iterator[tuple[States, int, int]]:
        """A pass's first arguments, for each of a seat's depths from its last."""
        for depth in reversed(self.depths_of(seat)):
            yield self.states, *self.states_at(depth)

    # Strategies, plans and values

    def empty_plan(self) -> Array:
        plan = np.zeros(self.sequence_count)
        plan[:SEATS] = 1
        return plan

    def strategy_of(self, weights: Array) -> Array:
        """In proportion to `weights`, such as a plan. It is uniform where they are all 0."""
        strategy = np.ones(self.sequence_count)
        passes.normalize(self.states, weights, strategy)
        return strategy

    def uniform_strategy(self) -> Array:
        return self.strategy_of(np.zeros(self.sequence_count))

    def pure_strategy(self, values: Array) -> Array:
        """It makes the first of the moves with the highest of these values, or probabilities."""
        pure = np.zeros(self.sequence_count)
        passes.pick_highest(self.states, values, pure)
        return pure

    def plan_of(self, strategy: Array, tremble: float = 0.0) -> Array:
        plan = self.empty_plan()
        passes.extend_plan(self.states, 0, self.state_count, strategy, tremble, plan)
        return plan

    def value_last_moves(self, seat: int, plan: Array, values: Array) -> None:
        """Start a pass for `seat` against `plan`: fill its last values, and zero its others."""
        values[seat] = 0
        for depth in self.depths_of(seat)[:-1]:
            values[self.sequences_at(depth)] = 0
        leader, dealer = (self.sequences_at(self.depths - SEATS + each) for each in range(SEATS))
        last_nodes, leaves = self._first_node[-3:-1]
        if seat == LEADER:
            first_leaf = self.nodes.first_child[last_nodes:]
            passes.value_for_leader(first_leaf, self.payoffs, plan[dealer], values[leader])
        else:
            parents = self.nodes.parent[leaves:]
            passes.value_for_dealer(parents, self.payoffs, plan[leader], values[dealer])

    # States as the engine has them

    def games_at(self, depth: int, picked: Array) -> Games:
        """The views of these states, as games. They are quickest to make in order."""
        records = np.empty(len(picked), self._openings.dtype)
        work = workspace_of(records)
        building.write_games(self.nodes, self.states, self._path(), depth, picked, records, work)
        return Games.from_state(self.rules, records, threads=Threads(None))

    def states_in(self, games: Games) -> Array:
        """Of the seats to move. -1 for a game that was not played from its start."""
        found = np.empty(len(games), np.int64)
        lookup.find_states(self.nodes, self.states, games.state_with_hidden_cards, found)
        return found

    def earlier_states(self, picked: Array) -> Array:
        """Those in which the same seat made its previous move."""
        return self.states.first_sequence.searchsorted(self.states.parent[picked], "right") - 1

    def moves_in(self, picked: Array, strategy: Array) -> Distribution:
        """The moves to which `strategy` gives a chance, in these states."""
        counts = self.states.first_sequence[picked + 1] - self.states.first_sequence[picked]
        moves = np.empty(counts.sum(), MOVE)
        lookup.list_moves_of(self.nodes, self.states, picked, strategy, moves)
        has_chance = moves["value"] > 0
        return Distribution(np.arange(len(picked)).repeat(counts)[has_chance], moves[has_chance])

    # Building

    def _add_depth(self, batch: int, played: int, chances: Array) -> Array:
        """The seat to move has `played` cards of its `batch`. Returns the new nodes' chances."""
        depth = self.depths
        first, end = self._first_node[-2:]
        self._add_children(depth, first, end)
        self._add_states(depth, first, end, batch - played, played == 0)
        children = np.empty(self._first_node[-1] - end)
        building.weigh_children(self.nodes, self._pack, depth, played, chances, children)
        return children

    def _add_children(self, depth: int, first: int, end: int) -> None:
        old = self.nodes._replace(
            first_child=_longer(self.nodes.first_child, end + 1),
            first_state=_longer(self.nodes.first_state, end + 1),
        )
        room = 0
        found = _CHILDREN_EXPECTED * (end - first)
        while found > room:
            room = found
            new = _blank_nodes(room)
            work = workspace_of(self._openings)
            found = building.list_children(old, self._path(), depth, first, end, new, work)
            if found == building.TOO_MANY or found > _MOST_NODES:
                raise too_large(self.rules, _MOST_NODES)
        self.nodes = old._replace(
            parent=np.concatenate([old.parent, new.parent[:found]]),
            kind=np.concatenate([old.kind, new.kind[:found]]),
            taken=np.concatenate([old.taken, new.taken[:found]]),
        )
        self._first_node.append(end + found)

    def _add_states(self, depth: int, first: int, end: int, held: int, is_new_batch: bool) -> None:
        total = building.count_states(self.nodes, self._pack, depth, first, end, held)
        added = total - self.state_count
        self.states = States(*(_longer(each, len(each) + added) for each in self.states))
        building.list_states(
            self.nodes, self.states, self._pack, depth, first, end, held, is_new_batch
        )
        self._first_state.append(total)

    def _path(self) -> Path:
        length = SEATS * sum(self.rules.batch_sizes) + 1
        return Path(self._openings, np.empty(length, self._openings.dtype), np.full(length, -1))


def _int32(value: int) -> Array:
    return np.array([value], np.int32)


def _blank_nodes(number: int) -> Nodes:
    parent, kind, taken = (np.zeros(number, each) for each in (np.int32, np.int8, np.int64))
    return Nodes(parent, kind, taken, _int32(0), _int32(0))


def _no_states() -> States:
    node, hand, parent = (np.zeros(0, each) for each in (np.int32, np.int64, np.int32))
    return States(node, hand, parent, _int32(SEATS))


def _longer(values: Array, length: int) -> Array:
    longer = np.zeros(length, values.dtype)
    longer[: len(values)] = values
    return longer


def _multisets(pool: int, cards: int) -> list[int]:
    found = [first_hand(pool, cards)]
    while following := next_hand(pool, found[-1]):
        found.append(following)
    return found


def _chance_of(drawn: int, pool: int) -> float:
    ways = math.prod(math.comb(count(pool, kind), count(drawn, kind)) for kind in range(KINDS))
    return ways / math.comb(size(pool), size(drawn))


def _opening_games(rules: Rules, openings: list[int]) -> Array:
    """Records of a match's first deal, with the lowest suits on the table."""
    decks = []
    for opening in openings:
        table = []
        for card in sorted(rules.pack):
            if count(opening, card.kind):
                opening -= one(card.kind)
                table.append(card)
        decks.append([*table, *(card for card in rules.pack if card not in table)])
    games = Games(rules, len(decks), seed=0)
    games.reset(decks=decks)
    return games.state_with_hidden_cards
