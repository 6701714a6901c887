"""A batch of one episode, with as little Python as can be between a step and the engine."""

import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..engine.episodes import ACT, ADDRESSES, RESTART_ALL, RESULT, SETTLE
from ..jit.arrays import Array
from ..jit.compiler import without_dispatch
from ..observations.arrays import as_floats, rows_of
from ..observations.dense import Observed
from .episodes import Episodes
from .single_buffer import SingleBuffer

_STEP = struct.Struct(f"d{RESULT.fields['terminated'][1] - 8}x??")  # type: ignore[index]


class _Bound(NamedTuple):
    """The kernel, given the addresses of the arrays, and quick ways into those."""

    run: Callable[..., None]
    addresses: Array
    arrays: tuple[Array, ...]  # which stay alive while their addresses are in use
    workspace: Callable[[], Array]
    result: Callable[[], Any]  # the reward, terminated and truncated
    action: memoryview
    seat: memoryview

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # a copy of the episode binds its own arrays


class SingleEpisode(Episodes):
    """`begin` and `act` also observe, and `show` then hands that out."""

    def __init__(self, game: str, **options: Any) -> None:
        super().__init__(game, 1, **options)
        self._step_parts = ACT | SETTLE
        self._restart_parts = RESTART_ALL
        self._summary = np.zeros(0)  # if it has room, the kernel fills it by `write_summary`
        self.single = SingleBuffer(self.game, self.previews)
        self._action = np.zeros(1, dtype=np.int64)
        self._bound: _Bound | None = None
        if self.is_plain and not self.as_floats:  # spare these forms a call
            self.show = self.single.as_dict  # type: ignore[method-assign]
        elif self.options.flat and not (self.options.lookahead or self.options.history):
            self.show = self.single.as_flat  # type: ignore[method-assign]

    def begin(self, seed: int | None, options: dict[str, Any] | None) -> int:
        """Returns the learner's seat."""
        is_next = self._is_compiled and self._ready and seed is None and not options
        if not is_next:
            self.reset(self.all, seed, options)
        bound = self._bound or self._bind()
        bound.run(bound.addresses, self._restart_parts if is_next else 0, bound.workspace())
        return bound.seat[0]

    def act(self, action: int) -> tuple[float, bool, bool]:
        """Returns the reward, terminated and truncated."""
        bound = self._bound or self._bind()
        bound.action[0] = action
        if self._is_compiled and self._ready:
            if self._strict:
                self._require_legal(self._action)
            bound.run(bound.addresses, self._step_parts, bound.workspace())
        else:
            self.step(self._action, 0, self.single.buffer)
        return bound.result()

    def show(self) -> tuple[Observed, Array]:
        """The observation and an int8 mask, in fresh arrays."""
        if self.is_plain:
            observation, mask = self.single.as_dict()
            return as_floats(observation), mask
        observations = self.observations(self.single.buffer)
        return rows_of(observations, self.all)[0], self.single.mask.copy()

    def _bind(self) -> _Bound:
        games, episodes, results, setup, opponents, seated, keys, rng = self._state()
        fields, masks, previews = self.single.buffer
        one_row = games, episodes, results, setup, seated, keys, rng, self._action, fields, masks
        arrays = (*one_row, opponents, previews, self._summary)
        lengths = len(opponents), previews.shape[1], len(self._summary)
        addresses = np.array([(*(each.ctypes.data for each in arrays), *lengths)], ADDRESSES)
        run = self.game.kernels.run_one_episode
        workspace = self.game.kernels.workspace
        run(addresses, 0, workspace())  # compiles it
        self._bound = _Bound(
            without_dispatch(run),
            addresses,
            arrays,
            workspace,
            partial(_STEP.unpack_from, results.view(np.uint8).data),
            self._action.data,
            episodes["seat"].data,
        )
        return self._bound
