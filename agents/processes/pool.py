"""Runs jobs in worker processes, and survives the death of any of them."""

import collections
import contextlib
import pickle
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from .children import Origin, kill_with_children, start_python
from .clock import TRACE_FILE
from .worker import READY, Orders, SetUp

Job = TypeVar("Job")

_START = f"from {Orders.__module__} import main; main()"
_POLL_SECONDS = 0.1  # Ctrl-C does not break off a wait on Windows


class Death(NamedTuple):
    """Stands for the result of a job whose worker ended. An error in a job ends its worker."""

    status: int
    files: dict[str, bytes]  # what it left in its folder, by name

    @property
    def trace(self) -> str:
        """Where a worker with a `Clock` crashed or overran."""
        return self.files.get(TRACE_FILE, b"").decode(errors="replace").replace("\r\n", "\n")

    @property
    def overran(self) -> bool:
        return self.trace.startswith("Timeout")


class Pool(Generic[Job]):
    """Workers start when there is a job for them. They end with `close`, or with this process.

    Args:
        set_up: Called once in each worker, with a temporary folder of its own. It returns the
            function that does a job. It is pickled, as the jobs and their results are.
        size: How many jobs run at once.
        threads: The limit of each worker's OpenMP and BLAS threads.
        origin: Where the workers run and find modules, if not as this process does.
        log_of: A file for a job's output. Each job then has a process of its own.
        saving_seconds: If not 0, a job is not killed but gets a `KeyboardInterrupt`, and `close`
            waits this long for it to save its work.
    """

    def __init__(
        self,
        set_up: SetUp,
        size: int,
        *,
        threads: int = 1,
        origin: Origin | None = None,
        log_of: Callable[[Job], Path] | None = None,
        saving_seconds: float = 0,
    ) -> None:
        self._set_up = set_up
        self._size = size
        self._threads = threads
        self._origin = origin
        self._log_of = log_of
        self._saving_seconds = saving_seconds
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._running: dict[Future[Any], tuple[Job, _Worker]] = {}
        self._readers = ThreadPoolExecutor(size)

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def is_full(self) -> bool:
        return len(self._running) >= self._size

    def submit(self, job: Job) -> None:
        """Only while the pool is not full."""
        pickled = pickle.dumps(job)
        worker = self._idle.pop() if self._idle else self._start(job)
        self._running[self._readers.submit(worker.ask, pickled)] = job, worker

    def poll(self) -> tuple[Job, Any] | None:
        """A job that has ended and its result or `Death`, or None after a short wait."""
        if not (done := wait(self._running, _POLL_SECONDS, FIRST_COMPLETED).done):
            return None
        future = done.pop()
        job, worker = self._running.pop(future)
        result = future.result()
        if worker.has_ended:
            worker.close()
            self._workers.remove(worker)
        else:
            self._idle.append(worker)
        return job, result

    def run(
        self, jobs: Iterable[Job], must_stop: Callable[[], bool] = lambda: False
    ) -> Iterator[tuple[Job, Any]]:
        """Each job as it ends, with its result or `Death`, until all have ended or `must_stop`."""
        waiting = collections.deque(jobs)
        while (waiting or self.is_busy) and not must_stop():
            if waiting and not self.is_full:
                self.submit(waiting.popleft())
            elif (ended := self.poll()) is not None:
                yield ended

    def close(self) -> None:
        try:
            if self._saving_seconds:
                self._let_jobs_save()
        finally:  # a second Ctrl-C ends the wait
            for worker in self._workers:
                worker.kill()
            self._readers.shutdown()
            self._running.clear()
            while self._workers:
                self._workers.pop().close()

    def _let_jobs_save(self) -> None:
        for worker in self._workers:
            worker.interrupt()
        deadline = time.monotonic() + self._saving_seconds
        while self.is_busy and time.monotonic() < deadline:
            self.poll()

    def _start(self, job: Job) -> "_Worker":
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        has_one_job = self._log_of is not None
        orders = Orders(self._set_up, Path(folder.name), has_one_job, self._saving_seconds > 0)
        log = self._log_of(job).open("wb") if self._log_of else contextlib.nullcontext()
        with log as output:
            streams: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": output}
            process = start_python(_START, self._threads, self._origin, **streams)
        self._workers.append(_Worker(process, orders, folder))
        return self._workers[-1]


class _Worker:
    """The parent's end of one process."""

    def __init__(
        self,
        process: "subprocess.Popen[bytes]",
        orders: Orders,
        folder: "tempfile.TemporaryDirectory[str]",
    ) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self._jobs = process.stdin
        self._answers = process.stdout
        self._orders = orders
        self._folder = folder
        self._is_new = True
        self._needs_killing = True

    @property
    def has_ended(self) -> bool:
        return self._process.returncode is not None

    def ask(self, job: bytes) -> Any:
        """Blocks, and so runs in a thread."""
        try:
            self._send(job)
            result = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            return Death(self._process.wait(), self._read_files())
        if self._orders.has_one_job:
            self._process.wait()
            self._needs_killing = False
        return result

    def _send(self, job: bytes) -> None:
        with contextlib.suppress(ValueError):  # `interrupt` has closed the pipe
            if self._is_new:
                self._jobs.write(pickle.dumps(self._orders))
            self._jobs.write(pickle.dumps(job))
            self._jobs.flush()
        while self._is_new:  # skip whatever Python printed as it started
            line = self._answers.readline()
            self._is_new = bool(line) and not line.endswith(READY)

    def _read_files(self) -> dict[str, bytes]:
        return {file.name: file.read_bytes() for file in self._orders.folder.glob("*")}

    def interrupt(self) -> None:
        with contextlib.suppress(OSError):
            self._jobs.close()

    def kill(self) -> None:
        """Only once, as the number of a process that has gone may be given to another."""
        if self._needs_killing:
            self._needs_killing = False
            kill_with_children(self._process.pid)

    def close(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self.kill()
        self._folder.cleanup()
