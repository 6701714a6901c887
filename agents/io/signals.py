"""Lets Ctrl-C and SIGTERM wait until a run has been saved."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextlib.contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collect the signals in the list given, and act on the first when the block ends.

    A second Ctrl-C interrupts at once. Only the main thread can receive signals.
    """
    received: list[int] = []

    def note(number: int, _frame: Any) -> None:
        if received and number == signal.SIGINT:
            raise KeyboardInterrupt
        received.append(number)

    is_main = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, note) for number in _SIGNALS if is_main}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)
    if received and received[0] == signal.SIGINT:
        raise KeyboardInterrupt
    if received:
        sys.exit(128 + received[0])
