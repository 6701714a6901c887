"""Who values the moves in hints, reviews and advice."""

from typing import NamedTuple

from agents.nn.model import Model
from agents.search.action_values import DETERMINIZATIONS, Valuer, action_values
from tablanette_env import Move, View


class Valuation(NamedTuple):
    method: str  # "solver", "champion", "policy" or "search"
    judge: str  # its name, which for a champion says which one
    values: dict[Move, float]  # the best first


class Judge(NamedTuple):
    name: str
    valuer: Valuer

    @property
    def model(self) -> Model | None:
        """Its model, if that has a belief network."""
        return self.valuer if isinstance(self.valuer, Model) else None

    def value_moves(
        self, view: View, also: Move | None = None, samples: int = DETERMINIZATIONS, key: int = 0
    ) -> Valuation:
        """The solver takes its place wherever that is exact."""
        method, values = action_values(view, self.valuer, also=also, samples=samples, key=key)
        return Valuation(method, method if method == "solver" else self.name, values)


SEARCH = Judge("search", None)
