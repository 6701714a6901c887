"""The games by name. Code that serves every game asks `describe`, and imports no engine."""

from .engine.description import GameDescription
from .engine.tablic.description import TABLANETTE, TABLIC

GAMES = {game.name: game for game in (TABLIC, TABLANETTE)}


def describe(game: str) -> GameDescription:
    """`game` is a checked name, such as `rules.game`."""
    return GAMES[game]
