"""The two decorators that compile a function: for other compiled code, or for Python to call."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from .cache import cache_for
from .linking import PartCompiler, WholeCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime (`_nrt`) a function cannot allocate, and in return it counts no
# references on its array arguments, which is most of the cost of a small function.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ENTRY_POINTS: dict[Any, Any] = {}


def compiled(function: Function) -> Function:
    """Let kernels call `function`. Called from Python, it stays the plain function."""
    return cast(Function, register_jitable(pipeline_class=PartCompiler, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Make `function` an entry point: compiled at its first call, cached, and free of the GIL."""
    dispatcher: Any = numba.njit(nogil=True, pipeline_class=WholeCompiler, **_OPTIONS)(function)
    dispatcher._cache = cache_for(function)
    return cast(Function, dispatcher)


def without_dispatch(function: Function) -> Function:
    """A kernel whose callers all pass the same types, spared Numba's look at each argument."""
    if function not in _ENTRY_POINTS and len(versions := cast(Any, function).overloads) == 1:
        _ENTRY_POINTS[function] = next(iter(versions.values())).entry_point
    return _ENTRY_POINTS.get(function, function)
