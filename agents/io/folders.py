"""Output folders: whether one is free, a new one for one command, and earlier reports in one."""

import contextlib
import itertools
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from .files import LOCK, UNFINISHED, locked

EARLIER = "earlier"


def is_occupied(folder: Path) -> bool:
    """Whether it holds anything but what a killed command leaves behind."""
    names = (path.name for path in folder.glob("*"))
    return folder.is_file() or any(n != LOCK and not n.endswith(UNFINISHED) for n in names)


@contextlib.contextmanager
def new_folder(name: str) -> Iterator[Path]:
    """The first of runs/NAME, runs/NAME-2, ... that no other command has made.

    It is removed again if it is left empty.
    """
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folder = _make_first(Path("runs"), names)
    try:
        yield folder
    finally:
        if not is_occupied(folder):
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def locked_folder(out: Path | None, name: str, activity: str) -> Iterator[Path]:
    """`out`, or else a new folder."""
    with (
        new_folder(name) if out is None else contextlib.nullcontext(out) as folder,
        locked(folder, activity),
    ):
        yield folder


def set_aside(folder: Path, names: Iterable[str]) -> Path | None:
    """Move those of these files that are there into a new earlier/N, and return that folder."""
    if not (files := [folder / name for name in names if (folder / name).exists()]):
        return None
    earlier = _make_first(folder / EARLIER, map(str, itertools.count(1)))
    for file in files:
        file.rename(earlier / file.name)
    return earlier


def _make_first(parent: Path, names: Iterator[str]) -> Path:
    """Of two commands that try for one name, the system lets one make the folder."""
    parent.mkdir(exist_ok=True)
    while True:
        with contextlib.suppress(FileExistsError):
            (folder := parent / next(names)).mkdir()
            return folder
