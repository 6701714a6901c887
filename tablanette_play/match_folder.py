"""The folder of saved matches: what it holds, and which of its files cannot be opened."""

import contextlib
import dataclasses
import functools
import json
import stat
from pathlib import Path

import pydantic

from agents.arena.records import read_record
from agents.io.files import UNFINISHED
from tablanette_env import TablanetteError

from .match_file import (
    MATCH_SUFFIX,
    RECORDS_SUFFIX,
    SavedMatch,
    explain_invalid,
    read_limited,
    read_match,
)
from .played_deal import PlayedDeal

_FILES_REMEMBERED = 128


@dataclasses.dataclass(frozen=True)
class Contents:
    """Of one file. Records that are damaged part way have both deals and a problem."""

    deals: list[PlayedDeal]
    saved: SavedMatch | None = None  # None for records
    problem: str | None = None


def files_in(folder: Path) -> dict[str, tuple[Path, float]]:
    """By name: each file, and when it was written. A match's name is its file's, without .json.

    The page's names are only ever looked up here, so none can lead out of the folder.
    """
    found = {}
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        for path in sorted(folder.iterdir(), key=_is_match):
            if path.name.startswith(".") or path.name.endswith(UNFINISHED):
                continue
            with contextlib.suppress(OSError):  # it has gone since
                if stat.S_ISREG((status := path.stat()).st_mode):
                    name = path.stem if _is_match(path) else path.name
                    found[name.encode(errors="replace").decode()] = path, status.st_mtime
    return found


def contents_of(path: Path) -> Contents:
    """It is shared between callers, so no match can be played on it."""
    if path.suffix.lower() not in (MATCH_SUFFIX, RECORDS_SUFFIX):
        return Contents([], problem="It is neither a saved match nor a file of records.")
    try:
        return _read(read_limited(path), _is_match(path))
    except OSError as error:
        return Contents([], problem=f"It cannot be read ({error.strerror}).")
    except TablanetteError as error:
        advice = "" if _is_match(path) else ' Use "Open a record" for its deals.'
        return Contents([], problem=f"{error}{advice}")


def is_records(name: str) -> bool:
    return name.lower().endswith(RECORDS_SUFFIX)


def is_copy_of_match(path: Path) -> bool:
    """Whether these are the records of a match that is listed itself."""
    match = path.with_suffix(MATCH_SUFFIX)
    return path.suffix == RECORDS_SUFFIX and contents_of(match).saved is not None


def read_deal(line: bytes) -> PlayedDeal:
    """One record, with any fault of it in a player's words."""
    try:
        return PlayedDeal.of_record(read_record(line))
    except TablanetteError as error:
        cause = error.__context__
        if isinstance(cause, pydantic.ValidationError):
            raise TablanetteError(explain_invalid(cause)) from None
        if isinstance(cause, json.JSONDecodeError | UnicodeError | RecursionError):
            raise TablanetteError("It is cut off or damaged, or it is not a record.") from None
        raise


def _is_match(path: Path) -> bool:
    return path.suffix.lower() == MATCH_SUFFIX


@functools.lru_cache(_FILES_REMEMBERED)
def _read(content: bytes, is_match: bool) -> Contents:
    if is_match:
        try:
            saved = read_match(content)
        except TablanetteError as error:
            return Contents([], problem=str(error))
        return Contents(saved.deals, saved)
    deals: list[PlayedDeal] = []
    for line in filter(bytes.strip, content.removeprefix(b"\xef\xbb\xbf").splitlines()):
        try:
            deals.append(read_deal(line))
        except TablanetteError as error:
            return Contents(deals, problem=f"Deal {len(deals) + 1}: {error}")
    return Contents(deals, problem=None if deals else "It is empty.")
