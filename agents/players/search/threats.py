"""What each card could take from a table, for explaining a move."""

from collections.abc import Sequence

import numpy as np

from tablanette_env import KINDS, Card, View
from tablanette_env.cards import to_set
from tablanette_env.engine.api import counts_of, workspace
from tablanette_env.rules import real_cards

from .compiled.threats import list_threats


class Threats:
    """What each kind of card could take from these cards."""

    def __init__(self, view: View, cards: Sequence[Card]) -> None:
        self._set = to_set(cards)
        self._taken, self.bonuses = np.zeros((2, len(KINDS)), np.int64)
        table = counts_of(self._set)
        self.next_hand = list_threats(view._games, table, self._taken, self.bonuses, workspace())

    def richest(self, card: Card) -> tuple[Card, ...]:
        return real_cards(self._set, self._taken[card.kind])
