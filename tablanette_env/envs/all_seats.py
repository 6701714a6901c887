"""One episode in which the caller plays every seat."""

from typing import Any

import numpy as np

from ..engine import episodes as engine
from ..engine.seating import VACANT
from ..jit.compiler import without_dispatch
from ..observations import ObservationBuffer
from .episodes import Episodes


class AllSeatsEpisode(Episodes):
    def __init__(self, game: str, **options: Any) -> None:
        super().__init__(game, 1, threads=1, **options)
        self._seating["seated_as"] = VACANT
        self._action = np.zeros(1, dtype=np.int64)
        self._returns = np.zeros(self.rules.players + 2)

    def play(self, action: int) -> list[float] | None:
        """None if the action is illegal. Otherwise what `summary` then gives."""
        self._action[0] = action
        self._run(engine.ACT | engine.SETTLE, self._action)
        summary = self.summary()
        return None if summary[-1] == engine.FORFEITED else summary

    def summary(self) -> list[float]:
        """Each seat's return so far, then the seat to move, and then the episode's status."""
        write = without_dispatch(engine.write_summary)
        write(self.games._games, self._records, self._reward, self._returns)
        return self._returns.tolist()

    def show(self, seat: int, into: ObservationBuffer) -> None:
        self._records["seat"] = seat
        self._run(0, self._action, into)
