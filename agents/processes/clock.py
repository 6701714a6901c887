"""Ends a worker whose call overruns, even one that holds the GIL, and leaves the traceback."""

import faulthandler
from pathlib import Path
from typing import Any

from numba.core import event

TRACE_FILE = "trace"


class Clock(event.Listener):
    """One for a worker, made in its folder. From then on, a crash leaves its traceback too."""

    def __init__(self, folder: Path) -> None:
        self._allowed = 0.0  # seconds, for the call in progress
        self._compiling = 0
        self._trace = (folder / TRACE_FILE).open("w", encoding="utf-8")
        faulthandler.enable(self._trace, all_threads=False)
        event.register("numba:compiler_lock", self)

    def start(self, seconds: float) -> None:
        self._allowed = seconds
        if seconds and not self._compiling:
            faulthandler.dump_traceback_later(seconds, exit=True, file=self._trace)

    def stop(self) -> None:
        self._allowed = 0
        faulthandler.cancel_dump_traceback_later()

    def on_start(self, _event: Any) -> None:
        """Numba has begun to compile, perhaps our own code, and that time does not count."""
        self._compiling += 1
        faulthandler.cancel_dump_traceback_later()

    def on_end(self, _event: Any) -> None:
        self._compiling -= 1
        self.start(self._allowed)
