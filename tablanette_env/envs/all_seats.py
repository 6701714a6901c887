"""One episode in which the caller plays every seat."""

from typing import Any

import numpy as np

from ..engine import episodes as engine
from ..engine.seating import VACANT
from ..jit.arrays import Array
from ..observations.dense import Observed
from .single_episode import SingleEpisode


class AllSeatsEpisode(SingleEpisode):
    """Each step observes for the seat that is then to move, which is nearly always asked next."""

    def __init__(self, game: str, **options: Any) -> None:
        super().__init__(game, threads=1, **options)
        self._seating["seated_as"] = VACANT
        self._step_parts |= engine.FOLLOW_TURN
        self._restart_parts |= engine.FOLLOW_TURN
        self._summary = np.zeros(self.rules.players + 2)

    def summary(self) -> list[float]:
        """Each seat's return so far, then the seat to move, and then the episode's status."""
        return self._summary.tolist()

    def show_to(self, seat: int) -> tuple[Observed, Array]:
        bound = self._bound or self._bind()
        if bound.seat[0] != seat:
            bound.seat[0] = seat
            bound.run(bound.addresses, 0, bound.workspace())
        return self.show()
