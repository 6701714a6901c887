"""The built-in players, by name. A version rises whenever a change could alter a player's moves."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from tablanette_env import Agent
from tablanette_env.batch.bots import BOT_NAMES, Bot

from ..search.openspiel import OpenSpielIsmcts
from ..search.players import Ismcts, Search
from . import heuristics
from .policy import from_policy
from .searching import SearchAgent
from .shipped import CHAMPIONS, NEWEST
from .whole_moves import WholeMoveAgent


class BuiltIn(NamedTuple):
    make: Callable[..., Agent]
    version: int
    options: dict[str, Any]  # with their defaults
    is_default: bool = True  # it enters a tournament that names nobody


def _champion(name: str, shipped: str) -> dict[str, BuiltIn]:
    """Its search under this name, and its network alone."""
    search = partial(SearchAgent, shipped=shipped, name=name)
    network = partial(WholeMoveAgent, shipped=shipped, name=f"{name}-net")
    options = {"work": None, "ms": None, "belief": True, "match": True, "endgame": True}
    options["sample"] = False
    network_options = {"sample": False, "temperature": None, "belief": True}
    return {
        name: BuiltIn(search, 2, options, is_default=False),
        f"{name}-net": BuiltIn(network, 2, network_options, is_default=False),
    }


BUILT_IN = {
    **{name: BuiltIn(partial(Bot, name), 1, {}) for name in BOT_NAMES},
    "most-cards": BuiltIn(heuristics.MostCards, 1, {}),
    "no-sweep": BuiltIn(partial(from_policy, heuristics.no_sweep), 1, {}),
    "builder": BuiltIn(partial(from_policy, heuristics.builder), 1, {}),
    "search": BuiltIn(Search, 1, {"worlds": None, "ms": None, "inference": True, "endgame": True}),
    "ismcts": BuiltIn(Ismcts, 1, {"iterations": None, "ms": None, "exploration": 1}),
    **_champion("champion", NEWEST),
    **{name: player for each in CHAMPIONS for name, player in _champion(each, each).items()},
    "openspiel-ismcts": BuiltIn(
        OpenSpielIsmcts, 1, {"simulations": 100, "exploration": 1}, is_default=False
    ),
}
# What the names of the newest champion stand for
LASTING_NAMES = {"champion": NEWEST, "champion-net": f"{NEWEST}-net"}
