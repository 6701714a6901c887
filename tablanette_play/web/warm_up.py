"""Compiles what the table needs while it is already being served, and says how far that is."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event

from tablanette_env import Deal, Rules, TablanetteError

from ..catalog import AgentCatalog
from ..hints import hint
from ..live_match import LiveMatch
from ..selection import judge_selection
from .page_state import page_state


class CompileProgress(event.Listener):
    """Numba sends these events only for code that is not in its cache."""

    def __init__(self) -> None:
        self._under_way = self._compiled = 0
        self.step: dict[str, Any] | None = None  # of the warm-up, while that lasts

    def on_start(self, _: Any) -> None:
        self._under_way += 1

    def on_end(self, _: Any) -> None:
        self._under_way = max(0, self._under_way - 1)
        self._compiled += 1

    def report(self) -> dict[str, Any]:
        is_compiling = self._under_way > 0 or (self.step is not None and self._compiled > 0)
        return {"is_compiling": is_compiling, "compiled": self._compiled, "step": self.step}


@functools.cache
def compile_progress() -> CompileProgress:
    """One for the process, as Numba's listeners are."""
    event.register("numba:compile", progress := CompileProgress())
    return progress


def warm_up(catalog: AgentCatalog) -> None:
    """In the order in which a first match needs things. It runs none of a user's code."""
    progress, steps = compile_progress(), list(_steps(catalog))
    try:
        for done, (name, step) in enumerate(steps):
            progress.step = {"name": name, "done": done, "of": len(steps)}
            with contextlib.suppress(TablanetteError):  # the request that needs it will say why
                step()
    finally:
        progress.step = None


def _steps(catalog: AgentCatalog) -> Iterator[tuple[str, Callable[[], object]]]:
    rules = Rules.preset()

    def watch(name: str) -> LiveMatch:
        return LiveMatch.start(rules, [name, name], catalog, 0, None)

    def pick() -> None:
        view = watch("greedy").view_of_mover()
        judge_selection(view, view.legal_moves()[0])

    yield "the rules", pick
    yield "the champion's belief", lambda: page_state(watch("greedy"))
    yield "the champion", lambda: watch("champion").advance()
    yield "hints", lambda: hint(Deal(rules, 0).view(0), catalog.model(rules))
    yield "the solver", lambda: hint(Deal.from_position(rules, ["AS 2S", "KS 3S"]).view(0), None)
    yield "the bots", lambda: watch("counter").advance()
    yield "the search", lambda: watch("search").advance()
