"""The built-in players, by name. A version rises whenever a change could alter a player's moves."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tablanette_env import Agent
from tablanette_env.batch.bots import BOT_NAMES, Bot

from ..search.openspiel import OpenSpielIsmcts
from ..search.players import Ismcts, Search
from . import heuristics
from .champion.model import NEWEST
from .champion.players import Champion, ChampionNet, name_in_generation
from .policy import from_policy


class BuiltIn(NamedTuple):
    make: Callable[..., Agent]
    version: int
    options: dict[str, Any]  # with their defaults
    is_default: bool = True  # it enters a tournament that names nobody


_CHAMPIONS: list[tuple[type[ChampionNet], dict[str, Any]]] = [
    (Champion, {"work": None, "ms": None, "belief": True, "match": True, "endgame": True}),
    (ChampionNet, {"sample": False, "belief": True}),
]
BUILT_IN = {
    **{name: BuiltIn(partial(Bot, name), 1, {}) for name in BOT_NAMES},
    "most-cards": BuiltIn(heuristics.MostCards, 1, {}),
    "no-sweep": BuiltIn(partial(from_policy, heuristics.no_sweep), 1, {}),
    "builder": BuiltIn(partial(from_policy, heuristics.builder), 1, {}),
    "search": BuiltIn(Search, 1, {"worlds": None, "ms": None, "inference": True, "endgame": True}),
    "ismcts": BuiltIn(Ismcts, 1, {"iterations": None, "ms": None, "exploration": 1}),
    **{
        name_in_generation(player.role, generation): BuiltIn(
            partial(player, generation=generation), 2, options, is_default=False
        )
        for generation in range(NEWEST, 0, -1)
        for player, options in _CHAMPIONS
    },
    "openspiel-ismcts": BuiltIn(
        OpenSpielIsmcts, 1, {"simulations": 100, "exploration": 1}, is_default=False
    ),
}
# What the names of the newest champion stand for
LASTING_NAMES = {"champion": "champion-2", "champion-net": "champion-2-net"}
BUILT_IN |= {lasting: BUILT_IN[name] for name, lasting in LASTING_NAMES.items()}
