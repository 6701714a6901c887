"""What a best response starts from: a prior over its moves, and a value for the batch's end."""

import sys
from abc import ABC, abstractmethod

import numpy as np

from tablanette_env import Games, Rules
from tablanette_env.engine.api import MOVE, room_for
from tablanette_env.game.descriptions import describe, workspace_of
from tablanette_env.jit.arrays import Array

from ...nn.compiled.positions import CAPTURES_LISTED
from ...nn.model import Model
from ..compiled import best_response as kernels
from ..critic_guide import CriticGuide
from ..distribution import BEAM_WIDTH, owners_of
from ..match_value import margins
from ..rollout_guide import RolloutGuide


class Baseline(ABC):
    """The value of a move depends on the mover's view alone."""

    # The draws that its values count as: the variance of one draw, over that of their own error
    prior_draws: float

    def __init__(self, rules: Rules) -> None:
        self._weights = describe(rules).search.weights
        self.unit = describe(rules).q_unit  # points, on the scale of this game's moves

    def listed_moves(self, games: Games) -> tuple[Array, Array]:
        """Each move's game, in order, and its MOVE record with a heuristic value."""
        records = games.state_with_hidden_cards
        moves = np.empty(len(games) * room_for(CAPTURES_LISTED), MOVE)
        counts = np.empty(len(games), np.int64)
        work = workspace_of(records)
        kernels.score_all_moves(records, CAPTURES_LISTED, self._weights, moves, counts, work)
        return games.indices.repeat(counts), moves[: counts.sum()]

    @abstractmethod
    def valued_moves(self, games: Games) -> tuple[Array, Array]:
        """As `listed_moves`, with the best values that it has, in points."""

    @abstractmethod
    def margins(self, games: Games, side: int) -> Array:
        """The side's expected final margin, at a batch's end. It is exact at the deal's end."""


class HeuristicBaseline(Baseline):
    """That of `search`, for any game."""

    prior_draws = 16.0

    def valued_moves(self, games: Games) -> tuple[Array, Array]:
        return self.listed_moves(games)

    def margins(self, games: Games, side: int) -> Array:
        records = games.state_with_hidden_cards
        estimates = np.empty(len(games))
        without_tempo = self._weights._replace(tempo=0.0)
        work = workspace_of(records)
        kernels.estimate_margins(records, side, without_tempo, self._weights.tempo, estimates, work)
        return estimates


class CriticBaseline(Baseline):
    """A model's Q-network and its critic."""

    prior_draws = 48.0

    def __init__(self, model: Model, rules: Rules) -> None:
        super().__init__(rules)
        self._guide = CriticGuide(model, rules)

    def valued_moves(self, games: Games) -> tuple[Array, Array]:
        starts, moves = self._guide.listed_moves(games)
        moves["value"] *= self.unit
        return owners_of(starts), moves

    def margins(self, games: Games, side: int) -> Array:
        return margins(self._guide.predicted_scores(games), side)


class NetworkBaseline(HeuristicBaseline):
    """A Q-network that has no critic. Its values are read back from its softmax."""

    prior_draws = 32.0

    def __init__(self, model: Model, rules: Rules) -> None:
        super().__init__(rules)
        self._guide = RolloutGuide(model, rules)
        self._temperature = self.unit * model.header.network.temperature

    def valued_moves(self, games: Games) -> tuple[Array, Array]:
        owners, moves = self._guide.distribution(games, True, BEAM_WIDTH)
        moves["value"] = self._temperature * np.log(moves["value"].clip(min=sys.float_info.min))
        return owners, moves
