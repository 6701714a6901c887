"""The models that ship with the package: a folder for each champion, and a file for each table."""

import functools
from pathlib import Path
from typing import Any

from tablanette_env import Rules, TablanetteError
from tablanette_env.jit.arrays import Array

from ...io.files import hash_of
from ...nn.belief import LearnedBelief
from ...nn.config import BELIEF_LAYERS
from ...nn.model import Model

CHAMPIONS = ("champion-1", "champion-2")  # the weights under these names never change
NEWEST = CHAMPIONS[-1]  # for which `champion` and `champion-net` stand


def shipped_folder(champion: str = NEWEST) -> Path:
    return Path(__file__).parent / champion


@functools.cache
def shipped_tables(champion: str = NEWEST) -> tuple[tuple[str, int], ...]:
    files = sorted(shipped_folder(champion).glob("*.safetensors"))
    names = (file.stem.partition("-") for file in files)
    return tuple((game, int(players)) for game, _, players in names)


def shipped_model(game: str, players: int, champion: str = NEWEST) -> Model:
    return _shipped_model(game, players, champion)


@functools.cache
def _shipped_model(game: str, players: int, champion: str) -> Model:
    if (game, players) not in shipped_tables(champion):
        tables = "; ".join(str(Rules.preset(*table)) for table in shipped_tables(champion))
        raise TablanetteError(
            f"{champion} has no weights for {Rules.preset(game, players)}, only for: "
            f"{tables}. Name {'search' if champion == NEWEST else 'champion, or champion-net'}."
        )
    file = shipped_folder(champion) / f"{game}-{players}.safetensors"
    return Model.read(file, "The champion").for_search()


def shipped_critic(rules: Rules) -> Model | None:
    """The newest champion's model for this table, if it has one with a critic."""
    if (rules.game, rules.players) not in shipped_tables():
        return None
    model = shipped_model(rules.game, rules.players)
    return model if model.has_critic else None


def shipped_sha256(champion: str) -> str:
    """Of all its weights together."""
    return hash_of([shipped_model(*table, champion).sha256 for table in shipped_tables(champion)])


class ShippedBelief(LearnedBelief):
    """A shipped champion's belief network, for whichever table the games are at."""

    def __init__(self, champion: str) -> None:
        self._champion = champion
        self.weights = {
            f"{game}-{players}/{name}": model.weights[name]
            for game, players in shipped_tables(champion)
            if (model := shipped_model(game, players, champion)).has_critic
            for name in BELIEF_LAYERS
        }

    def __call__(self, games: Array, where: Array) -> Array:
        game = "tablanette" if games["is_tablanette"][0] else "tablic"
        return _shipped_belief(game, int(games["players"][0]), self._champion)(games, where)

    def __reduce__(self) -> tuple[Any, ...]:
        return ShippedBelief, (self._champion,)


@functools.cache
def _shipped_belief(game: str, players: int, champion: str) -> LearnedBelief:
    return LearnedBelief(shipped_model(game, players, champion).weights)
