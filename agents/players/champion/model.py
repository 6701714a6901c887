"""Reads and writes the champion's model files, and finds the ones that ship with the package."""

import functools
from pathlib import Path
from typing import Any

import pydantic

from tablanette_env import Rules, TablanetteError
from tablanette_env.engine.api import PLAYOUT
from tablanette_env.game.descriptions import describe

from ...io import tensor_file
from ...io.files import hash_of
from ...io.tensor_file import Tensors, under_prefix
from ...nn.compiled.champion import Net
from ...nn.config import BELIEF_LAYERS, VALUE_LAYERS, Widths
from ...nn.model_file import ModelHeader, misfit, model_file, read_model
from ...nn.packed_champion import OPPONENT_MODEL, Packed, network_layers, with_belief_of

KIND, FORMAT_VERSION = "champion", 1  # the version fixes the networks' inputs too
SHIPPED = Path(__file__).parent / "shipped"
NEWEST = 2  # the generation of shipped champions that `champion` and `champion-net` stand for
# A deal's `DealScores` in self-play, by table, for models whose files have none
_SCORES = {
    ("tablic", 2): (13.4, 8.8),
    ("tablic", 3): (9.2, 6.9),
    ("tablic", 4): (13.7, 8.7),
    ("tablanette", 2): (20.1, 22.3),
    ("tablanette", 3): (13.1, 17.6),
    ("tablanette", 4): (19.4, 21.7),
}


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

    One of `method: champion` is of generation 1. Its search has an opponent model, for which the
    policy stands in until the run has trained one. Any other model searches as generation 2 does.
    """

    def __init__(
        self, name: str, header: ChampionHeader, weights: Tensors, generation: int = 1
    ) -> None:
        self.name = name
        self.header = header
        self.weights = weights
        self.generation = generation
        own = network_layers(weights)
        self.packed = Packed(header.widths, own, reads_playouts=generation > 1)
        opponent = under_prefix(OPPONENT_MODEL, weights)
        self._opponent_model = Packed(header.widths, own | opponent) if opponent else self.packed
        self.sha256 = tensor_file.digest(weights)

    @property
    def has_belief(self) -> bool:
        """Whether its game has one, and a critic. In the others it is a Q-network alone."""
        return describe(self.header.rules).has_belief

    @property
    def nets(self) -> tuple[Net, Net]:
        """Its own and the opponent model's, with this thread's scratch in common."""
        net = self.packed.net
        return net, net._replace(weights=self._opponent_model.flat)

    def weights_for_lookahead(self) -> Tensors:
        """Its own layers, to play as it does from the environment's features."""
        weights = network_layers(self.weights)
        if not self.packed.reads_playouts:
            weights["move"] = weights["move"].copy()
            weights["move"][PLAYOUT:-1] = 0
        return weights

    def __deepcopy__(self, memo: dict[int, Any]) -> "ChampionModel":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return ChampionModel, (self.name, self.header, self.weights, self.generation)

    def save(self, path: Path) -> None:
        tensor_file.write_tensors(path, KIND, FORMAT_VERSION, self.header, self.weights)


def is_champion_file(path: Path) -> bool:
    """Whether it is a model of `method: champion`, or a folder that holds one."""
    return tensor_file.is_of_kind(model_file(path), KIND)


def read_champion(path: Path, name: str) -> ChampionModel:
    """From a file of `method: champion`, or from any model that has the champion's network."""
    if not is_champion_file(path):
        return _from_model(path, name, *read_model(path))
    file = model_file(path)
    try:
        header, weights = tensor_file.read_tensors(file, KIND, FORMAT_VERSION, ChampionHeader)
        return ChampionModel(name, header, weights)
    except tensor_file.MisfitError:
        raise tensor_file.damaged(file, KIND) from None


def _from_model(path: Path, name: str, stored: ModelHeader, weights: Tensors) -> ChampionModel:
    critic, belief = (weights.get(layers[-1]) for layers in (VALUE_LAYERS, BELIEF_LAYERS))
    has_belief = describe(stored.rules).has_belief
    if (
        stored.network.kind != "champion"
        or critic is None
        or belief is None
        or (has_belief and not critic.any())
    ):
        raise TablanetteError(
            f"{path} cannot search. That needs the champion's network and its critic, which "
            "policy iteration trains: python train.py strong. Drop search=true."
        )
    widths = with_belief_of(stored.network.widths, weights)
    mean, spread = _SCORES[stored.rules.game, stored.rules.players] if has_belief else (1.0, 1.0)
    header = ChampionHeader(
        **stored.model_dump(include={"package_version", "steps", "trained_against"}),
        rules=stored.rules,
        widths=widths,
        believes=bool(belief.any()),
        has_critic=has_belief,
        temperature=stored.network.temperature,
        scores=DealScores(mean=mean, spread=spread),
    )
    try:
        return ChampionModel(name, header, network_layers(weights), generation=2)
    except tensor_file.MisfitError:
        raise misfit(path, stored) from None


def shipped_folder(generation: int = NEWEST) -> Path:
    return SHIPPED / f"champion-{generation}"


def shipped_tables(generation: int = NEWEST) -> list[tuple[str, int]]:
    files = sorted(shipped_folder(generation).glob("*.safetensors"))
    names = (file.stem.partition("-") for file in files)
    return [(game, int(players)) for game, _, players in names]


def shipped_model(game: str, players: int, generation: int = NEWEST) -> ChampionModel:
    return _shipped_model(game, players, generation)


@functools.cache
def _shipped_model(game: str, players: int, generation: int) -> ChampionModel:
    if (game, players) not in shipped_tables(generation):
        tables = "; ".join(str(Rules.preset(*table)) for table in shipped_tables(generation))
        raise TablanetteError(
            f"champion-{generation} has no weights for {Rules.preset(game, players)}, only for: "
            f"{tables}. Name {'search' if generation == NEWEST else 'champion, or champion-net'}."
        )
    file = shipped_folder(generation) / f"{game}-{players}.safetensors"
    return read_champion(file, "The champion")


def shipped_sha256(generation: int) -> str:
    """Of all that generation's weights together."""
    tables = shipped_tables(generation)
    return hash_of([shipped_model(*table, generation).sha256 for table in tables])
