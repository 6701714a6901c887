"""How engine functions are compiled, and when the compile cache is stale."""

import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.extending import register_jitable

from .linking import PartCompiler, WholeCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime (`_nrt`) a function cannot allocate, and in return it counts no
# references on its array arguments, which is most of the cost of a small function.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ENTRY_POINTS: dict[Any, Any] = {}
_COMPILED: set[int] = set()  # the ids of the functions that kernels may call


def compiled(function: Function) -> Function:
    """Let kernels call `function`. Called from Python, it stays the plain function."""
    _COMPILED.add(id(function))
    return cast(Function, register_jitable(pipeline_class=PartCompiler, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Make `function` an entry point: compiled at its first call, cached, and free of the GIL."""
    dispatcher: Any = numba.njit(nogil=True, pipeline_class=WholeCompiler, **_OPTIONS)(function)
    try:
        dispatcher._cache = _EngineCache(function)
    except RuntimeError:  # Numba found no folder that it can write to
        dispatcher._cache = _NoCache()
    return cast(Function, dispatcher)


def without_dispatch(function: Function) -> Function:
    """A kernel whose callers all pass the same types, spared Numba's look at each argument."""
    if function not in _ENTRY_POINTS and len(versions := cast(Any, function).overloads) == 1:
        _ENTRY_POINTS[function] = next(iter(versions.values())).entry_point
    return _ENTRY_POINTS.get(function, function)


class _EngineCache(FunctionCache):
    """Numba's cache watches only a kernel's own file. This watches every folder that it uses."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        checked = "-boundscheck" if getattr(numba.config, "BOUNDSCHECK", False) else ""
        self._cache_file = IndexDataCacheFile(
            cache_path=self.cache_path,
            filename_base=self._impl.filename_base + checked,
            source_stamp=tuple(map(_fingerprint, sorted(_folders_used(function)))),
        )

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        cached = super().load_overload(sig, target_context)
        if cached is None:
            _announce_compile("and is then cached")
        return cached


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce_compile("at every start, unless NUMBA_CACHE_DIR names a writable folder")


def _folders_used(function: Callable[..., Any]) -> set[Path]:
    """The engine, and the folders of the modules whose compiled functions it can reach."""
    modules, waiting = set(), [function]
    while waiting:
        if (file := (each := waiting.pop()).__code__.co_filename) not in modules:
            modules.add(file)
            waiting += (value for value in each.__globals__.values() if id(value) in _COMPILED)
    return {Path(file).parent for file in (__file__, *modules)}


@functools.cache
def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


@functools.cache
def _announce_compile(afterwards: str) -> None:
    message = f"Compiling the Tablanette engine. It takes up to half a minute, {afterwards}."
    print(message, file=sys.stderr, flush=True)
