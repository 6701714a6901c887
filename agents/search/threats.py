"""What each card could take from a table, for explaining a move."""

import numpy as np

from tablanette_env import Card, Move, View
from tablanette_env.engine.api import family
from tablanette_env.game.cards import NUMBER, to_set
from tablanette_env.game.descriptions import workspace_of
from tablanette_env.game.rules import real_cards

from .compiled.threats import NO_CARD, list_threats


class Threats:
    """What each card could take from the view's table, or from the one that `move` leaves."""

    def __init__(self, view: View, move: Move | None = None) -> None:
        self._rules = view.rules
        self._games = view.state
        self._set = to_set(view.preview(move).table if move else view.table)
        self._taken, self._bonuses = np.zeros((2, len(view.rules.kinds)), np.int64)
        made = (NUMBER[move.card], to_set(move.captured)) if move else (NO_CARD, 0)
        found = self._taken, self._bonuses, workspace_of(self._games)
        self.next_hand, self._known = list_threats(self._games, *made, *found)

    def richest(self, card: Card) -> tuple[Card, ...]:
        return real_cards(self._games, self._set, self._taken[self._rules.kind_of(card)])

    def bonus(self, card: Card) -> int:
        return int(self._bonuses[self._rules.kind_of(card)])

    def is_held(self, card: Card) -> bool:
        """Whether the next seat is known to have a card of this kind."""
        return bool(family.count(self._games, self._known, self._rules.kind_of(card)))
