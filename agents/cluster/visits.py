"""What runs in a Dask worker: it admits a command, does that command's jobs, and sees it off."""

import contextlib
import os
import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ..io.children import Origin
from .needs import Findings, Needs, differences, find, missing_devices

Kept = TypeVar("Kept")

_IDLE_SECONDS = 10  # for which a process waits for a job, since a killed command says no goodbye
_GRACE_SECONDS = 2
_VISITS: dict[str, "Visit"] = {}


class Visit:
    """One command's presence on one worker."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.is_over = threading.Event()
        self.running: set[str] = set()  # Dask's keys
        self._idle: dict[threading.Timer, Any] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def borrow(self, make: Callable[[], Kept]) -> Iterator[Kept]:
        """Something that is slow to start and has `close`, kept for later if all goes well."""
        with self._lock:
            timer, kept = self._idle.popitem() if self._idle else (None, make())
        if timer is not None:
            timer.cancel()
        try:
            yield kept
        except BaseException:
            kept.close()  # type: ignore[union-attr]
            raise
        later: threading.Timer = threading.Timer(_IDLE_SECONDS, lambda: self._drop(later))
        later.daemon = True
        self._idle[later] = kept
        later.start()
        if self.is_over.is_set():
            self._drop(later)

    def allow_for_shutdown(self) -> None:
        """After a child has failed. A batch system may end it just before it ends the worker."""
        self.is_over.wait(_GRACE_SECONDS)

    def end(self) -> None:
        self.is_over.set()
        for timer in list(self._idle):
            self._drop(timer)

    def _drop(self, timer: threading.Timer) -> None:
        timer.cancel()
        with self._lock:
            kept = self._idle.pop(timer, None)
        if kept is not None:
            kept.close()


class StoppedError(Exception):
    """A job was broken off, and has no result."""


def arrive(token: str, needs: Needs, expected: Findings, marker: Path) -> list[str]:
    """What this worker lacks. If that is nothing, it will do the command's jobs."""
    if not os.path.isdir(needs.origin.folder):  # noqa: PTH112
        return [f"does not see the current folder, {needs.origin.folder}"]
    try:
        problems = _try_folder(marker) + differences(expected, find(needs)) + missing_devices(needs)
    except OSError as error:  # raised, it would pass for a lost connection
        return [f"cannot be checked ({error})"]
    if not problems:
        _VISITS.setdefault(token, Visit(needs.origin))
    return problems


def _try_folder(marker: Path) -> list[str]:
    if not os.path.exists(marker):  # noqa: PTH110
        return [f"does not share the folder {marker.parent}"]
    try:
        tempfile.TemporaryFile(dir=marker.parent).close()
    except OSError as error:
        return [f"cannot write in {marker.parent} ({error.strerror})"]
    return []


def serve(token: str, work: Callable[..., Any], *arguments: Any) -> bytes | str:
    """The pickled result of `work(visit, must_stop, *arguments)`.

    Or else this worker's address: it has not admitted the command yet, or is going away.
    """
    from distributed import get_worker

    worker = get_worker()
    key = worker.get_current_task()
    if (visit := _VISITS.get(token)) is None:
        return worker.address

    def must_stop() -> bool:
        # Dask cannot interrupt a task. It marks one as cancelled, also when its client has died.
        task = worker.state.tasks.get(key)
        is_wanted = task is not None and task.state != "cancelled"
        is_closing = worker.status.name in ("closing", "closed", "failed")
        return visit.is_over.is_set() or is_closing or not is_wanted

    visit.running.add(str(key))
    try:
        if not must_stop():
            return pickle.dumps(work(visit, must_stop, *arguments))
    except Exception:
        if not must_stop():
            raise
    finally:
        visit.running.discard(str(key))
    return worker.address


def leave(token: str) -> int:
    """Stop the command's jobs. Returns how many are still saving their work."""
    if (visit := _VISITS.get(token)) is None:
        return 0
    visit.end()
    if not visit.running:
        _VISITS.pop(token, None)
    return len(visit.running)
