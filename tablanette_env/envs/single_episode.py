"""A batch of one episode, with as little Python as can be between a step and the engine."""

import struct
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..dense import Observed
from ..engine.episodes import ACT, RESTART_ALL, RESULT, SETTLE
from ..jit.arrays import Array
from ..jit.compiler import without_dispatch
from ..jit.sharing import SHARE, make_counters
from ..observations import NO_BUFFER, ObservationBuffer, as_floats, rows_of
from .episodes import Episodes
from .single_buffer import SingleBuffer

ALONE = make_counters(1, SHARE, 1), 0
_STEP = struct.Struct(f"d{RESULT.fields['terminated'][1] - 8}x??")  # type: ignore[index]


class _Bound(NamedTuple):
    """The kernel with all its arguments but the last two, and quick ways into its arrays."""

    step: Callable[..., None]
    step_unobserved: Callable[..., None]
    restart: Callable[..., None]
    observe: Callable[..., None]
    result: Callable[[], Any]  # the reward, terminated and truncated
    workspace: Callable[[], Array]
    action: memoryview
    seat: memoryview

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # a copy of the episode binds its own arrays


class SingleEpisode(Episodes):
    """`begin` and `act` also observe, and `show` then hands that out."""

    def __init__(self, game: str, **options: Any) -> None:
        super().__init__(game, 1, **options)
        self.single = SingleBuffer(self.game, self.previews)
        self._action = np.zeros(1, dtype=np.int64)
        self._bound: _Bound | None = None
        self._is_dict = self.is_plain and not self.as_floats
        self._is_flat = self.options.flat and not (self.options.lookahead or self.options.history)

    def begin(self, seed: int | None, options: dict[str, Any] | None) -> int:
        """Returns the learner's seat."""
        if self._is_compiled and self._ready and seed is None and not options:
            bound = self._bound or self._bind()
            bound.restart(bound.workspace(), ALONE)
        else:
            self.reset(self.all, seed, options)
            bound = self._bound or self._bind()
            bound.observe(bound.workspace(), ALONE)
        return bound.seat[0]

    def act(self, action: int) -> tuple[float, bool, bool]:
        """Returns the reward, terminated and truncated."""
        bound = self._bound or self._bind()
        bound.action[0] = action
        if self._is_compiled and self._ready and not self._strict:
            bound.step(bound.workspace(), ALONE)
        else:
            self.step(self._action, 0, self.single.buffer)
        return bound.result()

    def show(self) -> tuple[Observed, Array]:
        """The observation and an int8 mask, in fresh arrays."""
        if self._is_dict:
            return self.single.as_dict()
        if self._is_flat:
            return self.single.as_flat()
        if self.is_plain:
            observation, mask = self.single.as_dict()
            return as_floats(observation), mask
        observations = self.observations(self.single.buffer)
        return rows_of(observations, self.all)[0], self.single.mask.copy()

    def _bind(self) -> _Bound:
        self._run(0, self._action)  # compiles the kernel
        run, buffer = without_dispatch(self.game.kernels.run_episodes), self.single.buffer

        def call(parts: int, into: ObservationBuffer) -> Callable[..., None]:
            return partial(run, *self._state(), parts, self._action, *into)

        self._bound = _Bound(
            call(ACT | SETTLE, buffer),
            call(ACT | SETTLE, NO_BUFFER),
            call(RESTART_ALL, buffer),
            call(0, buffer),
            partial(_STEP.unpack_from, self.results.view(np.uint8).data),
            self.game.kernels.workspace,
            self._action.data,
            self._records["seat"].data,
        )
        return self._bound
