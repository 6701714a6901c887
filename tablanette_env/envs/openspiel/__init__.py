"""Importing this registers every game with OpenSpiel, as in "tablic". A game is one deal."""

from ...system.extras import needs_extra

with needs_extra("openspiel", "open-spiel"):
    import pyspiel

from .game import GAME_CLASSES

__all__: list[str] = []

for _class in GAME_CLASSES:
    pyspiel.register_game(_class.TYPE, _class)
