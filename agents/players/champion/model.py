"""Reads and writes the champion's model files, and finds the ones that ship with the package."""

import functools
from pathlib import Path
from typing import Any

import pydantic

from tablanette_env import Rules, TablanetteError

from ...io import tensor_file
from ...io.files import hash_of
from ...io.tensor_file import Tensors, under_prefix
from ...nn.config import Widths
from .compiled.network import Net
from .weights import OPPONENT_MODEL, Packed, own_layers

KIND, FORMAT_VERSION = "champion", 1  # the version fixes the networks' inputs too
SHIPPED = Path(__file__).parent / "shipped"


class DealScores(pydantic.BaseModel):
    """How a deal's scores fell in training. Match play needs them."""

    mean: float = pydantic.Field(gt=0, allow_inf_nan=False)  # of a side's points
    spread: float = pydantic.Field(gt=0, allow_inf_nan=False)  # of one side's lead over another


class ChampionHeader(pydantic.BaseModel):
    package_version: str
    rules: Rules
    widths: Widths
    believes: bool
    has_critic: bool  # its value network has learned positions within a batch too
    temperature: float = pydantic.Field(ge=0, allow_inf_nan=False)  # at which it last trained
    scores: DealScores
    steps: int
    trained_against: str


class ChampionModel:
    """The networks for one table. It never changes, so copies of a player share it.

    Until a run has trained an opponent model, the policy stands in for it.
    """

    def __init__(self, name: str, header: ChampionHeader, weights: Tensors) -> None:
        self.name, self.header, self.weights = name, header, weights
        own = own_layers(weights)
        self.packed = Packed(header.widths, own)
        self._opponent_model = Packed(
            header.widths, own | under_prefix(OPPONENT_MODEL, weights)
        ).flat
        self.sha256 = tensor_file.digest(weights)

    @property
    def nets(self) -> tuple[Net, Net]:
        """Its own and the opponent model's, with this thread's scratch in common."""
        net = self.packed.net
        return net, Net(net.layers, self._opponent_model, net.units)

    def __deepcopy__(self, memo: dict[int, Any]) -> "ChampionModel":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return ChampionModel, (self.name, self.header, self.weights)

    def save(self, path: Path) -> None:
        tensor_file.write_tensors(path, KIND, FORMAT_VERSION, self.header, self.weights)


def read_champion(file: Path, name: str) -> ChampionModel:
    try:
        header, weights = tensor_file.read_tensors(file, KIND, FORMAT_VERSION, ChampionHeader)
        return ChampionModel(name, header, weights)
    except tensor_file.MisfitError:
        raise tensor_file.damaged(file, KIND) from None


def shipped_tables() -> list[tuple[str, int]]:
    names = (path.stem.partition("-") for path in sorted(SHIPPED.glob("*.safetensors")))
    return [(game, int(players)) for game, _, players in names]


@functools.cache
def shipped_model(game: str, players: int) -> ChampionModel:
    if (game, players) not in shipped_tables():
        tables = "; ".join(str(Rules.preset(*table)) for table in shipped_tables())
        raise TablanetteError(
            f"No champion ships for {Rules.preset(game, players)}. They ship for: {tables}. "
            f"Train one by `python train.py champion game={game} players={players} --out DIR`, "
            "and name it as DIR,search=true."
        )
    return read_champion(SHIPPED / f"{game}-{players}.safetensors", "The champion")


def shipped_sha256() -> str:
    """Of all the shipped weights together."""
    return hash_of([shipped_model(*table).sha256 for table in shipped_tables()])
