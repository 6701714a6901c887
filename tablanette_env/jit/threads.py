"""Runs a kernel on several cores. No row depends on another, so no result depends on how many.

The caller works too, and waits only for rows that a helper has begun. So a helper that gets no
core, because torch or another process has them all, holds up one share at most. Idle helpers sleep.
"""

import contextlib
import contextvars
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from ..errors import whole_number
from .arrays import Array
from .sharing import SHARE, make_counters, wait_briefly

MAX_THREADS = 1024
_NAP = 1e-5  # seconds
_DEFAULT: contextvars.ContextVar[int | None] = contextvars.ContextVar("threads", default=None)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def default_threads(count: int) -> Iterator[None]:
    """For the batches made inside, unless they are given a number."""
    token = _DEFAULT.set(count)
    try:
        yield
    finally:
        _DEFAULT.reset(token)


class Threads:
    """None stands for every core, but no more than `OMP_NUM_THREADS` if that is set."""

    def __init__(self, count: int | None) -> None:
        if count is None and (count := _DEFAULT.get()) is None:
            limit = os.environ.get("OMP_NUM_THREADS", "").strip()
            count = min(usable_cores(), (limit.isdecimal() and int(limit)) or MAX_THREADS)
        self.count = whole_number("threads", count, 1, MAX_THREADS)

    def run(
        self,
        kernel: Callable[..., Any],
        arguments: tuple[Any, ...],
        rows: int,
        scratch: Callable[[], Any],
        share: int = SHARE,
        least: int = 64,
    ) -> None:
        """Call `kernel(*arguments, scratch(), shares)`, in a thread for every `least` rows."""
        threads = 1 if rows < 2 * least else min(self.count, rows // least)
        # An uncompiled kernel has no signatures, and a helper would only wait for the compiler.
        if threads < 2 or not getattr(kernel, "signatures", True):
            kernel(*arguments, scratch(), (make_counters(rows, share, 1), 0))
        else:
            counters = make_counters(rows, share, threads)
            _run_with_helpers(lambda own: kernel(*arguments, scratch(), (counters, own)), counters)


def _run_with_helpers(work: Callable[[int], None], counters: Array) -> None:
    """However this ends, no helper touches the arrays afterwards."""
    errors: list[BaseException] = []
    at_work: list[None] = []

    def help_out(number: int) -> None:
        at_work.append(None)
        try:
            if not errors:
                work(number)
        except BaseException as error:
            errors.append(error)
        finally:
            at_work.pop()

    try:
        _HELPERS.call(help_out, len(counters) - 1)
        work(0)
        while not wait_briefly(counters):
            if errors:
                raise errors[0]
            time.sleep(_NAP)
    except BaseException as error:
        errors.append(error)
        if isinstance(error, KeyboardInterrupt | SystemExit):
            work(0)  # as with one thread, a signal leaves no batch half stepped
        while at_work:
            time.sleep(_NAP)
        raise


ONE_THREAD = Threads(1)


class _Helpers:
    """The process's helper threads, started when they are first needed."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._queues: list[queue.SimpleQueue[Callable[[int], None]]] = []
        self._starting = threading.Lock()

    def call(self, work: Callable[[int], None], helpers: int) -> None:
        """Each is given its number, from 1."""
        if len(self._queues) < helpers:
            self._start(helpers)
        for jobs in self._queues[:helpers]:
            if jobs.qsize() < 2:  # or calls would pile up while it gets no core
                jobs.put(work)

    def _start(self, helpers: int) -> None:
        with self._starting:
            while (number := len(self._queues) + 1) <= helpers:
                self._queues.append(queue.SimpleQueue())
                own = self._queues[-1], number
                threading.Thread(target=_serve, args=own, name="tablanette", daemon=True).start()


def _serve(jobs: "queue.SimpleQueue[Callable[[int], None]]", number: int) -> None:
    while True:
        jobs.get()(number)


_HELPERS = _Helpers()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_HELPERS.forget)  # threads do not survive a fork
