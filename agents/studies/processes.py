"""Runs a study's jobs in parallel, here or on a cluster, one process each to contain crashes."""

import contextlib
import pickle
import subprocess
import time
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from tablanette_env.jit.threads import usable_cores

from ..cluster.dispatch import SAVING_SECONDS, Dispatcher
from ..cluster.sessions import MustStop, Session, StoppedError
from ..io.children import Origin, start_python
from .jobs import Job, TrainingJob

_START = "from agents.studies.jobs import main; main()"
_SHOWN_LINES = 25


def run_jobs(
    jobs: Sequence[tuple[Job, Path]],
    at_once: int,
    must_stop: MustStop,
    cores: int | None = None,
    origin: Origin | None = None,
    timeout: float | None = None,
) -> Generator[tuple[Job, str | None], None, None]:
    """Each job comes with a file for its output. Yields each as it ends, with its error if any.

    Once `must_stop`, no more begin, and those that run save their work and are not yielded. They
    have `timeout` seconds for that.
    """
    waiting = list(reversed(jobs))
    running: dict[subprocess.Popen[bytes], tuple[Job, Path]] = {}
    threads = max(1, (cores or usable_cores()) // max(1, min(at_once, len(jobs))))
    try:
        while (waiting or running) and not must_stop():
            if waiting and len(running) < at_once:
                job, log = waiting.pop()
                running[_start(job, log, threads, origin)] = job, log
            elif (ended := next((p for p in running if p.poll() is not None), None)) is None:
                time.sleep(0.05)
            else:
                job, log = running.pop(ended)
                _release(ended)
                yield job, _error(log, ended.returncode) if ended.returncode else None
    finally:
        for process in running:
            _release(process)
        try:
            for process in running:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(timeout)
        finally:  # a second Ctrl-C
            for process in running:
                process.kill()
                process.wait()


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


def _start(job: Job, log: Path, threads: int, origin: Origin | None) -> "subprocess.Popen[bytes]":
    if isinstance(job, TrainingJob):
        job = job._replace(config=job.config | {"threads": threads})
    with log.open("wb") as output:
        process = start_python(_START, threads, origin, stdout=output, stderr=output)
    assert process.stdin
    with contextlib.suppress(OSError):  # it has died already, and its log will say why
        process.stdin.write(pickle.dumps((job, log.with_suffix(".lock"))))
        process.stdin.flush()
    return process


def _release(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    with contextlib.suppress(OSError):
        process.stdin.close()


def _error(log: Path, status: int) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 20_000))
        text = file.read().decode(errors="replace").strip()
    if (start := text.rfind("Traceback (most recent call last)")) >= 0:
        return "\n".join(text[start:].splitlines()[-_SHOWN_LINES:])
    if (start := f"\n{text}".rfind("\nError: ")) >= 0:
        return text[start:].removeprefix("Error: ")
    return f"Its process ended with status {status}, perhaps for lack of memory. See {log}."
