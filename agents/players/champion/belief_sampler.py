"""Draws worlds for one turn: the other seats' hands and styles, given all that they have played."""

import numpy as np

from tablanette_env.engine.api import MAX_SEATS, PACK_SIZE, workspace
from tablanette_env.jit.arrays import Array

from .compiled.determinizations import READING, READINGS_KEPT, WORLD, propose_worlds, weigh_worlds
from .compiled.history import replay
from .compiled.network import Net
from .compiled.opponent_types import PRIOR
from .compiled.state import POSITION

# In the belief's log-weights. It learned from its own play, and other players differ from that.
TRUST = 0.75
_PROPOSALS = 3  # for each world that is drawn


class BeliefSampler:
    """With a mind that does not believe, hands are uniform and styles go by their prior."""

    def __init__(self, nets: tuple[Net, Net], position: Array, mind: Array) -> None:
        self._nets, self._position, self._mind = nets, position, mind
        self.moves_read = 0  # each costs about as much as a move in a line
        self.styles = np.tile(PRIOR, (MAX_SEATS, 1))  # their chances when this batch began
        if not mind["believes"][0, 0]:
            self._position = position.copy()
            self._position["game"]["moves_made"] = 0
        games = self._position["game"].copy()
        self._trail = np.empty(games["moves_made"][0] + 2, POSITION)
        self._readings = np.zeros((games["players"][0], READINGS_KEPT), READING)
        self._readings["hand"] = -1
        replay(nets, games, self._trail, self.styles, mind, workspace())
        past = self._trail["game"][:-2]
        to_read = (past["stock_size"] == games["stock_size"]) & (
            past["to_move"] != games["to_move"]
        )
        self.most_reads = _PROPOSALS * int(to_read.sum())  # for each world that is drawn

    def draw(self, number: int, key: int) -> Array:
        """WORLD records that count alike. They are picked at even steps through the proposals."""
        worlds = self.propose(_PROPOSALS * number, key)
        self.weigh(worlds, key + 1)
        worlds = worlds[np.argsort(worlds["order"], kind="stable")]
        ends = np.exp(worlds["weight"] - worlds["weight"].max()).cumsum()
        steps = np.arange(number) + np.random.default_rng(key % (1 << 64)).random()
        return worlds[np.searchsorted(ends[:-1], steps * ends[-1] / number)]

    def propose(self, number: int, key: int) -> Array:
        """Hands from the belief network alone."""
        worlds, scratch = np.zeros(number, WORLD), np.empty((2, PACK_SIZE), np.uint8)
        propose_worlds(self._position, TRUST, key, worlds, *scratch)
        return worlds

    def weigh(self, worlds: Array, key: int) -> None:
        history = self._position, self._trail, self.styles
        scratch = self._readings, self._mind, workspace()
        self.moves_read += weigh_worlds(self._nets, *history, TRUST, key, worlds, *scratch)
