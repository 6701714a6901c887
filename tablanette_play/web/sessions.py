"""The server's game sessions, each changed by one request at a time, and their JSON state."""

import collections
import secrets
import threading
from collections.abc import Callable
from typing import Any

from agents.players.champion.search_root import card_probabilities
from tablanette_env import TablanetteError, View

from ..formatting import a_sweep
from ..scoresheet import score_sheet
from ..session import GameSession, LiveMatch

MAX_SESSIONS = 100  # past this, the one that has waited longest is forgotten


class NoSessionError(TablanetteError):
    pass


class StaleTurnError(TablanetteError):
    pass


class LockedSession:
    """`state` is replaced whole after each change, so reading it never waits for an agent."""

    def __init__(self, session: GameSession) -> None:
        self.session, self.id = session, secrets.token_urlsafe(12)
        self._lock = threading.Lock()
        self.state = {"id": self.id, "turn": 0} | page_state(session)

    def view_of_mover(self, turn: int) -> View:
        with self._lock:
            self._require_turn(turn)
            return self.session.view_of_mover()

    def update(self, turn: int, change: Callable[[GameSession], None]) -> dict[str, Any]:
        """Make the change, and return the new state."""
        with self._lock:
            self._require_turn(turn)
            change(self.session)
            self.state = {"id": self.id, "turn": turn + 1} | page_state(self.session)
            return self.state

    def _require_turn(self, turn: int) -> None:
        """A request names the turn that it was made for, so none can be applied twice."""
        if turn != self.state["turn"]:
            raise StaleTurnError("The match has moved on since then, so nothing was done.")


class SessionStore:
    def __init__(self) -> None:
        self._sessions = collections.OrderedDict[str, LockedSession]()
        self._lock = threading.Lock()

    def add(self, session: GameSession) -> LockedSession:
        table = LockedSession(session)
        with self._lock:
            self._sessions[table.id] = table
            if len(self._sessions) > MAX_SESSIONS:
                self._sessions.popitem(last=False)
        return table

    def __getitem__(self, name: str) -> LockedSession:
        with self._lock:
            if name not in self._sessions:
                raise NoSessionError(
                    f"That match is gone. The server keeps the latest {MAX_SESSIONS}, until it "
                    "stops. Start a new one."
                )
            self._sessions.move_to_end(name)
            return self._sessions[name]


def page_state(session: GameSession) -> dict[str, Any]:
    """What the page is told. For a seated player, all of it comes from their view."""
    deal, you, rules = session.deal, session.you, session.rules
    view = deal.view((deal.to_move or 0) if you is None else you)
    hands = [view.hand if seat == you else None for seat in range(rules.players)]
    if you is None:
        hands = [deal.hand(seat) for seat in range(rules.players)]
    return {
        "title": str(rules),
        "target": rules.target if isinstance(session, LiveMatch) else None,
        "you": you,
        "viewer": view.seat,
        "deal": session.deal_number,
        "to_move": view.to_move,
        "dealer": view.dealer,
        "seats": [
            {"name": name, "side": n % rules.sides, "cards": view.hand_sizes[n], "hand": hands[n]}
            for n, name in enumerate(session.seat_names)
        ],
        "sides": [
            {"name": name, "cards": len(pile), "points": points, "sweeps": sweeps, "total": total}
            for name, pile, points, sweeps, total in zip(
                session.side_names, view.piles, view.scores, view.sweeps, view.totals, strict=True
            )
        ],
        "table": view.table,
        "stock": view.stock_size,
        "buried_jacks": view.buried_jacks,
        "unseen": view.unseen,
        "beliefs": _beliefs(session, view),
        "log": [
            {
                "seat": seat,
                "card": move.card,
                "captured": move.captured,
                "sweep": a_sweep(rules, sweep) if sweep else None,
            }
            for seat, move, sweep in session.log
        ],
        "can_undo": session.can_undo,
        "sheet": score_sheet(session)._asdict() if view.is_over else None,
        "is_over": session.is_over,
        "notice": session.notice,
    }


def _beliefs(session: GameSession, view: View) -> list[dict[str, Any]] | None:
    """For each other seat, the chance that it holds each unseen card. None with no champion."""
    if session.model is None:
        return None
    return [
        {"seat": seat, "chances": {card: round(chance, 3) for card, chance in chances.items()}}
        for seat, chances in card_probabilities(session.model, view).items()
    ]
