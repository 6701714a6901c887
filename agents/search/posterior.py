"""The posterior over the hidden hands, given who plays the other seats, in any game.

It is sequential importance resampling, a seat at a time: uniform guesses at the seat's hand are
weighed by the likelihood of its moves, and the cards of the seats after it are dealt afresh.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tablanette_env import Agent, Games, View
from tablanette_env.engine.api import PACK_SIZE
from tablanette_env.jit.arrays import Array

from .compiled import batches
from .distribution import BEAM_WIDTH, move_likelihoods
from .history import History


class OpponentModel(NamedTuple):
    """How a seat is thought to choose its moves. The defaults give the agent's true policy."""

    agent: Agent
    share: float = 1.0  # its prior among that seat's models, as in a mix
    sampling: bool = False  # a network's softmax counts, even if it plays its most probable move
    exponent: float = 1.0
    noise: float = 0.0
    beam: int = BEAM_WIDTH

    def likelihoods(self, games: Games, moves: Array) -> Array:
        """Of a MOVE record in each game."""
        probabilities = move_likelihoods(self.agent, games, moves, self.sampling, self.beam)
        return probabilities**self.exponent + self.noise


class Posterior:
    """Weighted determinizations for the seat to move. A seat that has no models tells nothing.

    A move that no guess explains is passed over.
    """

    def __init__(
        self, view: View, models: Mapping[int, Sequence[OpponentModel]], proposals: int, key: int
    ) -> None:
        self._history = History(view)
        self._rng = np.random.default_rng(key % (1 << 64))
        self._fixed_seats = 0  # the hands of the seats below this have been weighed
        self.games = Games.from_state(view.rules, view.state).fork(np.zeros(proposals, np.int64))
        self.weights = np.full(proposals, 1 / proposals)
        self.members = np.zeros((proposals, view.rules.players), np.int64)  # each seat's model
        self.asked = 0  # positions in which an agent was asked
        _shuffle(self.games, 0, self._rng)
        for seat in sorted(models.keys() - {view.seat}):
            self._weigh_seat(seat, models[seat])

    def draw(self, number: int, key: int) -> tuple[Games, Array]:
        """Determinizations of equal weight, in a random order, and their `members`."""
        rng = np.random.default_rng(key % (1 << 64))
        picked = rng.permutation(_resample(self.weights, number, rng))
        games = self.games.fork(picked)
        _shuffle(games, self._fixed_seats, rng)
        return games, self.members[picked]

    def _weigh_seat(self, seat: int, models: Sequence[OpponentModel]) -> None:
        shares = self._shares_after_earlier_batches(seat, models)
        numbers = self._history.moves_in_batch(seat)
        if not len(numbers):
            self._draw_members(seat, np.tile(shares, (len(self.games), 1)))
            return
        if self._fixed_seats:
            self.games, self.members = self.draw(len(self.games), _key(self._rng))
        hands = np.empty(len(self.games), np.int64)
        batches.count_hands(self.games.state_with_hidden_cards, seat, hands)
        _, firsts, alike = np.unique(hands, return_index=True, return_inverse=True)
        joint = self._weigh_hands(self.games.fork(firsts), numbers, models, shares)[alike]
        self.weights = joint.sum(axis=1) / joint.sum()
        self._draw_members(seat, joint)
        self._fixed_seats = seat + 1

    def _shares_after_earlier_batches(self, seat: int, models: Sequence[OpponentModel]) -> Array:
        shares = np.array([model.share for model in models], np.float64)
        numbers = self._history.earlier_moves(seat)
        if len(models) == 1 or not len(numbers):
            return shares
        games = self._history.positions.fork(numbers)
        moves = self._history.moves[numbers]
        self.asked += len(games) * len(models)
        for likelihoods in np.transpose([model.likelihoods(games, moves) for model in models]):
            shares = _updated(shares, likelihoods)
        return shares

    def _weigh_hands(
        self, guesses: Games, numbers: Array, models: Sequence[OpponentModel], shares: Array
    ) -> Array:
        """(guesses, models), in proportion to the joint posterior."""
        joint = np.tile(shares, (len(guesses), 1))
        # Where a move can rule a hand out, nobody is asked about that hand's other moves.
        rules_out = any(model.noise == 0 for model in models)
        for some in np.split(numbers, len(numbers) if rules_out else 1):
            likelihoods = np.zeros_like(joint)
            for index, model in enumerate(models):
                if (alive := joint[:, index] > 0).any():
                    likelihoods[alive, index] = self._likelihoods(model, guesses.fork(alive), some)
            joint = _updated(joint, likelihoods)
        return joint

    def _likelihoods(self, model: OpponentModel, guesses: Games, numbers: Array) -> Array:
        """Of these moves together, for each guess."""
        games = self._history.before(numbers, guesses)
        moves = np.tile(self._history.moves[numbers], len(guesses))
        self.asked += len(games)
        return model.likelihoods(games, moves).reshape(len(guesses), -1).prod(axis=1)

    def _draw_members(self, seat: int, joint: Array) -> None:
        ends = joint.cumsum(axis=1)
        points = self._rng.random((len(joint), 1)) * ends[:, -1:]
        self.members[:, seat] = (ends > points).argmax(axis=1)


def _updated(prior: Array, likelihoods: Array) -> Array:
    posterior = prior * likelihoods
    return posterior / posterior.sum() if posterior.any() else prior


def _resample(weights: Array, number: int, rng: np.random.Generator) -> Array:
    """Systematic resampling."""
    ends = weights.cumsum()
    return np.searchsorted(ends, (np.arange(number) + 1 - rng.random()) / number * ends[-1])


def _shuffle(games: Games, first_seat: int, rng: np.random.Generator) -> None:
    cards = np.empty(PACK_SIZE, np.uint8)
    batches.shuffle_unseen(games.state_with_hidden_cards, first_seat, _key(rng), cards)


def _key(rng: np.random.Generator) -> int:
    return int(rng.integers(1 << 62))
