"""The container of models and checkpoints: one safetensors file, with JSON in its header.

Reading one runs no code, and a checksum catches damage that leaves the file well formed.
"""

import hashlib
import json
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pydantic
import safetensors
import safetensors.numpy

from tablanette_env import TablanetteError
from tablanette_env.jit.arrays import Array

from .files import check_stamp, require_readable, stamp, write_atomically

Header = TypeVar("Header", bound=pydantic.BaseModel)
Tensors = dict[str, Array]

_KEY = "tablanette"


class MisfitError(Exception):
    """Tensors whose names or shapes are not those of the network that they are given to."""


def digest(tensors: Tensors) -> str:
    """The SHA-256 of the tensors' names, types, shapes and values."""
    hashed = hashlib.sha256()
    for name, values in sorted(tensors.items()):
        hashed.update(f"{name} {values.dtype.name} {values.shape}\n".encode())
        hashed.update(values.tobytes())
    return hashed.hexdigest()


def write_tensors(
    path: Path, kind: str, version: int, header: pydantic.BaseModel, tensors: Tensors
) -> None:
    tensors = {name: np.asarray(values, order="C") for name, values in tensors.items()}
    text = json.dumps(stamp(kind, version) | header.model_dump() | {"sha256": digest(tensors)})
    write_atomically(path, safetensors.numpy.save(tensors, metadata={_KEY: text}))


def read_tensors(
    path: Path, kind: str, version: int, header_type: type[Header]
) -> tuple[Header, Tensors]:
    require_readable(path)
    try:
        with safetensors.safe_open(path, framework="np") as file:
            stored: Any = json.loads((file.metadata() or {}).get(_KEY, "null"))
            check_stamp(stored, kind, version, path)
            tensors = {name: np.array(file.get_tensor(name)) for name in file.keys()}  # noqa: SIM118
        header = header_type.model_validate(stored)
    except TablanetteError:
        raise
    except (safetensors.SafetensorError, ValueError, TypeError, RecursionError):
        raise damaged(path, kind) from None
    if stored.get("sha256") != digest(tensors):
        raise damaged(path, kind)
    return header, tensors


def is_of_kind(path: Path, kind: str) -> bool:
    """By its stamp alone. A file that cannot be read is of no kind."""
    try:
        with safetensors.safe_open(path, framework="np") as file:
            return bool(json.loads(file.metadata()[_KEY])["format"] == stamp(kind, 0)["format"])
    except (safetensors.SafetensorError, OSError, ValueError, TypeError, KeyError, RecursionError):
        return False


def damaged(path: Path, kind: str) -> TablanetteError:
    return TablanetteError(
        f"{path} is truncated or damaged, or is not a {kind} file. Copy it again from its source."
    )


def with_prefix(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}/{name}": values for name, values in tensors.items()}


def under_prefix(prefix: str, tensors: Tensors) -> Tensors:
    """The reverse of `with_prefix`. Other tensors are left out."""
    start = f"{prefix}/"
    return {name.removeprefix(start): t for name, t in tensors.items() if name.startswith(start)}
