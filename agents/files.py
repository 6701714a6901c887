"""Writes files whole or not at all, and marks each stored format with a name and a version."""

import os
import time
from pathlib import Path
from typing import Any

from tablanette_env.errors import TablanetteError, shown

UNFINISHED = ".unfinished"


def write_atomically(path: Path, content: bytes) -> None:
    """Whenever the process dies, `path` holds either what it held or all of `content`."""
    temporary = path.with_name(path.name + UNFINISHED)
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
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


def check_stamp(header: object, kind: str, version: int, path: Path) -> None:
    """Refuse a file that is of another kind, or of a format version that is not known here."""
    found = header.get("format") if isinstance(header, dict) else None
    if not isinstance(header, dict) or found != stamp(kind, version)["format"]:
        other = f" It is a {found}." if str(found).startswith("tablanette-") else ""
        raise TablanetteError(f"{path} is not a Tablanette {kind} file.{other}")
    if header.get("version") != version:
        raise TablanetteError(
            f"{path} has {kind} format {shown(header.get('version'))}, and this release reads "
            f"format {version}. Upgrade the tablanette package."
        )
