"""The decorators that compile a function: for other compiled code, or for Python to call."""

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from ..errors import TablanetteError
from .cache import CacheFiles, KernelCache
from .linking import WholeCompiler, register_part

Function = TypeVar("Function", bound=Callable[..., Any])

# Two options are internal. Without its runtime (`_nrt`) a function cannot allocate, and in return
# counts no references on its arrays. Nothing calls the C wrappers, which take time to compile.
# benchmarks/numba_internals.py measures both.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ENTRY_POINTS: dict[Any, Any] = {}
_IMPLEMENTATIONS: dict[Any, dict[Any, Any]] = {}


def compiled(function: Function) -> Function:
    """Let kernels call `function`. Called from Python, it stays the plain function."""
    register_part(function, _OPTIONS)
    return function


def dispatched(function: Function) -> Function:
    """As `functools.singledispatch`, on the fields of the record that is the first argument.

    `function` is the default, and `implements` adds the others. Compiled code makes the choice as
    it is compiled, so it costs nothing, and only what is chosen is compiled.
    """
    by_fields: dict[tuple[str, ...], Callable[..., Any]] = {}

    @functools.wraps(function)
    def call(record: Any, *arguments: Any) -> Any:
        return by_fields.get(record.dtype.names, function)(record, *arguments)

    register_part(call, _OPTIONS, lambda record: by_fields.get(tuple(record.fields), function))
    _IMPLEMENTATIONS[call] = by_fields
    return cast(Function, call)


def implements(generic: Callable[..., Any], record: np.dtype) -> Callable[[Function], Function]:
    """As `compiled`, and make it the code of a `dispatched` function for this type of record."""

    def register(function: Function) -> Function:
        _IMPLEMENTATIONS[generic][record.names] = function
        return compiled(function)

    return register


def kernel(function: Function) -> Function:
    """Make `function` an entry point: compiled at its first call, cached, and free of the GIL."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _refuse_to_run_uncompiled)
    dispatcher: Any = numba.njit(nogil=True, pipeline_class=WholeCompiler, **_OPTIONS)(function)
    files = CacheFiles(function)
    load_or_compile = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with global_compiler_lock, files.claim(files.name(signature)), _without_collection():
            return load_or_compile(signature)

    dispatcher._cache = KernelCache(files)
    dispatcher.compile = compile_once
    return cast(Function, dispatcher)


def _refuse_to_run_uncompiled(*_: Any) -> None:
    """At the call and not at the import, so that a command can say it without a traceback."""
    raise TablanetteError(
        "NUMBA_DISABLE_JIT is set, but the engine uses instructions that run only compiled. Unset "
        "that environment variable."
    )


@contextlib.contextmanager
def _without_collection() -> Iterator[None]:
    """The compiler makes millions of objects, which the garbage collector would search often."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def without_dispatch(function: Function) -> Function:
    """Skips Numba's typing of the arguments, up to a tenth of a step. They must never vary."""
    if function not in _ENTRY_POINTS and len(versions := getattr(function, "overloads", {})) == 1:
        _ENTRY_POINTS[function] = next(iter(versions.values())).entry_point
    return _ENTRY_POINTS.get(function, function)


class EntryPoints(dict[Any, Callable[..., Any]]):
    """`entry_points[kernel]` is that kernel without the dispatch, for its first call's types.

    So each family of games has its own, and every caller must pass the same types.
    """

    def __missing__(self, function: Any) -> Callable[..., Any]:
        def first_call(*arguments: Any) -> Any:
            result = function(*arguments)
            self[function] = function.overloads[tuple(map(numba.typeof, arguments))].entry_point
            return result

        return first_call
