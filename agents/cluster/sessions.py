"""What runs in a Dask worker: it opens a session for a command, runs its jobs, and closes it."""

import contextlib
import os
import pickle
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from ..processes.children import Origin
from .requirements import Inventory, Requirements, differences, missing_devices, take_inventory

Resource = TypeVar("Resource")
MustStop = Callable[[], bool]

_IDLE_SECONDS = 10  # for which a process waits for a job, since a killed command closes no session
_GRACE_SECONDS = 2
_SESSIONS: dict[str, "Session"] = {}


class Session:
    """One command's state on one worker: its running jobs and its idle child processes."""

    def __init__(self, origin: Origin) -> None:
        self.origin = origin
        self.is_over = threading.Event()
        self.running: set[str] = set()  # Dask's keys
        self._idle: dict[threading.Timer, Any] = {}
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def borrow(self, make: Callable[[], Resource]) -> Iterator[Resource]:
        """Something that is slow to start and has `close`, kept for later if all goes well."""
        with self._lock:
            timer, resource = self._idle.popitem() if self._idle else (None, make())
        if timer is not None:
            timer.cancel()
        try:
            yield resource
        except BaseException:
            resource.close()  # type: ignore[union-attr]
            raise
        later: threading.Timer = threading.Timer(_IDLE_SECONDS, lambda: self._drop(later))
        later.daemon = True
        self._idle[later] = resource
        later.start()
        if self.is_over.is_set():
            self._drop(later)

    def wait_for_shutdown(self) -> None:
        """After a child has failed. A batch system may end it just before it ends the worker."""
        self.is_over.wait(_GRACE_SECONDS)

    def end(self) -> None:
        self.is_over.set()
        for timer in list(self._idle):
            self._drop(timer)

    def _drop(self, timer: threading.Timer) -> None:
        timer.cancel()
        with self._lock:
            resource = self._idle.pop(timer, None)
        if resource is not None:
            resource.close()


class StoppedError(Exception):
    """A job was broken off, and has no result."""


def open_session(
    token: str, required: Requirements, expected: Inventory, marker: Path
) -> list[str]:
    """What this worker lacks. If that is nothing, it will do the command's jobs."""
    if not os.path.isdir(required.origin.folder):  # noqa: PTH112
        return [f"does not see the current folder, {required.origin.folder}"]
    try:
        problems = _try_folder(marker) + differences(expected, take_inventory(required))
        problems += missing_devices(required)
    except OSError as error:  # raised, it would pass for a lost connection
        return [f"cannot be checked ({error})"]
    if not problems:
        _SESSIONS.setdefault(token, Session(required.origin))
    return problems


def _try_folder(marker: Path) -> list[str]:
    if not os.path.exists(marker):  # noqa: PTH110
        return [f"does not share the folder {marker.parent}"]
    try:
        tempfile.TemporaryFile(dir=marker.parent).close()
    except OSError as error:
        return [f"cannot write in {marker.parent} ({error.strerror})"]
    return []


def run_job(token: str, work: Callable[..., Any], *arguments: Any) -> bytes | str:
    """The pickled result of `work(session, must_stop, *arguments)`.

    Or else this worker's address: it has no session for the command yet, or is going away.
    """
    from distributed import get_worker

    worker = get_worker()
    key = worker.get_current_task()
    if (session := _SESSIONS.get(token)) is None:
        return worker.address

    def must_stop() -> bool:
        # Dask cannot interrupt a task. It marks one as cancelled, also when its client has died.
        task = worker.state.tasks.get(key)
        is_wanted = task is not None and task.state != "cancelled"
        is_closing = worker.status.name in ("closing", "closed", "failed")
        return session.is_over.is_set() or is_closing or not is_wanted

    session.running.add(str(key))
    try:
        if not must_stop():
            return pickle.dumps(work(session, must_stop, *arguments))
    except Exception:
        if not must_stop():
            raise
    finally:
        session.running.discard(str(key))
    return worker.address


def close_session(token: str) -> int:
    """Stop the command's jobs. Returns how many are still saving their work."""
    if (session := _SESSIONS.get(token)) is None:
        return 0
    session.end()
    if not session.running:
        _SESSIONS.pop(token, None)
    return len(session.running)
