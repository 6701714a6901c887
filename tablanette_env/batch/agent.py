"""What an agent is, and the base classes of those that act on many games at once."""

from abc import ABC, abstractmethod
from typing import Protocol, TypeGuard, runtime_checkable

import numpy as np

from ..engine import seating
from ..engine.seating import DRAW_BITS, SEED_MASK
from ..engine.seats import MAX_SEATS
from ..game.deal import View, read_turn
from ..game.moves import Move
from ..game.record import FIRST, logged_move
from ..game.rules import Rules
from ..jit.arrays import Array
from ..jit.seeds import read_seed
from ..jit.threads import ONE_THREAD, Threads
from ..observations.arrays import Observation, ObservationOptions
from ..observations.turn import Turn
from .games import Games
from .memories import Memories


@runtime_checkable
class Agent(Protocol):
    """Anything with `choose`. It may also have `reset(seed)`, which is called before each deal."""

    def choose(self, view: View) -> Move:
        """A legal move for the seat whose view this is."""


def is_agent(candidate: object) -> TypeGuard[Agent]:
    """NumPy's numbers and arrays have a `choose` too."""
    return isinstance(candidate, Agent) and not isinstance(candidate, np.generic | np.ndarray)


class SeededAgent:
    """An agent whose random stream is the same whether it is asked singly or plays in a batch."""

    def __init__(self, seed: int | None = None) -> None:
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        start = hash(read_seed(seed)) & SEED_MASK
        self._rng = np.full((1, MAX_SEATS), start << DRAW_BITS, dtype=np.int64)

    def _key(self) -> int:
        """The next key of its stream."""
        self._rng[0, 0] += 1
        return int(self._rng[0, 0])


class CompiledAgent(SeededAgent, ABC):
    """An agent that makes whole moves in the engine's records, for many games at once.

    Its kernel must read nothing that is hidden from the seat to move.
    """

    @abstractmethod
    def play_in(
        self,
        rules: Rules,
        games: Array,
        where: Array,
        rng: Array,
        auto_batch: bool,
        threads: Threads,
    ) -> None:
        """Make a move in each of these games. `rng` is (games, seats), each seat's stream."""

    def check_rules(self, rules: Rules) -> None:
        """Raise if the agent cannot play under `rules`."""

    def choose(self, view: View) -> Move:
        games = read_turn(view)._games.copy()
        rng = np.full((1, MAX_SEATS), self._key() - 1)  # one stream, whichever seats it takes
        self.play_in(view.rules, games, FIRST, rng, False, ONE_THREAD)
        return logged_move(games[0], games["moves_made"][0] - 1)


class DelegatingAgent(ABC):
    """An agent that makes some moves itself, and leaves the others to `inner`.

    It plays in batches if `inner` does.
    """

    inner: Agent

    @abstractmethod
    def own_move(self, view: View) -> Move | None:
        """None leaves the move to `inner`."""

    @abstractmethod
    def may_move_in(self, rules: Rules, games: Array, where: Array) -> Array:
        """(m,) bool: False in the games where `own_move` is sure to be None."""

    def reset(self, seed: int) -> None:
        if hasattr(self.inner, "reset"):
            self.inner.reset(seed)

    def choose(self, view: View) -> Move:
        return self.own_move(read_turn(view)) or self.inner.choose(view)


class BatchAgent(SeededAgent, ABC):
    """An agent that picks actions from observations, for many games at once."""

    previews: bool  # whether its observations include previews

    @property
    def memory_size(self) -> int:
        """Of the hidden state that a recurrent one has for each game and seat."""
        return 0

    @property
    def observation_options(self) -> ObservationOptions:
        """Of the observations that `act` takes."""
        return ObservationOptions(self.previews)

    @abstractmethod
    def act(self, observations: Observation, masks: Array, uniforms: Array) -> Array:
        """(m,) legal actions. `uniforms` has a random number in [0, 1) for each game."""

    def act_in(self, games: Games, where: Array, uniforms: Array) -> Array:
        """`act`, for the seats to move in these games."""
        return self.act(*games.observe_with(self.observation_options, where), uniforms)

    def act_from(self, memories: Memories, games: Games, where: Array, uniforms: Array) -> Array:
        """`act_in`, for a caller that asks at every step, and keeps these games' memories."""
        return self.act_in(games, where, uniforms)

    def check_rules(self, rules: Rules) -> None:
        """Raise if the agent cannot play under `rules`."""

    def choose(self, view: View) -> Move:
        turn = Turn(view)
        self.check_rules(view.rules)
        uniforms = np.empty(1)
        move = None
        while move is None:
            seating.draw_uniforms(view._games, FIRST, self._rng, uniforms)
            move = turn.step(self._act_in_turn(view.rules, turn, uniforms)[0])
        return move

    def _act_in_turn(self, rules: Rules, turn: Turn, uniforms: Array) -> Array:
        return self.act(*turn.observe_with(self.observation_options), uniforms)
