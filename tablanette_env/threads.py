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

from .engine.sharing import make_shares, wait_briefly
from .engine.state import Array
from .engine.workspace import workspace
from .errors import whole_number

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
        share: int = 16,
        least: int = 64,
        scratch: Callable[[], Any] = workspace,
    ) -> None:
        """Call `kernel(*arguments, scratch(), shares)`, in a thread for every `least` rows."""
        shares, helpers = make_shares(rows, share), min(self.count, rows // least) - 1
        # An uncompiled kernel has no overloads, and a helper would only wait for the compiler.
        if helpers < 1 or not getattr(kernel, "overloads", True):
            kernel(*arguments, scratch(), shares)
        else:
            _run_with_helpers(lambda: kernel(*arguments, scratch(), shares), shares, helpers)


def _run_with_helpers(work: Callable[[], None], shares: Array, helpers: int) -> None:
    """However this ends, no helper touches the arrays afterwards."""
    errors: list[BaseException] = []
    at_work: list[None] = []

    def help_out() -> None:
        at_work.append(None)
        try:
            if not errors:
                work()
        except BaseException as error:
            errors.append(error)
        finally:
            at_work.pop()

    try:
        _HELPERS.call(help_out, helpers)
        work()
        while not wait_briefly(shares):
            if errors:
                raise errors[0]
            time.sleep(_NAP)
    except BaseException as error:
        errors.append(error)
        if isinstance(error, KeyboardInterrupt | SystemExit):
            work()  # as with one thread, a signal leaves no batch half stepped
        while at_work:
            time.sleep(_NAP)
        raise


ONE_THREAD = Threads(1)


class _Helpers:
    """The process's helper threads, started when they are first needed."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._started = 0

    def call(self, work: Callable[[], None], helpers: int) -> None:
        while self._started < helpers:
            self._started += 1
            threading.Thread(target=self._serve, name="tablanette", daemon=True).start()
        for _ in range(
            helpers - self._jobs.qsize() // 2
        ):  # calls pile up while helpers get no core
            self._jobs.put(work)

    def _serve(self) -> None:
        while True:
            self._jobs.get()()


_HELPERS = _Helpers()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_HELPERS.forget)  # threads do not survive a fork
