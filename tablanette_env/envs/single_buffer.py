"""Hands out a single game's observations and masks, each in fresh arrays, at the least cost.

With one game, making the arrays costs more than playing does. The cheapest way to make one is to
iterate over the rows of a larger one, so the small fields go into a page of many observations.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from ..game.descriptions import GameDescription
from ..jit.arrays import Array
from ..observations.arrays import Observation, ObservationBuffer, ObservationOptions
from ..observations.flat import flat_size, flat_writer

_PAGE = 128  # observations
_Views: TypeAlias = tuple[slice, tuple[Array, ...], Array]  # a page's bytes, their fields and mask


@functools.cache
def _holder_of(keys: tuple[str, ...]) -> type:
    """A new instance's `__dict__` is made in half the time that `dict(zip(...))` takes."""
    return dataclasses.make_dataclass("Holder", keys)


class SingleBuffer:
    """The engine fills `buffer`, again and again."""

    def __init__(self, game: GameDescription, previews: bool) -> None:
        self._game = game
        self._has_previews = previews
        actions = len(game.actions)
        self._keys = tuple(field.name for field in game.fields)
        self._holder = _holder_of(self._keys)
        # With the mask in one record, one copy serves. One game's fields lie as in a record.
        parts: list[Any] = [(field.name, field.dtype, (field.length,)) for field in game.fields]
        self._record = np.zeros(1, np.dtype([*parts, ("mask", np.int8, (actions,))], align=True))
        self._bytes = self._page = self._record.view(np.uint8).data
        self.buffer = ObservationBuffer(
            self._record.view(np.uint8)[None, : np.dtype(parts, align=True).itemsize],
            self._record["mask"].view(np.bool_),
            np.zeros((1, actions * previews), game.preview_type),
        )
        self.mask, self._previews = self._record["mask"][0], self.buffer.preview_bytes()[0]
        self._views: Iterator[_Views] = iter(())
        self._flat = np.zeros(flat_size(game, ObservationOptions(previews)), np.float32)
        self._write_flat: Callable[[], None] | None = None

    def as_dict(self) -> tuple[Observation, Array]:
        """The observation and an int8 mask."""
        place, arrays, mask = next(self._views, None) or next(self._turn_page())
        self._page[place] = self._bytes
        observation = self._holder(*arrays).__dict__
        if self._has_previews:
            observation["previews"] = self._previews.copy()
        return observation, mask

    def as_flat(self) -> tuple[Array, Array]:
        """The flat observation and an int8 mask."""
        (self._write_flat or self._bind_flat())()
        return self._flat.copy(), self.mask.copy()

    def _turn_page(self) -> Iterator[_Views]:
        page = np.empty(_PAGE, self._record.dtype)
        size = len(self._bytes)
        places = map(slice, range(0, _PAGE * size, size), range(size, (_PAGE + 1) * size, size))
        rows = zip(*[page[key] for key in self._keys], strict=True)
        self._page = page.view(np.uint8).data
        self._views = zip(places, rows, page["mask"], strict=True)
        return self._views

    def _bind_flat(self) -> Callable[[], None]:
        flat_writer(self._game, self.buffer, self._flat)()  # compiles the kernel
        self._write_flat = flat_writer(self._game, self.buffer, self._flat)
        return self._write_flat

    def __reduce__(self) -> tuple[Any, ...]:
        """A plain copy would part the views from their arrays."""
        contents = self._bytes.tobytes(), self._previews
        return SingleBuffer, (self._game, self._has_previews), contents

    def __setstate__(self, contents: tuple[bytes, Array]) -> None:
        self._bytes[:], self._previews[:] = contents
