"""Reads `key.path=value` settings, and lays them over a config's data."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from tablanette_env.errors import TablanetteError, shown

from ...io.plain_yaml import read_yaml
from .run_config import sections

Overrides: TypeAlias = Mapping[str, Any] | Sequence[str]


def read_overrides(overrides: Overrides | None) -> dict[str, Any]:
    """A dict from dotted key to value. A value in a "key=value" string is read as YAML."""
    if isinstance(overrides, Mapping):
        return flatten(overrides)
    pairs = []
    for text in [overrides] if isinstance(overrides, str) else overrides or ():
        key, equals, value = str(text).partition("=")
        if not equals or not key.strip():
            raise TablanetteError(f"Cannot read {shown(text)}. Write a setting as key=value.")
        pairs.append((key, read_yaml(value, f"The value of {key}")))
    return _flatten(pairs, "")


def flatten(data: Mapping[str, Any]) -> dict[str, Any]:
    """A config's data by dotted key, in lower case."""
    return _flatten(list(data.items()), "")


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `flatten`."""
    data: dict[str, Any] = {}
    for key, value in flat.items():
        section, dot, name = key.partition(".")
        if not (dot and section in sections()):
            data[key] = value
        elif section not in flat:  # or else it was given a single value, which the check reports
            data.setdefault(section, {})[name] = value
    return data


def _flatten(pairs: list[tuple[Any, Any]], prefix: str) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in pairs:
        name = prefix + str(key).strip().lower()
        is_section = name in sections() and (value is None or isinstance(value, Mapping))
        found = _flatten(list((value or {}).items()), f"{name}.") if is_section else {name: value}
        if repeated := flat.keys() & found.keys():
            raise TablanetteError(f"The key {shown(min(repeated))} is repeated. Keep one.")
        flat |= found
    return flat
