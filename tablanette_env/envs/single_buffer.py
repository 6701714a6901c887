"""Hands out a single game's observations, each in fresh arrays, at the least cost.

With one game, making the arrays costs more than playing does. The cheapest way to make one is to
iterate over the rows of a larger one, so observations are copied into a page of many.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..engine.tablic.layout import FIELDS, OBSERVATION
from ..jit.arrays import Array
from ..observations import Observation, ObservationBuffer, rows_of
from .episodes import Episodes

_PAGE = 32  # observations
_KEYS = tuple(field.name for field in FIELDS)


class SingleBuffer:
    """The engine fills `buffer`, again and again."""

    def __init__(self, previews: bool) -> None:
        self._previews, self.buffer = previews, ObservationBuffer.empty(1, previews)
        self.mask = self.buffer.masks[0]
        self._bytes = self.buffer.fields[0]  # for one game, these are an OBSERVATION
        self._rows = self.buffer.observations()["previews"][0] if previews else None
        self._page: Iterator[tuple[Array, ...]] = iter(())

    def observation(self) -> Observation:
        if (views := next(self._page, None)) is None:
            page = np.empty((_PAGE, OBSERVATION.itemsize), np.uint8)
            records = page.view(OBSERVATION)[:, 0]
            self._page = zip(*(records[key] for key in _KEYS), page, strict=True)
            views = next(self._page)
        views[-1][:] = self._bytes
        observation = dict(zip(_KEYS, views))  # noqa: B905  (the last view has no key)
        if self._rows is not None:
            observation["previews"] = self._rows.copy()
        return observation

    def extended(self, episodes: Episodes) -> Any:
        """In place of `observation`, under options that the engine's buffer does not hold."""
        return rows_of(episodes.observations(self.buffer), episodes.all)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """A plain copy would part the views from their arrays."""
        return SingleBuffer, (self._previews,), tuple(self.buffer)

    def __setstate__(self, contents: tuple[Array, ...]) -> None:
        for part, content in zip(self.buffer, contents, strict=True):
            part[...] = content
