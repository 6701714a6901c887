"""Tablić and its relatives: the rules, a compiled batched engine, and Gymnasium environments.

Importing this package registers `Tablic-v0`, `Tablanette-v0`, `Xeri-v0`, `Scopa-v0` and
`Scopone-v0`. The names in `__all__` are the public interface; the modules are not.
"""

import gymnasium

from .batch.agent import Agent
from .batch.games import Games
from .batch.games_agent import GamesAgent
from .engine.cardsets import KIND_NAMES as KINDS
from .engine.tablic.layout import ACTION_NAMES as ACTIONS
from .envs.rewards import Events
from .errors import CardError, IllegalMoveError, TablanetteError, TooManyMovesError
from .game.cards import PACK, Card
from .game.deal import Deal, View
from .game.descriptions import GAMES as _GAMES
from .game.match import Match
from .game.moves import Move
from .game.preview import Preview
from .game.rules import Rules
from .observations.sparse import SparseObservation
from .observations.turn import Turn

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
    "GamesAgent",
    "IllegalMoveError",
    "Match",
    "Move",
    "Preview",
    "Rules",
    "SparseObservation",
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
