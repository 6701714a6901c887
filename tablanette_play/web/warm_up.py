"""Compiles what the table needs while it is already being served, and says how far that is."""

import functools
import threading
from typing import Any

from numba.core import event

from tablanette_env import Deal, Rules

from ..catalog import AgentCatalog
from ..hints import hint
from ..live_match import LiveMatch
from ..selection import judge_selection
from .page_state import page_state


class CompileProgress(event.Listener):
    """Numba sends these events only for code that is not in its cache."""

    def __init__(self) -> None:
        self._under_way = self._compiled = 0
        self.is_warming_up = False

    def on_start(self, _: Any) -> None:
        self._under_way += 1

    def on_end(self, _: Any) -> None:
        self._under_way = max(0, self._under_way - 1)
        self._compiled += 1

    def report(self) -> dict[str, Any]:
        return {
            "is_warming_up": self.is_warming_up,
            "is_compiling": self._under_way > 0 or (self.is_warming_up and self._compiled > 0),
            "compiled": self._compiled,  # functions
        }


@functools.cache
def compile_progress() -> CompileProgress:
    """One for the process, as Numba's listeners are."""
    event.register("numba:compile", progress := CompileProgress())
    return progress


def _warm_up(catalog: AgentCatalog) -> None:
    """In the order in which a first match needs things. It runs none of a user's code."""
    rules = Rules.preset()
    progress = compile_progress()
    try:
        match = LiveMatch.start(rules, ["champion", "search"], catalog, 0, None)
        page_state(match)
        view = match.view_of_mover()
        judge_selection(view, catalog.instance("counter", rules).choose(view))
        match.advance()
        hint(view, match.judge)
        hint(Deal.from_position(rules, ["AS 2S", "KS 3S"]).view(0), match.judge)
        match.advance()
    finally:
        progress.is_warming_up = False


def start_warm_up(catalog: AgentCatalog) -> threading.Thread:
    compile_progress().is_warming_up = True
    thread = threading.Thread(target=_warm_up, args=(catalog,), daemon=True)
    thread.start()
    return thread
