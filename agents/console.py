"""What the commands share: how mistakes, warnings and Ctrl-C end up on the terminal."""

import argparse
import contextlib
import io
import signal
import sys
import warnings
from collections.abc import Iterator
from traceback import print_exception, walk_tb
from typing import Any

from tablanette_env.errors import TablanetteError

from .own_code import OWN_MODULES
from .plain_yaml import read_scalar

MISTAKE = 2


@contextlib.contextmanager
def plain_errors() -> Iterator[None]:
    """Turn a user's mistake into a short message and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    except (TablanetteError, OSError) as error:
        modules = {frame.f_globals.get("__name__") for frame, _ in walk_tb(error.__traceback__)}
        if modules & OWN_MODULES:  # it came from the user's code, so show them where
            print_exception(error)
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(MISTAKE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def whole(text: str) -> int:
    """An argparse type that reads `2_000` and `1e4` too."""
    value = read_scalar(text.strip())
    if isinstance(value, int | float) and not isinstance(value, bool) and value % 1 == 0:
        return int(value)
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)
