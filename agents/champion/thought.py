"""One view, as a brain sees it: its moves' ratings, worlds from its belief, and lines in them."""

import collections

import numpy as np

from tablanette_env import KINDS, Card, View
from tablanette_env.engine.cardsets import PACK_SIZE
from tablanette_env.engine.state import MAX_SEATS, Array
from tablanette_env.engine.workspace import workspace

from .brain import Brain
from .compiled import lookahead
from .compiled.state import POSITION, one_net_mind, unit

_TRUST = 0.9  # in the belief's log-weights, since the other seats need not play as it does
HORIZON, TRACE = 4, 0.8  # moves in a line, and the share of its weight that each passes on


class Thought:
    """Of the seat to move. It uses this thread's scratch, so finish one before the next."""

    def __init__(
        self,
        brain: Brain,
        view: View,
        believes: bool,
        sample: bool,
        key: int,
        whole_lines: bool = False,
    ) -> None:
        """Lines are judged by the all-seeing critic, or with `whole_lines` at the batch's end."""
        left = sum(view.hand_sizes)
        is_whole = whole_lines or not brain.header.has_critic or left <= HORIZON
        self.horizon, self._trace = (left, 1.0) if is_whole else (HORIZON, TRACE)
        self._net, self._view = brain.packed.net, view
        self._mind = one_net_mind(believes and brain.header.believes)
        self._mind["temperature"] = brain.header.temperature
        self._mind["temperature"][0, view.seat] *= sample
        self._position = np.empty(1, POSITION)
        listed, pick = lookahead.look(
            self._net, view._games, key, self._position, self._mind, workspace()
        )
        self.moves = self._mind["moves"][0, :listed].copy()  # MOVE records, rated in points
        self.moves["rating"] *= unit(view._games.view(np.recarray)[0])
        self.pick = self.moves[pick]

    def worlds(self, number: int, key: int) -> Array:
        worlds = np.empty(number, POSITION)
        scratch = np.empty(PACK_SIZE, np.uint8), np.empty(PACK_SIZE + MAX_SEATS, np.int64)
        lookahead.draw_worlds(self._position, _TRUST, key, worlds, *scratch)
        return worlds

    def try_moves(self, worlds: Array, moves: Array, key: int) -> Array:
        """(worlds, moves, sides): the forecast of the deal's scores after each move."""
        points = np.zeros((len(worlds), len(moves), self._view.rules.sides))
        scratch = np.empty(1, POSITION), self._mind, workspace()
        lookahead.try_moves(
            self._net, worlds, moves, self.horizon, self._trace, key, points, *scratch
        )
        return points


def holdings(brain: Brain, view: View) -> dict[int, dict[Card, float]]:
    """For each other seat that has cards: the chance that it holds each unseen card."""
    mind, players = one_net_mind(brain.header.believes), view.rules.players
    position = np.empty(1, POSITION)
    copies, unseen = np.zeros((players, len(KINDS))), view.unseen
    lookahead.believe(brain.packed.net, view._games, view.seat, copies, position, mind, workspace())
    alike = collections.Counter(card.kind for card in unseen)
    return {
        seat: {card: float(copies[seat, card.kind]) / alike[card.kind] for card in unseen}
        for seat in range(players)
        if seat != view.seat and view.hand_sizes[seat]
    }
