"""Runs a study's jobs in parallel, here or on a cluster, one process each to contain crashes."""

import contextlib
import functools
import math
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from tablanette_env.jit.threads import Threads

from ..cluster.dispatch import SAVING_SECONDS, Dispatcher
from ..cluster.sessions import MustStop, Session, StoppedError
from ..processes.children import Origin
from ..processes.pool import Death, Pool
from .jobs import EvaluationJob, Job, set_up_worker

_SHOWN_LINES = 25


def run_jobs(
    jobs: Sequence[tuple[Job, Path]],
    at_once: int,
    must_stop: MustStop,
    cores: int | None = None,
    origin: Origin | None = None,
    timeout: float = math.inf,
) -> Generator[tuple[Job, str | None], None, None]:
    """Each job comes with a file for its output. Yields each as it ends, with its error if any.

    Once `must_stop`, no more begin, and those that run save their work and are not yielded. They
    have `timeout` seconds for that.
    """
    threads = max(1, (cores or Threads(None).count) // max(1, min(at_once, len(jobs))))
    trains = any(not isinstance(job, EvaluationJob) for job, _ in jobs)
    pool: Pool[tuple[Job, Path]] = Pool(
        functools.partial(set_up_worker, threads, trains),
        at_once,
        threads=threads,
        origin=origin,
        log_of=lambda job_and_log: job_and_log[1],
        saving_seconds=timeout,
    )
    with contextlib.closing(pool):
        for (job, log), answer in pool.run(jobs, must_stop):
            yield job, _error(log, answer.status) if isinstance(answer, Death) else None


def run_on_cluster(
    dispatcher: Dispatcher, jobs: Sequence[tuple[Job, Path]], must_stop: MustStop
) -> Iterator[tuple[Job, str | None]]:
    """As `run_jobs`. Each thread of a Dask worker runs one as this machine would."""
    waiting = list(reversed(jobs))
    while waiting or dispatcher.is_busy:
        if must_stop():
            dispatcher.stop()
            return
        if waiting and not dispatcher.is_full:
            job, log = waiting.pop()
            dispatcher.submit(job, _run_in_worker, job, log.absolute())
        elif (ended := dispatcher.poll()) is not None:
            yield ended


def _run_in_worker(session: Session, must_stop: MustStop, job: Job, log: Path) -> str | None:
    ended = run_jobs([(job, log)], 1, must_stop, 1, session.origin, SAVING_SECONDS)
    with contextlib.closing(ended):
        _, error = next(ended, (None, None))
    if error:
        session.wait_for_shutdown()
    if must_stop():
        raise StoppedError
    return error


def _error(log: Path, status: int) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 20_000))
        text = file.read().decode(errors="replace").strip()
    if (start := text.rfind("Traceback (most recent call last)")) >= 0:
        return "\n".join(text[start:].splitlines()[-_SHOWN_LINES:])
    if (start := f"\n{text}".rfind("\nError: ")) >= 0:
        return text[start:].removeprefix("Error: ")
    return f"Its process ended with status {status}, perhaps for lack of memory. See {log}."
