"""A lock between processes, so that two which start together do not compile the same code.

SQLite is the standard library's one file lock for every platform. The system releases it when its
process dies. It only saves work, so whoever cannot have it goes on without.
"""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

_PATIENCE = 120  # seconds, after which the holder is taken to be suspended
_ATTEMPT = 0.02  # seconds; Ctrl-C is noticed only between attempts


@contextlib.contextmanager
def exclusive(path: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        stack.callback(_remove, path)
        with contextlib.suppress(ImportError):  # Python can be built without SQLite
            _acquire(path, stack)
        yield


def _acquire(path: Path, stack: contextlib.ExitStack) -> None:
    import sqlite3

    deadline = time.monotonic() + _PATIENCE
    with contextlib.suppress(sqlite3.Error):
        database = stack.enter_context(contextlib.closing(sqlite3.connect(path, _ATTEMPT)))
        while time.monotonic() < deadline:
            try:
                database.execute("PRAGMA journal_mode = OFF")
                database.execute("BEGIN EXCLUSIVE")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()
