"""Replaces one part of the search, its evaluator: python examples/own_search.py [DECKS]

The agent still gives the prior, weighs the hidden hands and plays the rollouts. At the end of the
round, the champion's critic values a rollout in place of the built-in estimate.
"""

import sys
from typing import Any

from numpy.typing import ArrayLike

import agents
import tablanette_env as te

CRITIC: Any = agents.load("champion-net")


class CriticSearch(agents.PolicySearch):
    def evaluate(self, games: te.Games, side: int) -> ArrayLike:
        self.roll_out(games)
        return CRITIC.margins_with_hidden_cards(games)[:, side]


if __name__ == "__main__":
    decks = int(sys.argv[1]) if len(sys.argv) > 1 else 50
    searcher = agents.load("champion-net", search=CriticSearch)  # or any model of your own
    print(agents.evaluate(searcher, "champion-net", deals=decks))
