"""The compile cache: one self-checking file for each function, set of sources, CPU and signature.

Numba's public `cache=True` will not do. It overlooks an edit to a function that a kernel calls in
another file, it finds code through an index that can name another version's file, and it keeps
nothing of what two kernels share.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import (
    FunctionCache,
    InTreeCacheLocator,
    NullCache,
    UserProvidedCacheLocator,
)
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target
from numba.core.serialize import dumps

from .locks import exclusive

_COMPILED = {"jit", "engine", "compiled"}  # the folders that kernels may draw on
_CHECKSUM_BYTES = hashlib.sha256().digest_size
UNSAVED: set[str] = set()  # what this process compiled, and found no room for
WATCHERS: list[Callable[[], None]] = []  # each is called before a kernel is compiled for the cache


class CacheFiles:
    """One function's. A file's name says all that went into it, so one that is whole is right."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._stem = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
        # Hashed now, as the files may have been edited by the time the function is called.
        self._sources = _short_hash(*map(_hash_of_folder, source_folders(function)))
        # Two functions from one factory differ in their closures, which no file's name can show.
        self._is_kept = function.__qualname__.isidentifier()
        self._identity = function.__module__ if self._is_kept else uuid.uuid4().hex

    def name(self, arguments: Any) -> str:
        """Of the code for these types of arguments."""
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        settings = numba.config.BOUNDSCHECK, numba.config.OPT
        cpu = cpu_target.target_context.codegen().magic_tuple()
        target = _short_hash(self._identity, cpu, versions, settings, arguments)
        return f"{self._stem}-{self._sources}-{target}"

    def read(self, name: str) -> Any:
        """None if there is no such file, or it is damaged."""
        for folder in self._readable_folders():
            with contextlib.suppress(OSError):
                stored = (folder / f"{name}.code").read_bytes()
                code = stored[_CHECKSUM_BYTES:]
                if stored[:_CHECKSUM_BYTES] == _checksum(name, code):
                    return pickle.loads(zlib.decompress(code))
        return None

    def write(self, name: str, content: Any) -> None:
        """The files from other sources go."""
        if (folder := self._folder) is None:
            UNSAVED.update([name] * self._is_kept)
            return
        code = zlib.compress(dumps(content), 1)
        temporary = folder / f"{name}.{uuid.uuid4().hex[:8]}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            temporary.write_bytes(_checksum(name, code) + code)
            temporary.replace(folder / f"{name}.code")
        except OSError as error:
            UNSAVED.add(name)
            _say(f"The compiled code cannot be kept in {folder} ({error.strerror}).")
        with contextlib.suppress(OSError):
            temporary.unlink(missing_ok=True)
            for other in folder.glob(f"{self._stem}-*"):
                if self._sources not in other.name:
                    other.unlink()

    def claim(self, name: str) -> contextlib.AbstractContextManager[None]:
        """If the file is missing, wait for whoever is making it, and keep others waiting."""
        files = (folder / f"{name}.code" for folder in self._readable_folders())
        if any(map(os.path.exists, files)) or self._folder is None:
            return contextlib.nullcontext()
        return exclusive(self._folder / f"{name}.lock")

    def announce(self) -> None:
        """Say that the function is being compiled, by the `COMPILED_AS` of a package above it."""
        package = self._function.__module__
        subject = self._stem
        while package := package.rpartition(".")[0]:
            if hasattr(sys.modules.get(package), "COMPILED_AS"):
                subject = sys.modules[package].COMPILED_AS
                break
        if self._folder is None and self._is_kept:
            _say(f"Compiling {subject}. To cache it, set NUMBA_CACHE_DIR to a writable folder.")
        else:
            _say(f"Compiling {subject} for this computer. Later starts will be quick.")
        for watcher in WATCHERS if self._folder else ():
            watcher()

    def _readable_folders(self) -> Iterator[Path]:
        """The first choice counts even if it cannot be written, as in a container's image."""
        locator = UserProvidedCacheLocator if numba.config.CACHE_DIR else InTreeCacheLocator
        yield Path(locator(self._function, self._function.__code__.co_filename).get_cache_path())
        if self._folder is not None:
            yield self._folder

    @functools.cached_property
    def _folder(self) -> Path | None:
        """Where new files go."""
        try:
            return Path(FunctionCache(self._function).cache_path) if self._is_kept else None
        except RuntimeError:  # Numba found no folder that it can write to
            return None


class KernelCache(NullCache):
    """What Numba's dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, files: CacheFiles) -> None:
        self._files = files

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (stored := self._files.read(self._files.name(sig))) is None:
            self._files.announce()
            return None
        # Numba's own cache would first load its whole compiler, which takes a third of a second.
        return CompileResult._rebuild(target_context, *stored)

    def save_overload(self, sig: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses, which hold in this process alone
            self._files.write(self._files.name(sig), result._reduce())


def source_folders(function: Callable[..., Any]) -> list[Path]:
    """Where its code and constants may come from: the engine, and its package's compiled code."""
    return _source_folders(function.__code__.co_filename, function.__module__.split(".")[0])


@functools.cache
def _source_folders(file: str, package: str) -> list[Path]:
    roots = {str(Path(__file__).parents[1]), *getattr(sys.modules.get(package), "__path__", ())}
    return sorted({Path(file).parent}.union(*map(_compiled_folders, roots)))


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


def _checksum(name: str, code: bytes) -> bytes:
    return hashlib.sha256(name.encode() + code).digest()


@functools.cache
def _say(message: str) -> None:
    """Once. The standard error may be a file on the same full disk."""
    with contextlib.suppress(OSError):
        print(message, file=sys.stderr, flush=True)
