"""Scratch memory for kernels, which cannot allocate. Nothing in it affects a result."""

import threading
from typing import Any, TypeAlias

import numpy as np

from .cardsets import KINDS, PACK_SIZE
from .groups import MOST_GROUPS
from .state import Array

Work: TypeAlias = Any  # one WORKSPACE record

CAPTURES_WEIGHED = 1024  # the most captures of one card that a bot compares
MEMO_SIZE = 1 << 15

WORKSPACE = np.dtype(
    [
        ("groups", np.int64, (MOST_GROUPS,)),
        ("kinds_from", np.int64, (MOST_GROUPS,)),  # a filter for the kinds in groups[i:]
        ("chosen", np.int64, (PACK_SIZE,)),  # a stack of indices into `groups`
        ("steps", np.int64),  # spent by the current search for the richest capture
        ("captures", np.int64, (CAPTURES_WEIGHED + 1,)),
        ("slots", np.int64, (4 * CAPTURES_WEIGHED,)),  # a hash set, all zero between uses
        ("replies", np.int64, (KINDS,)),
        ("deck", np.uint8, (PACK_SIZE,)),
        # A cache: for a table, the worth of each kind's richest capture
        ("memo_keys", np.int64, (MEMO_SIZE,)),
        ("memo", np.uint8, (MEMO_SIZE, 16)),
    ],
    align=True,
)


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.workspace = np.zeros(1, WORKSPACE)


_PER_THREAD = _PerThread()


def workspace() -> Array:
    """This thread's workspace: (1,) WORKSPACE."""
    return _PER_THREAD.workspace
