"""What the commands share: how mistakes, warnings and Ctrl-C end up on the terminal."""

import argparse
import atexit
import contextlib
import gc
import io
import signal
import sys
import warnings
from collections.abc import Iterator
from traceback import print_exception, walk_tb
from typing import Any

from tablanette_env.errors import TablanetteError
from tablanette_env.system.printing import printable

from .numbers import read_count
from .own_code import OWN_MODULES

MISTAKE = 2


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a user's mistake into a short message and exit status 2."""
    atexit.register(_skip_last_collection)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    except (TablanetteError, OSError) as error:
        if _is_from_own_code(error):
            print_exception(error)
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(MISTAKE)
    except SystemExit as error:
        if not _is_from_own_code(error):
            raise
        print_exception(error)
        print("Error: Your own code called sys.exit, so the work is unfinished.", file=sys.stderr)
        sys.exit(MISTAKE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _skip_last_collection() -> None:
    """With torch loaded it takes over a second. But a user's open files may need it, to flush."""
    if not OWN_MODULES:
        gc.freeze()


def _is_from_own_code(error: BaseException) -> bool:
    return any(f.f_globals.get("__name__") in OWN_MODULES for f, _ in walk_tb(error.__traceback__))


def say(message: str) -> None:
    print(printable(message), flush=True)


def whole(text: str) -> int:
    """An argparse type that reads `2_000`, `500k` and `1e4` too."""
    try:
        value = read_count(text)
    except TablanetteError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    if type(value) is not int:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return value


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)
