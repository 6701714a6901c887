"""The agent that searches with a model of the champion's kind, as `champion` does."""

import math

from tablanette_env import Move, Rules, View
from tablanette_env.errors import true_or_false
from tablanette_env.game.deal import read_turn

from ..nn.model import Model
from ..search.budgets import Limits, read_budget
from ..search.endgame import OwnSolver, solver_move
from ..search.policy_search import PolicySearch
from .shipped import NEWEST
from .whole_moves import WholeMoveAgent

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
        sample: bool = False,
    ) -> None:
        super().__init__(model, sample, belief, shipped, name)
        if not sample:  # stored games are known by their players' options
            del self.options["sample"]
        self.options["match"] = true_or_false("match", match)
        self.options |= read_budget("champion", work, ms)

    def choose(self, view: View) -> Move:
        return self._best_move(read_turn(view), Limits.of(self.options))

    def choose_in_endgame(self, view: View) -> Move:
        limits = Limits.of(self.options)
        listed = min(_SOLVER_WORK, _SOLVER_WORK_PER_MS * self.options.get("ms", math.inf))
        listed = max(1, listed, self.options.get("work", 0))
        solved = solver_move(view, int(listed), self.guide_for(view.rules).final_payoffs(view))
        return solved or self._best_move(view, limits)

    def warm_up(self, view: View) -> None:
        """Have the search's kernels compiled, or read from the cache."""
        (self.policy_search(view.rules) or self.guide_for(view.rules)).warm_up(view)

    def policy_search(self, rules: Rules) -> PolicySearch | None:
        """The search of any agent, over its network. None where its guide has one to use."""
        model = self.model_for(rules)
        is_frozen = self.model is None and not model.header.search.own_play
        if not rules.is_short and (model.has_critic or is_frozen):
            return None
        options = self.options
        network = self.network()
        search = PolicySearch(network, options.get("work"), options.get("ms"), options["belief"])
        search.mixes = options.get("sample", False)
        return search

    def _best_move(self, view: View, limits: Limits) -> Move:
        if search := self.policy_search(view.rules):
            return search.best_move(view, limits, self._key())
        return self.guide_for(view.rules).best_move(view, limits, self._key)
