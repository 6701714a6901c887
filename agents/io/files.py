"""Stores files safely: whole or not at all, by one command at a time, and with a format version."""

import contextlib
import errno
import hashlib
import json
import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import filelock

from tablanette_env.errors import TablanetteError, shown

UNFINISHED = ".unfinished"
LOCK = ".lock"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def user_path(path: str | os.PathLike[str]) -> Path:
    """A path as the user gave it. No shell has expanded a ~ in a config, or in Python."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path's own raises for an unknown user)


def require_readable(path: Path) -> None:
    """Other libraries call a file that they may not read missing, or damaged."""
    try:
        path.open("rb").close()
    except FileNotFoundError:
        raise
    except OSError as error:
        raise unreadable(path, error) from None


def unreadable(path: Path | str, error: OSError) -> TablanetteError:
    return TablanetteError(
        f"{path} cannot be read ({error.strerror}). Check its permissions, and its folder's."
    )


def require_writable(folder: Path) -> None:
    """For before long work."""
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise TablanetteError(
            f"Nothing can be written in {folder} ({error.strerror}). Choose another folder."
        ) from None


def write_atomically(path: Path, content: bytes) -> None:
    with atomic_file(path) as file:
        file.write(content)


@contextlib.contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Whenever the process dies, `path` holds either what it held or all that is written here."""
    temporary = path.with_name(path.name + UNFINISHED)
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    except OSError as error:
        if error.errno in _NO_ROOM:  # a failed write names no file
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def _replace(source: Path, target: Path) -> None:
    for _ in range(20):
        try:
            source.replace(target)
            return
        except PermissionError:  # on Windows, for as long as a reader has the target open
            time.sleep(0.1)
    source.replace(target)


def stamp(kind: str, version: int) -> dict[str, Any]:
    return {"format": f"tablanette-{kind}", "version": version}


def check_stamp(header: object, kind: str, version: int, path: Path | str) -> None:
    """Refuse a file that is of another kind, or of a format version that is not known here.

    Versions up to `version` pass: a format's later fields have defaults that mean the earlier one.
    """
    found = header.get("format") if isinstance(header, dict) else None
    if not isinstance(header, dict) or found != stamp(kind, version)["format"]:
        other = f" It is a {found}." if str(found).startswith("tablanette-") else ""
        raise TablanetteError(f"{path} is not a Tablanette {kind}.{other}")
    if (stored := header.get("version")) not in range(1, version + 1):
        is_newer = isinstance(stored, int) and stored > version
        raise TablanetteError(
            f"{path} has {kind} format {shown(stored)}, and this release reads format {version}. "
            + ("Upgrade the tablanette package." if is_newer else "It seems to be damaged.")
        )


def hash_of(made_from: Any) -> str:
    """For naming stored work by the plain data that went into it, alike in every release."""
    return hashlib.sha256(json.dumps(made_from, sort_keys=True).encode()).hexdigest()


def slug(name: str) -> str:
    """A name as a short part of a file's, on any system."""
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))[-40:].strip("-") or "x"


@contextlib.contextmanager
def full_disk_explained(folder: Path, advice: Callable[[], str]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise TablanetteError(
            f"There is no room to write {error.filename or f'in {folder}'} ({error.strerror}): a "
            f"limit has been reached, or the disk is full. {advice()}"
        ) from None


@contextlib.contextmanager
def locked(folder: Path, activity: str) -> Iterator[None]:
    """Keep other commands out of a folder. The lock goes when its process dies, however it dies."""
    folder.mkdir(parents=True, exist_ok=True)
    require_writable(folder)
    with held(folder / LOCK, f"Another command is {activity} in {folder}."):
        yield


@contextlib.contextmanager
def held(file: Path, if_taken: str, seconds: float = 0) -> Iterator[None]:
    lock = filelock.FileLock(file)
    try:
        lock.acquire(timeout=seconds)
    except filelock.Timeout:
        raise TablanetteError(f"{if_taken} Stop it, or wait for it to end.") from None
    try:
        yield
    finally:
        lock.release()
