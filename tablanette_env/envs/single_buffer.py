"""Hands out a single game's observations and masks, each in fresh arrays, at the least cost.

With one game, making the arrays costs more than playing does. The cheapest way to make one is to
iterate over the rows of a larger one, so observations go into a page of many.
"""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np

from ..descriptions import GameDescription
from ..features import row_type
from ..flat import flat_size, flat_writer
from ..jit.arrays import Array
from ..observations import Observation, ObservationBuffer, ObservationOptions

_PAGE = 64  # observations


class SingleBuffer:
    """The engine fills `buffer`, again and again."""

    def __init__(self, game: GameDescription, previews: bool) -> None:
        self._game, self._options = game, ObservationOptions(previews)
        actions = len(game.actions)
        parts: list[Any] = [(field.name, field.dtype, (field.length,)) for field in game.fields]
        parts.append(("previews", np.uint8, (actions * previews, game.preview_size)))
        self._keys = tuple(name for name, _, _ in parts[: None if previews else -1])
        # All in one record, so that one copy serves. One game's fields lie as in a record.
        self._record = np.zeros(1, np.dtype([*parts, ("mask", np.int8, (actions,))], align=True))
        self._bytes = self._record.view(np.uint8).data
        places: Any = self._record.dtype.fields
        self.buffer = ObservationBuffer(
            self._record.view(np.uint8)[None, : places["previews"][1]],
            self._record["mask"].view(np.bool_),
            self._record["previews"].view(row_type(game.preview_columns))[..., 0],
        )
        self.mask = self._record["mask"][0]  # int8
        self._page = self._bytes
        self._dicts: Iterator[tuple[slice, Observation, Array]] = iter(())
        self._rows: Iterator[Array] = iter(())

    def as_dict(self) -> tuple[Observation, Array]:
        """The observation and the mask."""
        if (fresh := next(self._dicts, None)) is None:
            fresh = next(self._turn_dict_page())
        place, observation, mask = fresh
        self._page[place] = self._bytes
        return observation, mask

    def as_flat(self) -> tuple[Array, Array]:
        """Likewise."""
        if (row := next(self._rows, None)) is None:
            self._write_flat = flat_writer(self._game, self.buffer)
            self._rows = iter(np.zeros((_PAGE, flat_size(self._game, self._options)), np.float32))
            row = next(self._rows)
        self._write_flat(row)
        return row, self.mask.copy()

    def _turn_dict_page(self) -> Iterator[tuple[slice, Observation, Array]]:
        page, size = np.empty(_PAGE, self._record.dtype), len(self._bytes)
        places = map(slice, range(0, _PAGE * size, size), range(size, (_PAGE + 1) * size, size))
        rows = zip(*[page[key] for key in self._keys], strict=True)
        self._page = page.view(np.uint8).data
        self._dicts = zip(
            places, map(dict, map(zip, repeat(self._keys), rows)), page["mask"], strict=True
        )
        return self._dicts

    def __reduce__(self) -> tuple[Any, ...]:
        """A plain copy would part the views from their arrays."""
        return SingleBuffer, (self._game, self._options.previews), self._bytes.tobytes()

    def __setstate__(self, contents: bytes) -> None:
        self._bytes[:] = contents
