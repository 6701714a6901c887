"""A worker process: it reads jobs on its standard input, and answers on its standard output."""

import _thread
import contextlib
import os
import pickle
import queue
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from tablanette_env.system.launch import collect_less_often

from ..io.console import plain_errors
from .children import kill_with_children

READY = b"The answers follow\n"

SetUp = Callable[[Path], Callable[[Any], Any]]


class Orders(NamedTuple):
    """What a worker reads before its first job."""

    set_up: SetUp
    folder: Path
    has_one_job: bool
    saves: bool


def main() -> None:
    collect_less_often()
    jobs, answers = _take_pipes()
    with plain_errors():
        if not jobs.peek():  # type: ignore[attr-defined]
            return
        orders: Orders = pickle.load(jobs)
        signal.signal(signal.SIGINT, signal.default_int_handler if orders.saves else signal.SIG_IGN)
        # Before the thread, since on Windows loading torch can hang while one waits on a pipe
        do = orders.set_up(orders.folder)
        waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(jobs, waiting, orders), daemon=True).start()
        answers.write(READY)
        while job := waiting.get():
            answers.write(pickle.dumps(do(pickle.loads(job))))
            answers.flush()
            if orders.has_one_job:
                return


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the pipes aside, where neither a job's printing nor its child processes reach."""
    pipes = (os.dup(0), os.dup(1))
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: [os.dup2(nowhere, pipe) for pipe in pipes])
    return os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb")


def _listen(jobs: BinaryIO, waiting: "queue.SimpleQueue[bytes]", orders: Orders) -> None:
    """Pass jobs on until the pipe closes, which it also does if the parent is killed."""
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            waiting.put(pickle.load(jobs))
    shutil.rmtree(orders.folder, ignore_errors=True)
    if orders.saves:
        _thread.interrupt_main()
        waiting.put(b"")  # that does not wake a worker that waits for a job
    else:
        kill_with_children(os.getpid())
