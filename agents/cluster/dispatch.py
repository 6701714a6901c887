"""Hands a command's jobs to a cluster's workers, and gets each one's result exactly once."""

import collections
import concurrent.futures
import math
import pickle
import platform
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tablanette_env import TablanetteError

from .connection import Connection
from .requirements import Requirements, take_inventory
from .sessions import close_session, open_session, run_job

ABSENCE_SECONDS = 60.0  # without any worker, after which the command gives up
SAVING_SECONDS = 60.0  # for a job that has been stopped
_CHECK_SECONDS = 120.0
_SHOWN_PROBLEMS = 12
_MARKER = ".cluster-"  # begins the name of a file that the workers must see
_KEPT = "Finished work is kept, and the same command goes on with it."


class Dispatcher:
    """A context manager, which checks the workers first and leaves no job running on them.

    The caller holds the lock of `folder`.
    """

    def __init__(
        self, connection: Connection, required: Requirements, folder: Path, at_most: int | None
    ) -> None:
        self._connection = connection
        self._required = required
        self._at_most = at_most or math.inf
        self._token = uuid.uuid4().hex
        self._marker = folder.absolute() / f"{_MARKER}{self._token}"
        self._expected = take_inventory(required)
        self._running: dict[Any, tuple[Any, ...]] = {}  # by Dask's future: tag, work, arguments
        self._job_ended = threading.Event()
        self._is_stopped = False
        self._threads = connection.threads()
        self._counted = self._last_seen = time.monotonic()

    @property
    def size(self) -> int:
        """How many jobs run at once: one for each thread that the workers have now."""
        return int(min(self._at_most, max(1, sum(self._threads.values()))))

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def is_full(self) -> bool:
        return len(self._running) >= self.size

    def submit(self, tag: Any, work: Callable[..., Any], *arguments: Any) -> None:
        """A worker will call `work(session, must_stop, *arguments)`; another, if that one dies."""
        try:
            future = self._connection.submit(run_job, self._token, work, *arguments)
        except Exception:
            if self._connection.threads():
                raise
            raise self._lost_scheduler() from None
        future.add_done_callback(lambda _: self._job_ended.set())
        self._running[future] = tag, work, *arguments

    def poll(self) -> tuple[Any, Any] | None:
        """A job's tag and result, or None after a short wait for one."""
        self._job_ended.clear()
        if (future := next((each for each in self._running if each.done()), None)) is None:
            self._job_ended.wait(0.25)
            self._count_workers()
            return None
        if (answer := self._answer(future)) is None:
            return None
        job = self._running.pop(future)
        future.release()
        if isinstance(answer, bytes):
            return job[0], pickle.loads(answer)
        if answer in self._connection.threads():
            self._open_sessions([answer])
        self.submit(*job)
        return None

    def stop(self) -> None:
        """Break off the jobs that are running, and wait until they have saved their work."""
        if self._is_stopped:  # so that a second Ctrl-C ends the wait
            return
        self._is_stopped = True
        deadline = time.monotonic() + SAVING_SECONDS
        workers = list(self._connection.threads())
        while workers and time.monotonic() < deadline:
            answers = self._connection.ask(workers, 10, close_session, self._token)
            if workers := [name for name, left in answers.items() if type(left) is int and left]:
                time.sleep(0.1)
        self._running.clear()

    def _answer(self, future: Any) -> bytes | str | None:
        from distributed import KilledWorker

        try:
            return future.result(timeout=10)
        except TimeoutError:
            if future.status == "error":
                raise
            return None  # its worker has just died, and another will do it again
        except TablanetteError as error:
            raise TablanetteError(str(error)) from None
        except KilledWorker:
            raise TablanetteError(
                f"Several workers in turn died during one job. Their logs may say why. {_KEPT}"
            ) from None
        except ImportError as error:
            raise TablanetteError(
                f"A worker that has joined {_cannot_run(error)}. Install it there. {_KEPT}"
            ) from None
        except concurrent.futures.CancelledError:
            raise self._lost_scheduler() from None

    def _lost_scheduler(self) -> TablanetteError:
        return TablanetteError(f"The scheduler at {self._connection.address} has gone. {_KEPT}")

    def _count_workers(self) -> None:
        if time.monotonic() - self._counted < 1:
            return
        self._threads = self._connection.threads()
        self._counted = time.monotonic()
        if self._threads:
            self._last_seen = self._counted
        elif self._counted - self._last_seen > ABSENCE_SECONDS:
            raise TablanetteError(
                f"The cluster at {self._connection.address} has had no workers for "
                f"{ABSENCE_SECONDS:g} s. {_KEPT}"
            )

    def _open_sessions(self, workers: list[str]) -> None:
        """Python's version comes first, as nothing else can be sent to a worker with another."""
        ours = platform.python_version()
        lacking = collections.defaultdict(list)
        versions = self._connection.ask(workers, _CHECK_SECONDS, platform.python_version)
        for worker, theirs in versions.items():
            if isinstance(theirs, Exception):
                lacking[_cannot_run(theirs)].append(worker)
            elif theirs.split(".")[:2] != ours.split(".")[:2]:
                lacking[f"has Python {theirs}, not {ours}"].append(worker)
        if not lacking:
            check = open_session, self._token, self._required, self._expected, self._marker
            for worker, found in self._connection.ask(workers, _CHECK_SECONDS, *check).items():
                for problem in [_cannot_run(found)] if isinstance(found, Exception) else found:
                    lacking[problem].append(worker)
        if lacking:
            raise TablanetteError(_explain(lacking))

    def __enter__(self) -> "Dispatcher":
        try:
            for left_by_a_kill in self._marker.parent.glob(f"{_MARKER}*"):
                left_by_a_kill.unlink()
            self._marker.touch()
            self._open_sessions(list(self._threads))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.stop()
        finally:
            self._marker.unlink(missing_ok=True)


def _cannot_run(error: Exception) -> str:
    return f"cannot run Tablanette ({type(error).__name__}: {error})"


def _explain(lacking: dict[str, list[str]]) -> str:
    lines = [
        f"  {min(workers)}{f' (and {len(workers) - 1} more)' * (len(workers) > 1)} {problem}"
        for problem, workers in lacking.items()
    ]
    return "\n".join(
        [
            "Some workers cannot do this work:",
            *lines[:_SHOWN_PROBLEMS],
            "Start the workers from the same installed environment as this command. Keep --out, "
            "your modules and your models in a folder that every machine sees under the same path.",
        ]
    )
