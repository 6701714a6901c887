"""Runs jobs in worker processes, and outlives any of them."""

import contextlib
import pickle
import subprocess
import tempfile
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from tablanette_env import TablanetteError

from ..io.children import Origin, start_python
from .blocks import Setting
from .watch import Watch
from .worker import Job, Outcome, kill_with_children

_START = (
    "import warnings; warnings.filterwarnings('ignore', '.*other house rules'); "  # said already
    "from agents.arena.worker import main; main()"
)


class _Worker:
    def __init__(self, setting: Setting, stem: Path, origin: Origin | None) -> None:
        self._setting, self._stem = setting, stem
        self._process = start_python(_START, 1, origin, stdout=subprocess.PIPE)
        self._is_killed = False
        self._greeting = pickle.dumps((setting, str(stem)))

    def run(self, job: Job) -> Outcome:
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(self._greeting + pickle.dumps(job))
            process.stdin.flush()
            self._greeting = b""
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = process.wait()
        watch = Watch(self._stem, self._setting.rules, self._setting.time_limit)
        if (fault := watch.last_words(status)) is None:
            raise TablanetteError(
                f"A worker ended with status {status} through no entrant's fault, perhaps for lack "
                "of memory. Finished blocks are kept: run the command again, or with fewer --jobs."
            )
        return Outcome({}, [fault], worker_died=True)

    def kill(self) -> None:
        """Only once, as the number of a process that has gone may be given to another."""
        if not self._is_killed:
            self._is_killed = True
            kill_with_children(self._process.pid)

    def close(self) -> None:
        with contextlib.suppress(OSError), self._process:
            self.kill()


class WorkerPool:
    """Workers start when there is work for them, and end with `close`."""

    def __init__(self, setting: Setting, size: int, origin: Origin | None = None) -> None:
        self._setting, self._size, self._origin = setting, size, origin
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._running: dict[Future[Outcome], tuple[Job, _Worker]] = {}
        self._threads = ThreadPoolExecutor(size)
        self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def is_full(self) -> bool:
        return len(self._running) >= self._size

    def submit(self, job: Job) -> None:
        worker = self._idle.pop() if self._idle else self._start()
        self._running[self._threads.submit(worker.run, job)] = job, worker

    def poll(self) -> tuple[Job, Outcome] | None:
        """A job that has ended, or None after a wait short enough for Ctrl-C on Windows."""
        if not (done := wait(self._running, timeout=0.25, return_when=FIRST_COMPLETED).done):
            return None
        future = done.pop()
        (job, worker), outcome = self._running.pop(future), future.result()
        if outcome.worker_died:
            worker.close()
        else:
            self._idle.append(worker)
        return job, outcome

    def _start(self) -> _Worker:
        stem = Path(self._folder.name, str(len(self._workers)))
        self._workers.append(_Worker(self._setting, stem, self._origin))
        return self._workers[-1]

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()
        self._folder.cleanup()
