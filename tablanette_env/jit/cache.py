"""The compile cache: one self-checking file for each kernel, set of sources, CPU and signature.

Numba's public `cache=True` will not do. It overlooks an edit to a function that a kernel calls in
another file, and it finds code through an index that can name another version's file. Without a
cache, every start takes several times as long. So this replaces the two methods that load and
save, and pyproject.toml holds Numba to the versions that were run.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache, NullCache
from numba.core.serialize import dumps

_COMPILED = {"jit", "engine", "compiled"}  # the folders that kernels may draw on
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_for(function: Callable[..., Any]) -> Any:
    try:
        return _KernelCache(function)
    except RuntimeError:  # Numba found no folder that it can write to
        return _NoCache()


class _KernelCache(FunctionCache):
    """A file's name says all that went into it, so one that is whole is also right."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        file = Path(function.__code__.co_filename)
        self._kernel = f"{file.stem}.{function.__name__}"
        self._sources = _short_hash(*map(_hash_of_folder, source_folders(function)))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        target_context.refresh()
        path = self._path(sig, target_context.codegen())
        with contextlib.suppress(OSError):
            stored = path.read_bytes()
            code = stored[_CHECKSUM_BYTES:]
            if stored[:_CHECKSUM_BYTES] == _checksum(path, code):
                return self._impl.rebuild(target_context, pickle.loads(code))
        _announce_compile("and is then cached")
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if not self._impl.check_cachable(data):
            return
        path, code = self._path(sig, data.codegen), dumps(self._impl.reduce(data))
        temporary = path.with_suffix(f".{uuid.uuid4().hex[:8]}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(_checksum(path, code) + code)
            temporary.replace(path)
        except OSError as error:
            _say(f"The compiled code cannot be kept in {path.parent} ({error.strerror}).")
        with contextlib.suppress(OSError):
            temporary.unlink(missing_ok=True)
            for other in path.parent.glob(f"{self._kernel}-*"):
                if self._sources not in other.name:
                    other.unlink()

    def _path(self, sig: Any, codegen: Any) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        settings = numba.config.BOUNDSCHECK, numba.config.OPT
        target = _short_hash(codegen.magic_tuple(), versions, settings, sig)
        return Path(self.cache_path, f"{self._kernel}-{self._sources}-{target}.kernel")


class _NoCache(NullCache):
    def load_overload(self, sig: Any, target_context: Any) -> None:
        _announce_compile("at every start, unless NUMBA_CACHE_DIR names a writable folder")


def source_folders(function: Callable[..., Any]) -> list[Path]:
    """Where its code and constants may come from: the engine, and its package's compiled code."""
    own, package = Path(function.__code__.co_filename).parent, function.__module__.split(".")[0]
    roots = {str(Path(__file__).parents[1]), *getattr(sys.modules.get(package), "__path__", ())}
    return sorted({own}.union(*map(_compiled_folders, roots)))


@functools.cache
def _compiled_folders(root: str) -> list[Path]:
    folders = (Path(folder) for folder, _, _ in os.walk(root))
    return [
        f for f in folders if f.name != "__pycache__" and _COMPILED & {*f.relative_to(root).parts}
    ]


@functools.cache
def _hash_of_folder(folder: Path) -> str:
    return _short_hash(*(path.read_bytes() for path in sorted(folder.glob("[!.]*.py"))))


def _short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _checksum(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _announce_compile(afterwards: str) -> None:
    _say(f"Compiling the Tablanette engine. It takes up to half a minute, {afterwards}.")


@functools.cache
def _say(message: str) -> None:
    """Once. The standard error may be a file on the same full disk."""
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr, flush=True)
