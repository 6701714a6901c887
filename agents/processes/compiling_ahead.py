"""While this process compiles what it needs first, another compiles what it will need next."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tablanette_env.jit.cache import WATCHERS

from .pool import Pool

Rehearsal = Callable[[], Any]  # a moment of the work to come. It is pickled.


@contextlib.contextmanager
def compiling_ahead(rehearsal: Rehearsal | None) -> Iterator[None]:
    """The helper starts only if a kernel is missing from the cache, through which the two share.

    Whatever it fails to compile, this process compiles when it gets there.
    """
    helper: Pool[Rehearsal] = Pool(_set_up_helper, 1, log_of=lambda _: Path(os.devnull))

    def start() -> None:
        if rehearsal is not None and not helper.is_busy:
            helper.submit(rehearsal)

    WATCHERS.append(start)
    try:
        yield
    finally:
        WATCHERS.remove(start)
        helper.close()


def _set_up_helper(_folder: Path) -> Callable[[Rehearsal], None]:
    def rehearse(rehearsal: Rehearsal) -> None:
        rehearsal()

    return rehearse
