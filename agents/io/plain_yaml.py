"""Reads YAML as plain data, within limits, with numbers as people write them.

PyYAML parses. Values are built here, because its own loader reads `1e-3` as text, lets a repeated
key win silently, and puts no limit on nesting or on what aliases expand to.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from tablanette_env.errors import TablanetteError, shown

from .numbers import COUNT_SPELLINGS, read_scalar

MAX_BYTES = 100_000
MAX_VALUES = 10_000  # with aliases expanded
MAX_DEPTH = 20


def read_yaml_file(path: Path) -> Any:
    with path.open("rb") as file:
        raw = file.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise TablanetteError(f"{path} is over the limit of {MAX_BYTES:,} bytes. Is it a config?")
    try:
        text = yaml.reader.Reader(raw).prefix(len(raw)).rstrip("\0")
    except yaml.reader.ReaderError as error:
        line = raw.count(b"\n", 0, error.position) + 1
        raise TablanetteError(
            f"{path}, line {line}: this is not UTF-8, or has control characters. Save it as UTF-8."
        ) from None
    return read_yaml(text, str(path))


def read_yaml(text: str, source: str) -> Any:
    """The one document in `text`, or None. `source` names it in messages."""
    # Pasted text brings no-break spaces, and editors leave tabs where YAML allows only spaces.
    lines = text.replace("\u00a0", " ").splitlines()
    text = "\n".join(re.sub(r"(?<=\S)[ \t]+", _untab, line.rstrip()) for line in lines)
    try:
        return _Builder(text, source).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = "indent with spaces, not tabs" if r"'\t'" in str(error.problem) else error.problem
        raise TablanetteError(
            f"{source}, line {line}: this is not valid YAML: {problem}."
        ) from None
    except yaml.YAMLError:
        raise TablanetteError(f"{source} has control characters. Save it as UTF-8 text.") from None


def _untab(match: re.Match[str]) -> str:
    return match.group().replace("\t", " ")


def _is_split_number(before: Any, event: Any, in_list: bool) -> bool:
    """As in [500,000] or {moves: 1,500,000}, where [64,128] is two numbers."""
    if not all(isinstance(each, yaml.ScalarEvent) and not each.style for each in (before, event)):
        return False
    pattern = r"[0-9]+,0[0-9]{2}" if in_list else r"[0-9]+,[0-9]{3}"
    is_next = event.start_mark.index == before.end_mark.index + 1
    return is_next and re.fullmatch(pattern, f"{before.value},{event.value}") is not None


class _Built(NamedTuple):
    value: Any
    size: int
    height: int


class _Builder:
    def __init__(self, text: str, source: str) -> None:
        self._events = yaml.parse(text, Loader=yaml.SafeLoader)
        self._source = source
        self._anchors: dict[str, _Built] = {}

    def document(self) -> Any:
        value = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                found = self._build(event, 0).value
                if value is not None and found is not None:
                    raise self._error(event, "a second document begins here. Keep one")
                value = value if found is None else found
        return value

    def _build(self, event: Any, depth: int) -> _Built:
        if getattr(event, "tag", None):
            raise self._error(event, f"the tag {shown(event.tag)} is not plain data. Remove it")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"*{event.anchor} refers to no finished &{event.anchor}")
            built = self._anchors[event.anchor]
        elif isinstance(event, yaml.ScalarEvent):
            built = _Built(event.value if event.style else read_scalar(event.value), 1, 0)
        else:
            self._check_limits(event, 1, depth + 1)
            built = self._collection(event, depth + 1)
        self._check_limits(event, built.size, depth + built.height)
        if event.anchor:
            self._anchors[event.anchor] = built
        return built

    def _collection(self, start: Any, depth: int) -> _Built:
        items: list[tuple[Any, Any]] = []
        size = 1
        height = 1
        in_list = isinstance(start, yaml.SequenceStartEvent)
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            built = self._build(event, depth)
            if items and _is_split_number(items[-1][0], event, in_list):
                raise self._error(
                    event, f"a comma here parts two values. Write a count as {COUNT_SPELLINGS}"
                )
            items.append((event, built.value))
            size = size + built.size
            height = max(height, built.height + 1)
            self._check_limits(event, size, depth)
        if in_list:
            return _Built([value for _, value in items], size, height)
        return _Built(self._mapping(items), size, height)

    def _mapping(self, items: list[tuple[Any, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for (event, _), (_, value) in zip(items[::2], items[1::2], strict=True):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._error(event, "a key must be a plain name")
            if event.value in mapping:
                raise self._error(event, f"the key {shown(event.value)} is repeated. Keep one")
            mapping[event.value] = value
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise self._error(items[0][0], "<< must be followed by a mapping")
            mapping = defaults | mapping
        return mapping

    def _check_limits(self, event: Any, size: int, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._error(event, f"nesting is past the limit of {MAX_DEPTH} levels. Flatten it")
        if size > MAX_VALUES:
            raise self._error(
                event, f"with aliases expanded, this is past the limit of {MAX_VALUES:,} values"
            )

    def _error(self, event: Any, problem: str) -> TablanetteError:
        return TablanetteError(f"{self._source}, line {event.start_mark.line + 1}: {problem}.")
