"""Starts Python in a child process that sees the same modules as this one.

Children are plain subprocesses, not `multiprocessing` ones: those would import the user's main
script again, and a pool of them cannot say which job a dead worker had.
"""

import contextlib
import os
import signal
import site
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any, NamedTuple

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Origin(NamedTuple):
    """Where a command was given, for children that another machine starts on its behalf."""

    folder: Path
    paths: list[str]  # where it finds modules, other than those installed with its Python

    @classmethod
    def here(cls) -> "Origin":
        installed = [*site.getsitepackages(), site.getusersitepackages()]
        installed += [sysconfig.get_path("stdlib"), str(Path(sys.base_prefix, "DLLs"))]
        own = [path for path in _own_path() if not any(map(Path(path).is_relative_to, installed))]
        return cls(Path.cwd(), own)

    def search_path(self) -> list[str]:
        return self.paths + _own_path()


def _own_path() -> list[str]:
    return [str(Path(path).absolute()) for path in sys.path]


def start_python(
    code: str, threads: int, origin: Origin | None = None, **streams: Any
) -> "subprocess.Popen[bytes]":
    """Its standard input is a pipe, and Ctrl-C is left for this process to act on."""
    paths = os.pathsep.join(origin.search_path() if origin else _own_path())
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code],
        cwd=origin.folder if origin else None,
        stdin=subprocess.PIPE,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        env=os.environ | dict.fromkeys(_THREAD_LIMITS, str(threads)) | {"PYTHONPATH": paths},
        **streams,
    )


def kill_with_children(child: int) -> None:
    """A child leads a process group, where the system has those."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(child, signal.SIGTERM)
        else:
            os.killpg(child, signal.SIGKILL)
