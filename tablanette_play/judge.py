"""Who values the moves in hints, reviews and advice."""

from typing import NamedTuple

from agents.nn.model import Model
from agents.search.action_values import DETERMINIZATIONS, action_values
from tablanette_env import Move, View


class Valuation(NamedTuple):
    method: str  # "solver", "champion" or "search"
    judge: str  # its name, which for a champion says which one
    values: dict[Move, float]  # the best first


class Judge(NamedTuple):
    name: str
    model: Model | None  # with none, the rollouts of `search` judge

    def value_moves(
        self, view: View, also: Move | None = None, samples: int = DETERMINIZATIONS, key: int = 0
    ) -> Valuation:
        """The solver takes its place wherever that is exact."""
        method, values = action_values(view, self.model, also=also, samples=samples, key=key)
        return Valuation(method, method if method == "solver" else self.name, values)


SEARCH = Judge("search", None)
