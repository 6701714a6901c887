"""The agent that searches with a model: `champion`, and a run with `search=true`."""

import math

from tablanette_env import Move, TablanetteError, View
from tablanette_env.errors import positive_number, true_or_false, whole_number
from tablanette_env.game.deal import read_turn

from ..nn.model import Model
from ..search.budgets import Limits
from ..search.endgame import OwnSolver, solver_move
from .shipped import NEWEST
from .whole_moves import WholeMoveAgent

DEFAULT_WORK = 10_000  # moves simulated or evaluated, for one real move
MAX_WORK = 100_000_000
_SOLVER_WORK = 500_000  # moves listed
_SOLVER_WORK_PER_MS = 3000


class SearchAgent(WholeMoveAgent, OwnSolver):
    def __init__(
        self,
        model: Model | None = None,
        work: int | None = None,
        ms: float | None = None,
        belief: bool = True,
        match: bool = True,
        shipped: str = NEWEST,
        name: str = "champion",
    ) -> None:
        super().__init__(model, belief=belief, shipped=shipped, name=name)
        if work is not None and ms is not None:
            raise TablanetteError("Give champion a budget in work or in ms, not both.")
        del self.options["sample"]
        self.options["match"] = true_or_false("match", match)
        if ms is None:
            self.options["work"] = whole_number(
                "work", DEFAULT_WORK if work is None else work, 1, MAX_WORK
            )
        else:
            self.options["ms"] = positive_number("ms", ms)

    def choose(self, view: View) -> Move:
        limits = self._limits()
        return self.guide_for(read_turn(view).rules).best_move(view, limits, self._key)

    def choose_in_endgame(self, view: View) -> Move:
        limits = self._limits()
        guide = self.guide_for(view.rules)
        listed = min(_SOLVER_WORK, _SOLVER_WORK_PER_MS * self.options.get("ms", math.inf))
        listed = max(1, listed, self.options.get("work", 0))
        solved = solver_move(view, int(listed), guide.final_payoffs(view))
        return solved or guide.best_move(view, limits, self._key)

    def _limits(self) -> Limits:
        return Limits.from_now(self.options.get("work", math.inf), self.options.get("ms", math.inf))
