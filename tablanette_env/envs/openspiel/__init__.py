"""Importing this registers every game with OpenSpiel, as in "tablic". A game is one deal.

Chance deals one card at a time, by its index in `rules.kinds`. As a parameter, `pack` is one string
with spaces, and "" or 0 is the default of `pack`, `batch` and `batches`.
"""

from ...system.extras import needs_extra

with needs_extra("openspiel", "open-spiel"):
    import pyspiel

from .game import GAME_CLASSES

__all__: list[str] = []

for _class in GAME_CLASSES:
    pyspiel.register_game(_class.TYPE, _class)
