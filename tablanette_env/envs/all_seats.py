"""One episode in which the caller plays every seat."""

from typing import Any

import numpy as np

from ..dense import Observed
from ..engine import episodes as engine
from ..engine.seating import VACANT
from ..jit.arrays import Array
from ..jit.compiler import without_dispatch
from .single_episode import ALONE, SingleEpisode


class AllSeatsEpisode(SingleEpisode):
    def __init__(self, game: str, **options: Any) -> None:
        super().__init__(game, threads=1, **options)
        self._seating["seated_as"] = VACANT
        self._returns = np.zeros(self.rules.players + 2)

    def play(self, action: int) -> list[float] | None:
        """None if the action is illegal. Otherwise what `summary` then gives."""
        bound = self._bound or self._bind()
        bound.action[0] = action
        bound.step_unobserved(bound.workspace(), ALONE)
        summary = self.summary()
        return None if summary[-1] == engine.FORFEITED else summary

    def summary(self) -> list[float]:
        """Each seat's return so far, then the seat to move, and then the episode's status."""
        write = without_dispatch(engine.write_summary)
        write(self.games._games, self._records, self._reward, self._returns)
        return self._returns.tolist()

    def show_to(self, seat: int) -> tuple[Observed, Array]:
        bound = self._bound or self._bind()
        bound.seat[0] = seat
        bound.observe(bound.workspace(), ALONE)
        return self.show()
