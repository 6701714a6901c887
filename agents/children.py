"""Starts Python in a child process that sees the same modules as this one.

Children are plain subprocesses, not `multiprocessing` ones: those would import the user's main
script again, and a pool of them cannot say which job a dead worker had.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def start_python(code: str, threads: int, **streams: Any) -> "subprocess.Popen[bytes]":
    """Its standard input is a pipe, and Ctrl-C is left for this process to act on."""
    paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", code],
        stdin=subprocess.PIPE,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        env=os.environ | dict.fromkeys(_THREAD_LIMITS, str(threads)) | {"PYTHONPATH": paths},
        **streams,
    )
