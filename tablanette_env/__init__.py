"""Tablić and its relatives: the rules, a compiled batched engine, and Gymnasium environments.

Importing this package registers `Tablic-v0`, `Tablanette-v0`, `Xeri-v0`, `Scopa-v0` and
`Scopone-v0`. The names in `__all__` are the public interface; the modules are not.
"""

import gymnasium

from .agent import Agent
from .cards import PACK, Card
from .deal import Deal, View
from .descriptions import GAMES as _GAMES
from .engine.cardsets import KIND_NAMES as KINDS
from .engine.tablic.layout import ACTION_NAMES as ACTIONS
from .envs.rewards import Events
from .errors import CardError, IllegalMoveError, TablanetteError, TooManyMovesError
from .games import Games
from .match import Match
from .moves import Move
from .preview import Preview
from .rules import Rules
from .turn import Turn

__version__ = "0.1.0"

__all__ = [
    "ACTIONS",
    "KINDS",
    "PACK",
    "Agent",
    "Card",
    "CardError",
    "Deal",
    "Events",
    "Games",
    "IllegalMoveError",
    "Match",
    "Move",
    "Preview",
    "Rules",
    "TablanetteError",
    "TooManyMovesError",
    "Turn",
    "View",
]

for _game in _GAMES:
    gymnasium.register(
        f"{_game.title()}-v0",
        entry_point="tablanette_env.envs.single:SingleEnv",
        vector_entry_point="tablanette_env.envs.vector:BatchedEnv",
        kwargs={"game": _game},
        disable_env_checker=True,  # it costs every step a call, and the tests run the full checker
    )
