"""What a policy offers that observes games itself."""

from abc import ABC, abstractmethod

import numpy as np

from tablanette_env import Games
from tablanette_env.batch.memories import Memories
from tablanette_env.game.descriptions import GameDescription
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import Observation
from tablanette_env.observations.sparse import SparseObservation

from ..search.distribution import LegalLogits


class DirectPolicy(ABC):
    """A policy that can also observe games itself, in a form that costs less."""

    memory_size = 0  # of a recurrent one's hidden state

    @property
    def remembers_match(self) -> bool:
        """Whether that state lasts from one deal of a match to the next."""
        return False

    @abstractmethod
    def __call__(self, observations: Observation, masks: Array) -> Array: ...

    @abstractmethod
    def in_games(
        self, games: Games, where: Array, memories: Memories | None = None
    ) -> tuple[Array, Array]:
        """The logits and masks of the seats to move."""

    @abstractmethod
    def legal_logits(self, games: Games) -> LegalLogits:
        """Of the legal actions alone, in every game."""


def by_action(
    game: GameDescription, seen: SparseObservation, entries: Array
) -> tuple[Array, Array]:
    """(games, actions) logits and masks, from a logit for each entry."""
    size = len(seen.inputs)
    legal = np.repeat(np.arange(size), np.diff(seen.starts)), seen.actions
    logits = np.zeros((size, len(game.actions)), np.float32)
    masks = np.zeros(logits.shape, np.bool_)
    logits[legal] = entries
    masks[legal] = True
    return logits, masks
