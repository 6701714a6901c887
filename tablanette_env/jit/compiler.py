"""The two decorators that compile a function: for other compiled code, or for Python to call."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from .cache import cache_for
from .linking import PartCompiler, WholeCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Two options are internal. Without its runtime (`_nrt`) a function cannot allocate, and in return
# counts no references on its arrays, which saves up to 9% of run time. Leaving out the C wrappers
# saves at least 15% of compile time. benchmarks/numba_internals.py measures them.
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
    """Skips Numba's typing of the arguments, a tenth of one game's step. They must never vary."""
    if function not in _ENTRY_POINTS and len(versions := cast(Any, function).overloads) == 1:
        _ENTRY_POINTS[function] = next(iter(versions.values())).entry_point
    return _ENTRY_POINTS.get(function, function)
