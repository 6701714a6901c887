"""What a model gives to a player of whole moves: its Q-values, its belief, and a search."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from tablanette_env import Move, Rules, TablanetteError, View
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import Threads

from ..nn.model import Model
from .budgets import Limits

Keys = Callable[[], int]  # gives the next key of a player's random stream
MAX_DEFICIT = 1.5  # of Q-value behind the best, in the network's unit, at which a move is not tried


@dataclasses.dataclass
class Guide(ABC):
    model: Model
    rules: Rules
    believes: bool = True  # if not, it infers nothing from the play
    samples_moves: bool = False  # in `make_moves`, at the model's temperature
    for_match: bool = False  # near a match's end, it plays to win that

    @abstractmethod
    def make_moves(
        self, games: Array, where: Array, rng: Array, auto_batch: bool, threads: Threads
    ) -> None:
        """The network's move in each of these game records. `rng` has each seat's stream."""

    @abstractmethod
    def move_values(self, view: View) -> dict[Move, float]:
        """Q-values in points, less the best one's, which comes first."""

    @abstractmethod
    def action_values(self, views: Sequence[View]) -> tuple[Array, Array, Array]:
        """For each move or action: its view's number, its first action, and such a Q-value."""

    @abstractmethod
    def best_move(self, view: View, limits: Limits, keys: Keys) -> Move:
        """By a search among the network's best moves."""

    @abstractmethod
    def warm_up(self, view: View) -> None:
        """Have the search's kernels compiled, or read from the cache."""

    def expected_copies(self, view: View) -> Array:
        """(seats, kinds): how many of the unseen cards each other seat is expected to hold."""
        raise TablanetteError(f"The champion has no belief network in {view.rules}.")

    def final_payoffs(self, view: View) -> Array | None:
        """What the solver is to aim for. None is the deal's margin."""
        return None
