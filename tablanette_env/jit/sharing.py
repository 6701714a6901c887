"""Lets several threads work through the rows of one kernel call.

Each thread has a stretch of the rows, the same at every call, so that a game stays in one core's
cache. It takes a few rows at a time from its own stretch, and then from the others':

    row = first_row(shares)
    while row != NO_ROW:
        ...
        row = next_row(shares, row)
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic

from .arrays import Array
from .compiler import compiled, kernel

# The counters, (threads, _APART) int64, and the number of the thread that holds this
Shares: TypeAlias = tuple[Array, int]

NO_ROW = -1
SHARE = 16  # the most rows that a kernel which uses `first_share` may be given at once
_ROWS, _SHARE, _NEXT, _END, _FINISHED = range(5)
_APART = 16  # words from one thread's counters to the next's, so that they share no cache line
_SPINS = 100_000  # about a tenth of a millisecond


def make_counters(rows: int, share: int, threads: int) -> Array:
    """`share` is how many rows a thread takes at once, a power of two."""
    return _untouched(rows, share, threads).copy()


@functools.lru_cache(maxsize=256)
def _untouched(rows: int, share: int, threads: int) -> Array:
    counters = np.zeros((threads, _APART), dtype=np.int64)
    bounds = np.minimum(-(-rows // share) * np.arange(threads + 1) // threads * share, rows)
    counters[:, _ROWS] = rows
    counters[:, _SHARE] = share
    counters[:, _NEXT], counters[:, _END] = bounds[:-1], bounds[1:]
    return counters


@intrinsic
def _add_atomically(_context: Any, array: Any, _index: Any, _amount: Any) -> Any:
    """Returns the entry as it was."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        entry = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        return builder.atomic_rmw("add", entry, args[2], "seq_cst")

    return types.int64(array, types.int64, types.int64), generate


@intrinsic
def _read_atomically(_context: Any, array: Any, _index: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        entry = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        return builder.load_atomic(entry, "seq_cst", align=8)

    return types.int64(array, types.int64), generate


@compiled
def first_row(shares: Shares) -> int:
    counters, own = shares
    for thread in range(own, own + len(counters)):
        stretch = counters[thread if thread < len(counters) else thread - len(counters)]
        row = _add_atomically(stretch, _NEXT, stretch[_SHARE])
        if row < stretch[_END]:
            return row
    return NO_ROW


@compiled
def next_row(shares: Shares, row: int) -> int:
    own = shares[0][shares[1]]
    if (row + 1) & (own[_SHARE] - 1) and row + 1 < own[_ROWS]:
        return row + 1
    _add_atomically(own, _FINISHED, (row & (own[_SHARE] - 1)) + 1)
    return first_row(shares)


@compiled
def first_share(shares: Shares) -> tuple[int, int]:
    """With `next_share`, for a kernel that takes a range of rows at once. The last one is empty.

    These leave a lone thread's counters as they are, so that they can serve again.
    """
    return _share_from(shares, 0 if len(shares[0]) == 1 else first_row(shares))


@compiled
def next_share(shares: Shares, end: int) -> tuple[int, int]:
    return _share_from(shares, end if len(shares[0]) == 1 else next_row(shares, end - 1))


@compiled
def _share_from(shares: Shares, row: int) -> tuple[int, int]:
    own = shares[0][shares[1]]
    if row == NO_ROW:
        return 0, 0
    return row, row + own[_SHARE] if row + own[_SHARE] < own[_ROWS] else own[_ROWS]


@kernel
def wait_briefly(counters: Array) -> bool:
    """Whether every row is finished, now or within a moment."""
    for _ in range(_SPINS // len(counters)):
        finished = 0
        for thread in range(len(counters)):
            finished += _read_atomically(counters[thread], _FINISHED)
        if finished == counters[0, _ROWS]:
            return True
    return False
