"""The server's sessions, opened from their files on demand and changed one request at a time."""

import collections
import contextlib
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from agents.io.files import unreadable
from tablanette_env import TablanetteError, View

from ..catalog import AgentCatalog
from ..live_match import LiveMatch
from ..match_file import MatchFile, read_limited, read_match
from ..match_folder import contents_of, files_in
from ..played_deal import PlayedDeal
from ..session import GameSession, Replay, pick_deal
from .page_state import page_state

MAX_SESSIONS = 100  # in memory; past this, the one that has waited longest makes room
_DEAL_OF = re.compile(r"(.+)~([1-9][0-9]{0,8})", re.DOTALL)  # NAME~2 is the replay of its deal 2


class NoSessionError(TablanetteError):
    pass


class StaleTurnError(TablanetteError):
    pass


class LockedSession:
    """`state` is replaced whole after each change, so reading it never waits for an agent."""

    def __init__(self, session: GameSession) -> None:
        self.session = session
        self._lock = threading.Lock()
        self.state = page_state(session)

    @contextlib.contextmanager
    def locked(self, turn: int | None = None) -> Iterator[GameSession]:
        """A request names the turn that it was made for, so none can be applied twice."""
        with self._lock:
            if turn not in (None, self.session.turn):
                raise StaleTurnError("The match has moved on since then, so nothing was done.")
            yield self.session

    def view_of_mover(self, turn: int) -> View:
        with self.locked(turn) as session:
            return session.view_of_mover()

    def update(self, turn: int, change: Callable[[GameSession], None]) -> dict[str, Any]:
        """Make the change, which saves it, and only then return the new state."""
        with self.locked(turn) as session:
            change(session)
            self.state = page_state(session)
            return self.state


class SessionStore:
    def __init__(self, catalog: AgentCatalog, folder: Path | None) -> None:
        self.catalog = catalog
        self.folder = folder
        self.sound_files: set[tuple[Path, float]] = set()  # each with when it was written
        self._sessions = collections.OrderedDict[str, LockedSession]()
        self._lock = threading.RLock()

    def add(self, session: GameSession) -> LockedSession:
        table = LockedSession(session)
        with self._lock:
            self._sessions[session.name] = table
            self._sessions.move_to_end(session.name)
            if len(self._sessions) > MAX_SESSIONS:
                spare = (n for n, each in self._sessions.items() if not _is_unsaved(each.session))
                older = next(spare, session.name)
                del self._sessions[next(iter(self._sessions)) if older == session.name else older]
        return table

    def __getitem__(self, name: str) -> LockedSession:
        with self._lock:
            table = self._sessions.get(name)
            if table is not None and not self._is_behind(table.session):
                self._sessions.move_to_end(name)
                return table
            return self.add(self._open(name))

    def unsaved(self) -> list[LiveMatch]:
        """The matches that are in memory alone, the one that was used last first."""
        with self._lock:
            sessions = [table.session for table in reversed(self._sessions.values())]
        return [each for each in sessions if isinstance(each, LiveMatch) and _is_unsaved(each)]

    def files(self) -> dict[str, tuple[Path, float]]:
        try:
            return {} if self.folder is None else files_in(self.folder)
        except OSError as error:
            raise unreadable(str(self.folder), error) from None

    def _is_behind(self, session: GameSession) -> bool:
        if isinstance(session, LiveMatch):
            return session.file is not None and session.file.has_moved_on()
        source = self._sessions.get(session.source or "")
        return source is not None and source.session.finished_deals != session.finished_deals

    def _open(self, name: str) -> GameSession:
        if (found := self.files().get(name)) is not None:
            path = found[0]
            if contents_of(path).saved is None:
                return self._replay(name, name, 1)
            file = MatchFile(path, content := read_limited(path))
            return LiveMatch(name, read_match(content), self.catalog, file)
        if deal := _DEAL_OF.fullmatch(name):
            return self._replay(name, deal[1], int(deal[2]))
        raise self._gone()

    def _replay(self, name: str, source: str, number: int) -> Replay:
        deals = self._deals_of(source)
        finished = sum(deal.scores is not None for deal in deals)
        return Replay(name, pick_deal(deals, number), number, self.catalog, source, finished)

    def _deals_of(self, source: str) -> list[PlayedDeal]:
        if source in self._sessions and isinstance(match := self[source].session, LiveMatch):
            return match.deals
        if (found := self.files().get(source)) is None:
            raise self._gone()
        if not (contents := contents_of(found[0])).deals:
            raise TablanetteError(f"{found[0].name} cannot be opened. {contents.problem}")
        return contents.deals

    def _gone(self) -> NoSessionError:
        why = f"It is not in {self.folder.absolute()}." if self.folder else "Nothing is saved here."
        return NoSessionError(
            f"That match is gone. {why} A record from another file has to be opened again."
        )


def _is_unsaved(session: GameSession) -> bool:
    return isinstance(session, LiveMatch) and (session.file is None or session.notice is not None)
