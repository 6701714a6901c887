"""An agent at one seat of a match, whose choices depend on the seed and the moves alone.

After an undo or a reopening it is reset, and asked again at its earlier turns of the deal. A search
that is limited by `ms` may then still choose otherwise.
"""

from collections.abc import Sequence

from agents.players.groups import players_in
from agents.search.endgame import without_endgame
from tablanette_env import Agent, Move, View

from .catalog import blamed_on
from .played_deal import PlayedDeal


class SeatedAgent:
    """Its generator and its memory are in no file, and cannot be wound back.

    So after a reopening or an undo, it is reset and asked again at its earlier turns of the deal.
    """

    def __init__(self, agent: Agent, name: str) -> None:
        self._agent = agent
        self._name = name
        self._last_turn: tuple[int, tuple[Move, ...]] | None = None  # the seed, and moves before it
        cores = map(without_endgame, players_in(agent))
        self._remembers_match = any(getattr(core, "remembers_match", False) for core in cores)
        self._deals_recalled = 0

    def recall(self, seat: int, earlier: Sequence[PlayedDeal], seeds: Sequence[int]) -> None:
        """Take an agent whose memory outlasts a deal through the finished ones, each once."""
        while self._remembers_match and self._deals_recalled < len(earlier):
            self._last_turn = None
            self._replay(earlier[self._deals_recalled], seat, seeds[self._deals_recalled])
            self._deals_recalled += 1

    def choose(self, played: PlayedDeal, view: View, seed: int) -> Move:
        """`view` is its own after the moves of `played`, and `seed` is for that deal."""
        previous = len(played.moves) - view.rules.players
        is_in_step = previous >= 0 and self._last_turn == (seed, played.moves[:previous])
        self._last_turn = None  # in case it fails
        if not is_in_step:
            self._replay(played, view.seat, seed)
        move = self._ask(view)
        self._last_turn = seed, played.moves
        return move

    def _replay(self, played: PlayedDeal, seat: int, seed: int) -> None:
        self._reset(seed)
        for earlier, _ in played.positions():
            if earlier.seat == seat:
                self._ask(earlier)

    def _reset(self, seed: int) -> None:
        if hasattr(self._agent, "reset"):
            with blamed_on(self._name):
                self._agent.reset(seed)

    def _ask(self, view: View) -> Move:
        with blamed_on(self._name, view):
            move = self._agent.choose(view)
            view.sample_deal(0).play(move)
        return move
