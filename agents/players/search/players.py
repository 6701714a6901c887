"""`search` and `ismcts`: how each spends its budget. Their inner loops are in `compiled`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np

from tablanette_env import Move, TablanetteError, View
from tablanette_env.agent import SeededAgent
from tablanette_env.deal import read_turn
from tablanette_env.engine.api import GAME, MAX_SIDES, PACK_SIZE, workspace
from tablanette_env.errors import positive_number, true_or_false, whole_number
from tablanette_env.jit.arrays import Array

from .action_stats import ActionStats
from .compiled import sampling, tree
from .compiled.determinizations import CLUE, MAX_CLUES, draw_worlds, read_clues
from .compiled.moves import MOVE, room_for
from .compiled.playouts import Weights
from .endgame import affordable, move_of

# The first four were tuned by playing the quick policy alone against `counter`, off the test decks
WEIGHTS = {
    "tablic": Weights(reply=0.9, follow_up=0.4, spent=0.5, jack=0.0, tempo=0.5, temperature=0.4),
    "tablanette": Weights(
        reply=0.9, follow_up=0.07, spent=0.6, jack=4.0, tempo=0.5, temperature=1.0
    ),
}
MAX_WORK = 1_000_000  # worlds or iterations for one move
_ROUND = 32  # worlds between looks at the clock and at the moves' standing
_STANDARD_ERRORS = 3.0  # behind the leader, at which a move is dropped
_NO_CLUES = np.zeros(0, CLUE)


class Searcher(SeededAgent, ABC):
    """A player with a budget for each move: an amount of work, or else milliseconds."""

    name: str

    def __init__(self, unit: str, work: Any, default: int, ms: Any) -> None:
        if work is not None and ms is not None:
            raise TablanetteError(f"Give {self.name} a budget in {unit} or in ms, not both.")
        self.options: dict[str, Any] = {}
        if ms is None:
            self._work = whole_number(unit, default if work is None else work, 1, MAX_WORK)
            self._seconds, self.options[unit] = math.inf, self._work
        else:
            self.options["ms"] = positive_number("ms", ms)
            self._work, self._seconds = MAX_WORK, self.options["ms"] / 1000
        super().__init__()

    def choose(self, view: View) -> Move:
        deadline = perf_counter() + self._seconds
        games = read_turn(view)._games
        weights = WEIGHTS[view.rules.game]
        self._rng[0, 0] += 1
        rng = np.random.default_rng(self._rng[0, 0])
        return move_of(view, *self._decide(games, weights, rng, deadline))

    @abstractmethod
    def _decide(
        self, games: Array, weights: Weights, rng: np.random.Generator, deadline: float
    ) -> tuple[int, int]:
        """The kind to play, and the `Counts` to take."""

    def _rounds(
        self, games: Array, clues: Array, rng: np.random.Generator, deadline: float
    ) -> Iterator[Array]:
        """Worlds, a few at a time, until the budget is spent."""
        is_timed = math.isfinite(deadline)
        left = self._work if is_timed else affordable(self._work, games)
        size = affordable(_ROUND, games) if is_timed else _ROUND
        worlds, cards = np.empty(size, GAME), np.empty(PACK_SIZE, dtype=np.uint8)
        while left > 0:
            draw_worlds(games, clues, _key(rng), worlds[:left], cards)
            yield worlds[:left]
            left = left - size if perf_counter() < deadline else 0

    def __repr__(self) -> str:
        return f"<{self.name}{''.join(f',{key}={value}' for key, value in self.options.items())}>"


class Search(Searcher):
    """Plays every promising move out in the same worlds, and drops those that fall behind."""

    name = "search"
    _CAPTURES, _CANDIDATES = 32, 12  # listed for each card; tried in all

    def __init__(
        self,
        worlds: int | None = None,
        ms: float | None = None,
        inference: bool = True,
    ) -> None:
        super().__init__("worlds", worlds, 256, ms)
        self.options["inference"] = true_or_false("inference", inference)

    def _decide(
        self, games: Array, weights: Weights, rng: np.random.Generator, deadline: float
    ) -> tuple[int, int]:
        work = workspace()
        moves = np.empty(room_for(self._CAPTURES), MOVE)
        moves = moves[: sampling.rate_moves(games, self._CAPTURES, weights, moves, work)]
        moves = moves[np.argsort(-moves["rating"], kind="stable")[: self._CANDIDATES]]
        clues = np.empty(MAX_CLUES, CLUE)
        clues = clues[: read_clues(games, weights, clues, work) if self.options["inference"] else 0]

        standing, spare = ActionStats(np.zeros(len(moves)), _STANDARD_ERRORS), np.empty(1, GAME)
        for worlds in self._rounds(games, clues, rng, deadline) if len(moves) > 1 else ():
            values = np.empty((len(worlds), len(moves)))
            sampling.try_moves(worlds, moves, weights, values, spare, work)
            standing.add(values)
            if standing.worlds >= 2 * _ROUND:
                moves = moves[standing.drop_the_beaten()]
                if len(moves) == 1:
                    break
        return moves[standing.leader]["kind"], moves[standing.leader]["taken"]


class Ismcts(Searcher):
    """Worlds are uniform, and it plays the move that was visited most."""

    name = "ismcts"
    _POINTS = {"tablic": 4.0, "tablanette": 20.0}  # the unit of `exploration`

    def __init__(
        self,
        iterations: int | None = None,
        ms: float | None = None,
        exploration: float = 1.0,
    ) -> None:
        super().__init__("iterations", iterations, 1000, ms)
        self.options["exploration"] = positive_number("exploration", exploration)

    def _decide(
        self, games: Array, weights: Weights, rng: np.random.Generator, deadline: float
    ) -> tuple[int, int]:
        game = "tablanette" if games["is_tablanette"][0] else "tablic"
        exploration = self.options["exploration"] * self._POINTS[game]
        scratch = np.empty(room_for(tree.CAPTURES_IN_TREE), MOVE), np.empty(MAX_SIDES), workspace()
        nodes, used = np.zeros(2048, tree.NODE), 1
        for worlds in self._rounds(games, _NO_CLUES, rng, deadline):
            if used + len(worlds) > len(nodes):
                nodes = np.concatenate([nodes, np.zeros_like(nodes)])
            used = tree.grow_tree(worlds, nodes, used, exploration, weights, _key(rng), *scratch)
        children = nodes[1:used][nodes["parent"][1:used] == tree.ROOT]
        best = children[np.lexsort((children["total"], children["visits"]))[-1]]
        return best["kind"], best["taken"]


def _key(rng: np.random.Generator) -> int:
    return int(rng.bit_generator.random_raw()) >> 2
