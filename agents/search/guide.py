"""What a model gives to a player of whole moves: its Q-values, its belief, and a search."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from tablanette_env import Games, Move, Rules, TablanetteError, View
from tablanette_env.game.descriptions import describe
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import Threads
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.sparse import observe

from ..nn.model import Model
from ..nn.q_network import q_values
from .budgets import Limits
from .distribution import Distribution, LegalLogits, owners_of
from .loop import (
    Budget,
    Candidates,
    Evaluator,
    Sampler,
    Samples,
    draw_among_the_best,
    estimates,
    search,
)

Keys = Callable[[], int]  # gives the next key of a player's random stream
MAX_DEFICIT = 1.5  # of Q-value behind the best, in the network's unit, at which a move is not tried
LOOKAHEAD = ObservationOptions(previews=False, lookahead=True)


@dataclasses.dataclass
class Guide(ABC):
    model: Model
    rules: Rules
    believes: bool = True  # if not, it infers nothing from the play
    samples_moves: bool = False  # at the model's temperature, or in a search among near equals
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
    def distribution(self, games: Games, sampling: bool, beam: float) -> Distribution:
        """As `move_distribution`, for the network."""

    def action_values(self, games: Games) -> tuple[Array, Array, Array]:
        """For each move or action: its game's number, its next action, and such a Q-value."""
        starts, actions, values = self.legal_q_values(games)
        return owners_of(starts), actions, self.behind_the_best(starts, values)

    def legal_q_values(self, games: Games) -> LegalLogits:
        """In the network's unit, from the lookahead's row for each action."""
        belief = self.model.belief if self.believes else None
        seen = observe(games, games.indices, LOOKAHEAD._replace(belief=belief))
        return LegalLogits(seen.starts, seen.actions, q_values(self.model.packed, seen))

    def behind_the_best(self, starts: Array, values: Array) -> Array:
        """Q-values in points, less the best of their game."""
        best = np.maximum.reduceat(values, starts[:-1])
        return describe(self.rules).q_unit * (values - best[owners_of(starts)])

    @abstractmethod
    def best_move(self, view: View, limits: Limits, keys: Keys) -> Move:
        """By a search among the network's best moves."""

    def _search(
        self,
        candidates: Candidates,
        sampler: Sampler[Samples],
        evaluator: Evaluator[Samples],
        budget: Budget,
        keys: Keys,
    ) -> Any:
        """The MOVE record to play."""
        if not self.samples_moves:
            return search(candidates, sampler, evaluator, budget)
        kept = estimates(candidates, sampler, evaluator, budget)
        rng = np.random.default_rng(keys() % (1 << 64))
        return draw_among_the_best(kept, describe(self.rules).q_unit, rng)

    @abstractmethod
    def warm_up(self, view: View) -> None:
        """Have the search's kernels compiled, or read from the cache."""

    def expected_copies(self, view: View) -> Array:
        """(seats, kinds): how many of the unseen cards each other seat is expected to hold."""
        raise TablanetteError(f"The champion has no belief network in {view.rules}.")

    def predicted_scores(self, games: Games) -> Array:
        """(games, sides): the deal's final scores, by a critic that sees every hand."""
        raise TablanetteError(f"The champion has no critic in {games.rules}.")

    def final_payoffs(self, view: View) -> Array | None:
        """What the solver is to aim for. None is the deal's margin."""
        return None
