"""The hand-built parts of a search, for every game: its moves, its sampler and its evaluator."""

from collections.abc import Callable

import numpy as np

from tablanette_env import View
from tablanette_env.engine.api import MOVE, PACK_SIZE, room_for
from tablanette_env.game.descriptions import describe, workspace_of
from tablanette_env.jit.arrays import Array

from .compiled import rollouts
from .compiled.determinizations import EVIDENCE, MAX_EVIDENCE, collect_evidence, determinize
from .loop import Evaluator, Returns

_CAPTURES = 32  # listed for each card


def scored_moves(view: View) -> Array:
    """MOVE records, with the rollout policy's scores."""
    games = view.state
    weights = describe(view.rules).search.weights
    moves = np.empty(room_for(_CAPTURES), MOVE)
    return moves[: rollouts.score_moves(games, _CAPTURES, weights, moves, workspace_of(games))]


class EvidenceSampler:
    """Deals the unseen cards. With `inference`, a seat seldom gets one that it passed over.

    `key_after` gives a round's random key, from the number of determinizations drawn before it.
    """

    def __init__(self, view: View, key_after: Callable[[int], int], inference: bool = True) -> None:
        self._games = view.state
        self._key_after = key_after
        self._drawn = 0
        self._evidence = _evidence_in(view) if inference else np.zeros(0, EVIDENCE)
        self._samples = self._games[:0]
        self._cards = np.empty(PACK_SIZE, np.uint8)

    def __call__(self, number: int) -> Array:
        """Game records, which the next call writes over."""
        if len(self._samples) != number:
            self._samples = np.empty(number, self._games.dtype)
        samples = self._samples
        determinize(self._games, self._evidence, self._key_after(self._drawn), samples, self._cards)
        self._drawn += number
        return samples


def _evidence_in(view: View) -> Array:
    games = view.state
    weights = describe(view.rules).search.weights
    evidence = np.empty(MAX_EVIDENCE, EVIDENCE)
    return evidence[: collect_evidence(games, weights, evidence, workspace_of(games))]


def rollout_evaluator(view: View) -> Evaluator[Array]:
    """The margins of the rollout policy's play."""
    weights = describe(view.rules).search.weights
    spare = np.empty(1, view.state.dtype)
    work = workspace_of(spare)

    def evaluate(samples: Array, moves: Array) -> Returns:
        values = np.empty((len(samples), len(moves)))
        rollouts.evaluate_moves(samples, moves, weights, values, spare, work)
        return Returns(values)

    return evaluate
