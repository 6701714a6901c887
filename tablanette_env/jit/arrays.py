"""The type of the arrays that kernels take, and scratch memory for them."""

import threading
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Made = TypeVar("Made")
CACHE_LINE = 64  # bytes


def aligned_zeros(size: int, dtype: Any) -> Array:
    """`np.zeros`, from the start of a cache line."""
    length = size * np.dtype(dtype).itemsize
    spare = np.zeros(length + CACHE_LINE, np.uint8)
    skip = -spare.ctypes.data % CACHE_LINE
    return spare[skip : skip + length].view(dtype)


def per_thread(make: Callable[[], Made]) -> Callable[[], Made]:
    """A function that gives each thread its own scratch, made at its first call."""
    own = threading.local()

    def get() -> Made:
        try:
            return own.scratch
        except AttributeError:
            return vars(own).setdefault("scratch", make())

    return get
