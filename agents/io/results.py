"""Results as JSON files that say their kind and their format's version."""

import contextlib
import dataclasses
import json
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import pydantic

from tablanette_env import Rules, TablanetteError
from tablanette_env.game.rules import as_stored

from .files import check_stamp, require_writable, stamp, user_path, write_atomically
from .folders import set_aside

Result = TypeVar("Result", bound="StoredResult")

MAX_JSON_BYTES = 2_000_000_000  # a deck's outcomes take 10 to 40 for each pairing
RESULTS_FILE = "results.json"  # in a tournament's or a study's folder


def optional() -> Any:
    """A field that a file may lack. It is then None, and None is left out of a file."""
    return dataclasses.field(default=None, compare=False, kw_only=True, metadata={"optional": True})


def _plain(value: Any) -> Any:
    if isinstance(value, Rules):
        return as_stored(value)
    if dataclasses.is_dataclass(value):
        pairs = ((field, getattr(value, field.name)) for field in dataclasses.fields(value))
        return {
            field.name: _plain(held)
            for field, held in pairs
            if held != field.default or not (field.metadata or field.name == "matches_abandoned")
        }
    if isinstance(value, dict):
        return {key: _plain(held) for key, held in value.items()}
    return type(value)(map(_plain, value)) if isinstance(value, list | tuple) else value


@dataclasses.dataclass(frozen=True, repr=False)
class StoredResult:
    _kind: ClassVar[str]
    _version: ClassVar[int] = 1

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON. Abandoned matches are given only where there are any."""
        return stamp(self._kind, self._version) | _plain(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON file."""
        write_json(path, self.to_dict())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a JSON file, or the one in a tournament's or a study's folder."""
        path, stored = _read_json(path)
        return cls._from_dict(stored, path)

    @classmethod
    def _from_dict(cls, stored: Any, path: Path) -> Self:
        check_stamp(stored, cls._kind, cls._version, path)
        try:
            return pydantic.TypeAdapter(cls).validate_python(stored)
        except pydantic.ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise TablanetteError(f"{path} is damaged at {place}. Evaluate again.") from None


def keep_earlier(
    new: Result, folder: Path, files: Iterable[str], figures: Callable[[Result], Collection[Any]]
) -> None:
    """Move the stored results and `files` to earlier/N, unless `new` has all their `figures`."""
    with contextlib.suppress(TablanetteError, OSError):
        own = figures(new)
        if all(figure in own for figure in figures(type(new).load(folder))):
            return
    if earlier := set_aside(folder, [RESULTS_FILE, *files]):
        warnings.warn(f"The earlier results in {folder} have moved to {earlier}.", stacklevel=1)


def load_any(path: str | os.PathLike[str], kinds: Sequence[type[StoredResult]]) -> Any:
    """The results in a file or a folder, which must be of one of these kinds."""
    path, stored = _read_json(path)
    found = stored.get("format") if isinstance(stored, dict) else None
    for kind in kinds:
        if stamp(kind._kind, 1)["format"] == found:
            return kind._from_dict(stored, path)
    raise TablanetteError(
        f"{path} holds {f'a {found}' if isinstance(found, str) else 'no results of Tablanette'}. "
        f"Name one of these: {', '.join(kind._kind for kind in kinds)}."
    )


def _read_json(path: str | os.PathLike[str]) -> tuple[Path, Any]:
    path = path / RESULTS_FILE if (path := user_path(path)).is_dir() else path
    if path.stat().st_size > MAX_JSON_BYTES:
        raise TablanetteError(f"{path} is over the limit of {MAX_JSON_BYTES:,} bytes for results.")
    try:
        return path, json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise TablanetteError(f"{path} is not valid JSON: {error}.") from None


def check_json_target(path: Path) -> None:
    """Results may replace an empty file or one named .json, and never a model or a config."""
    if path.is_dir() or not path.parent.is_dir():
        raise TablanetteError(f"Results need a file in an existing folder, not {path}.")
    if path.is_file() or not path.exists():  # and is no pipe
        require_writable(path.resolve().parent)
    if path.is_file() and path.stat().st_size and path.suffix.lower() != ".json":
        with path.open("rb") as file:
            if not file.read(64).lstrip(b"{ \r\n").startswith(b'"format": "tablanette-'):
                raise TablanetteError(f"{path} exists and holds no results. Choose another name.")


def write_json(path: str | os.PathLike[str], data: dict[str, Any]) -> None:
    """Write results where the user asked: through a link, or into a pipe, if that is there."""
    check_json_target(path := user_path(path))
    content = (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode()
    if path.exists() and not path.is_file():
        path.write_bytes(content)
    else:
        write_atomically(path.resolve(), content)
