"""The sittings that the server holds, each changed by one request at a time."""

import collections
import contextlib
import secrets
import threading
from collections.abc import Iterator
from typing import Any

from tablanette_env import TablanetteError

from ..sitting import Sitting
from .scene import scene

MAX_TABLES = 100  # past this, the one that has waited longest is forgotten


class NoTableError(TablanetteError):
    pass


class StaleError(TablanetteError):
    pass


class Table:
    """`state` is replaced whole after each change, so reading it never waits for an agent."""

    def __init__(self, sitting: Sitting) -> None:
        self.sitting, self.id = sitting, secrets.token_urlsafe(12)
        self._lock = threading.Lock()
        self.state = self._state(0)

    @contextlib.contextmanager
    def at(self, turn: int) -> Iterator[Sitting]:
        """A request names the turn that it was made for, so none can be applied twice."""
        with self._lock:
            if turn != self.state["turn"]:
                raise StaleError("The match has moved on since then, so nothing was done.")
            yield self.sitting

    @contextlib.contextmanager
    def changing(self, turn: int) -> Iterator[Sitting]:
        with self.at(turn) as sitting:
            yield sitting
            self.state = self._state(turn + 1)

    def _state(self, turn: int) -> dict[str, Any]:
        return {"id": self.id, "turn": turn} | scene(self.sitting)


class Tables:
    def __init__(self) -> None:
        self._tables = collections.OrderedDict[str, Table]()
        self._lock = threading.Lock()

    def add(self, sitting: Sitting) -> Table:
        table = Table(sitting)
        with self._lock:
            self._tables[table.id] = table
            if len(self._tables) > MAX_TABLES:
                self._tables.popitem(last=False)
        return table

    def __getitem__(self, name: str) -> Table:
        with self._lock:
            if name not in self._tables:
                raise NoTableError(
                    f"That match is gone. The server keeps the latest {MAX_TABLES}, until it "
                    "stops. Start a new one."
                )
            self._tables.move_to_end(name)
            return self._tables[name]
