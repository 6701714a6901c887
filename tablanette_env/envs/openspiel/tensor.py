"""One seat's observation as OpenSpiel has it: every number unscaled, in one row of floats."""

import functools
from collections.abc import Callable

import numpy as np

from ...engine import kernels
from ...engine.flat import write_flat
from ...game.descriptions import GameDescription
from ...game.record import FIRST
from ...jit.arrays import Array, per_thread
from ...jit.sharing import SHARE, make_counters
from ...observations.arrays import ObservationBuffer
from ...observations.flat import unscaled_form


class TensorWriter:
    """Its arrays are scratch, which the next call writes over."""

    def __init__(self, game: GameDescription, previews: bool) -> None:
        buffer = ObservationBuffer.empty(game, 1, previews)
        size = sum(field.length for field in game.fields) + buffer.preview_bytes().size
        self._direct = game.kernels.direct
        self._seats = np.zeros(1, np.int64)
        self._tensor = np.zeros(size, np.float32)
        self._zeros = [0.0] * size
        shares = make_counters(1, SHARE, 1), 0
        self._observing = FIRST, self._seats, *buffer, game.kernels.workspace(), shares
        self._flattening = *unscaled_form(game), buffer.fields, buffer.preview_bytes(), self._tensor

    def as_array(self, games: Array, seat: int) -> Array:
        self._seats[0] = seat
        self._direct[kernels.observe](games, *self._observing)
        self._direct[write_flat](*self._flattening)
        return self._tensor

    def as_list(self, games: Array, seat: int) -> list[float]:
        """Nine numbers in ten are 0, and `tolist` would make an object for each."""
        tensor = self.as_array(games, seat)
        places = tensor.astype(np.bool_).nonzero()[0]
        numbers = self._zeros.copy()
        for place, number in zip(places.tolist(), tensor[places].tolist(), strict=False):
            numbers[place] = number
        return numbers


def tensor_writer(game: GameDescription, previews: bool) -> TensorWriter:
    """The calling thread's."""
    return _writers(game, previews)()


@functools.cache
def _writers(game: GameDescription, previews: bool) -> Callable[[], TensorWriter]:
    return per_thread(functools.partial(TensorWriter, game, previews))
