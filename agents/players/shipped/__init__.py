"""The models that ship with the package: a folder for each champion, and a file for each table."""

import functools
from pathlib import Path
from typing import Any, NamedTuple

from tablanette_env import Rules, TablanetteError
from tablanette_env.jit.arrays import Array

from ...io.files import hash_of
from ...nn.belief import LearnedBelief
from ...nn.config import BELIEF_LAYERS
from ...nn.model import Model
from ...nn.model_file import read_model
from ...nn.search_settings import SearchSettings

Table = tuple[str, int]  # a game, and its number of players


class Champion(NamedTuple):
    """What sets one champion apart from another."""

    folders: tuple[str, ...]  # of its models. A later folder's file replaces an earlier one's.
    search: dict[str, Any]  # the `SearchSettings` that it has in place of those in the files


CHAMPIONS = {  # the weights and the settings under these names never change
    "champion-1": Champion(folders=("champion-1",), search={}),
    "champion-2": Champion(folders=("champion-2",), search={}),
    "champion-3": Champion(folders=("champion-2", "champion-3"), search={"own_play": True}),
}
NEWEST = "champion-3"  # for which `champion` and `champion-net` stand


@functools.cache
def shipped_files(champion: str = NEWEST) -> dict[Table, Path]:
    """Beside each file are its config and its model card."""
    files = {}
    for folder in CHAMPIONS[champion].folders:
        for file in (Path(__file__).parent / folder).glob("*.safetensors"):
            game, _, players = file.stem.partition("-")
            files[game, int(players)] = file
    return dict(sorted(files.items()))


def shipped_tables(champion: str = NEWEST) -> tuple[Table, ...]:
    return tuple(shipped_files(champion))


def shipped_model(game: str, players: int, champion: str = NEWEST) -> Model:
    return _shipped_model(game, players, champion)


@functools.cache
def _shipped_model(game: str, players: int, champion: str) -> Model:
    if (game, players) not in shipped_tables(champion):
        tables = "; ".join(str(Rules.preset(*table)) for table in shipped_tables(champion))
        raise TablanetteError(
            f"{champion} has no weights for {Rules.preset(game, players)}, only for: "
            f"{tables}. Name champion, or champion-net."
        )
    header, weights = read_model(shipped_files(champion)[game, players])
    header.search = SearchSettings(**dict(header.search) | CHAMPIONS[champion].search)
    return Model("The champion", header, weights).for_search()


def shipped_critic(rules: Rules) -> Model | None:
    """The newest champion's model for this table, if it has a critic."""
    model = shipped_model(rules.game, rules.players)
    return model if model.has_critic else None


def shipped_sha256(champion: str) -> str:
    """Of all its weights together, and of any search settings of its own."""
    parts: list[Any] = [shipped_model(*each, champion).sha256 for each in shipped_tables(champion)]
    return hash_of(parts + sorted(CHAMPIONS[champion].search.items()))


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
