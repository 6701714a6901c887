"""Runs an arena's jobs in worker processes, and survives the death of any of them."""

import contextlib
import pickle
import subprocess
import tempfile
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from tablanette_env import TablanetteError

from ..cluster.sessions import MustStop, Session, StoppedError
from ..io.children import Origin, start_python
from .blocks import ArenaConfig
from .watchdog import OVERRAN, Watchdog
from .worker import Job, JobResult, kill_with_children

_START = (
    "import warnings; warnings.filterwarnings('ignore', '.*other house rules'); "  # said already
    "from agents.arena.worker import main; main()"
)


class _Worker:
    def __init__(self, config: ArenaConfig, stem: Path, origin: Origin | None) -> None:
        self._watchdog = Watchdog(stem, config)
        self._process = start_python(_START, 1, origin, stdout=subprocess.PIPE)
        self._is_killed = False
        self._handshake = pickle.dumps((config, stem))

    def run(self, job: Job) -> JobResult:
        process = self._process
        assert process.stdin and process.stdout
        try:
            process.stdin.write(self._handshake + pickle.dumps(job))
            process.stdin.flush()
            self._handshake = b""
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = process.wait()
        if (fault := self._watchdog.read_fault(status)) is None:
            raise TablanetteError(
                f"A worker ended with status {status} through no entrant's fault, perhaps for lack "
                "of memory. Finished blocks are kept: run the command again, or with fewer --jobs."
            )
        return JobResult({}, [fault], worker_died=True)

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

    def __init__(self, config: ArenaConfig, size: int, origin: Origin | None = None) -> None:
        self._config = config
        self._size = size
        self._origin = origin
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._running: dict[Future[JobResult], tuple[Job, _Worker]] = {}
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

    def poll(self) -> tuple[Job, JobResult] | None:
        """A job that has ended, or None after a wait short enough for Ctrl-C on Windows."""
        if not (done := wait(self._running, timeout=0.25, return_when=FIRST_COMPLETED).done):
            return None
        future = done.pop()
        (job, worker) = self._running.pop(future)
        result = future.result()
        if result.worker_died:
            worker.close()
        else:
            self._idle.append(worker)
        return job, result

    def _start(self) -> _Worker:
        stem = Path(self._folder.name, str(len(self._workers)))
        self._workers.append(_Worker(self._config, stem, self._origin))
        return self._workers[-1]

    def close(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._threads.shutdown()
        for worker in self._workers:
            worker.close()
        self._folder.cleanup()


def play_on_cluster(
    session: Session, must_stop: MustStop, config: ArenaConfig, job: Job
) -> JobResult:
    """Runs in a thread of a Dask worker, which has a local pool of one."""
    with session.borrow(lambda: WorkerPool(config, 1, session.origin)) as pool:
        pool.submit(job)
        try:
            while (ended := pool.poll()) is None:
                if must_stop():
                    raise StoppedError
        except TablanetteError:
            session.wait_for_shutdown()
            raise
        result = ended[1]
        if result.worker_died and not result.faults[0].problem.startswith(OVERRAN):
            session.wait_for_shutdown()
            if must_stop():
                raise StoppedError
    return result
