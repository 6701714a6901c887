"""Compares the ways in which one agent can be written, without touching any file.

A record names its players and says no more of them, and it may come from anybody.
"""

import os
import re
from typing import NamedTuple

_OPTION = re.compile(r",(?=[^,/]*=)")


class Spelling(NamedTuple):
    path: tuple[str, ...]  # absolute, and down to the run's folder
    typed: tuple[str, ...]  # as much of that as was written
    options: frozenset[str]

    @classmethod
    def of(cls, name: str) -> "Spelling":
        head, *options = _OPTION.split(name.replace("\\", "/"))
        head = head.strip().removeprefix("~/")
        path = _parts(os.path.abspath(head))  # noqa: PTH100, as resolve would look at the disk
        return cls(path, _parts(head), frozenset("".join(o.lower().split()) for o in options))

    def is_same(self, other: "Spelling") -> bool:
        return (self.path, self.options) == (other.path, other.options)

    def is_ending_of(self, other: "Spelling") -> bool:
        """As a path is that was written in another folder, or shortened for a report."""
        return other.path[-len(self.typed) :] == self.typed and self.options == other.options


def _parts(path: str) -> tuple[str, ...]:
    parts = re.split(r"[/\\]", os.path.normcase(path))
    return tuple(part for part in parts if part not in ("", ".", "..", "model.safetensors"))
