"""Does jobs side by side, each in a process of its own, so that a crash ends no other."""

import contextlib
import pickle
import subprocess
import time
from collections.abc import Callable, Generator, Sequence
from pathlib import Path

from tablanette_env.jit.threads import usable_cores

from ..io.children import Origin, start_python
from .jobs import Job, Training

_START = "from agents.studies.jobs import main; main()"
_SHOWN_LINES = 25


def do_jobs(
    jobs: Sequence[tuple[Job, Path]],
    at_once: int,
    must_stop: Callable[[], bool],
    cores: int | None = None,
    origin: Origin | None = None,
    patience: float | None = None,
) -> Generator[tuple[Job, str | None], None, None]:
    """Each job comes with a file for its output. Yields each as it ends, with its error if any.

    Once `must_stop`, no more begin, and those that run save their work and are not yielded. They
    have `patience` seconds for that.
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
                    process.wait(patience)
        finally:  # a second Ctrl-C
            for process in running:
                process.kill()
                process.wait()


def _start(job: Job, log: Path, threads: int, origin: Origin | None) -> "subprocess.Popen[bytes]":
    if isinstance(job, Training):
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
