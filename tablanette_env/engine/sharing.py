"""Lets several threads work through the rows of one kernel call.

Each thread runs the kernel with the same `shares`, and takes the next few rows whenever it is free:

    row = first_row(shares)
    while row != NO_ROW:
        ...
        row = next_row(shares, row)
"""

import functools
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from .compiler import compiled, kernel
from .state import Array

NO_ROW = -1
_ROWS, _SHARE, _TAKEN, _FINISHED = range(4)
_SPINS = 50_000  # about a tenth of a millisecond


def make_shares(rows: int, share: int) -> Array:
    """`share` is how many rows a thread takes at once, a power of two."""
    return _untouched(rows, share).copy()


@functools.lru_cache(maxsize=64)
def _untouched(rows: int, share: int) -> Array:
    return np.array([rows, share, 0, 0], dtype=np.int64)


@intrinsic
def _add_atomically(_context: Any, array: Any, _index: Any, _amount: Any) -> Any:
    """Returns the entry as it was."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        entry = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        return builder.atomic_rmw("add", entry, args[2], "seq_cst")

    return types.int64(array, types.int64, types.int64), generate


@compiled
def first_row(shares: Array) -> int:
    row = _add_atomically(shares, _TAKEN, shares[_SHARE])
    return row if row < shares[_ROWS] else NO_ROW


@compiled
def next_row(shares: Array, row: int) -> int:
    if (row + 1) & (shares[_SHARE] - 1) and row + 1 < shares[_ROWS]:
        return row + 1
    _add_atomically(shares, _FINISHED, (row & (shares[_SHARE] - 1)) + 1)
    return first_row(shares)


@kernel
def wait_briefly(shares: Array) -> bool:
    """Whether every row is finished, now or within a moment."""
    for _ in range(_SPINS):  # noqa: SIM110  (Numba has no `any`)
        if _add_atomically(shares, _FINISHED, 0) == shares[_ROWS]:
            return True
    return False
