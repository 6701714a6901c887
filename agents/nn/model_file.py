"""Model files: a network's weights, and all that is needed to build it again."""

from pathlib import Path
from typing import Literal

import numpy as np
import pydantic

from tablanette_env import Rules, TablanetteError
from tablanette_env.envs import ENV_VERSION
from tablanette_env.game.rules import as_stored
from tablanette_env.observations.arrays import ObservationOptions

from ..io.files import require_readable
from ..io.own_code import untrusted
from ..io.run_files import MODEL_FILE
from ..io.tensor_file import Tensors, damaged, write_tensors
from ..migrations.models import holds_a_model, read_stored_model
from .config import NetworkConfig
from .search_settings import SearchSettings

FORMAT_VERSION = 3
TRAINING = "training"  # the prefix of tensors that an algorithm keeps beside the network's
_LEARNED_DECKS = f"{TRAINING}/decks"
GIVE_AN_INSTANCE = (
    "If it was made with arguments that the file lacks, give such an instance, as in "
    "agents.load(path, network=Net(...)) or PolicyIteration.load(path, network=Net(...))."
)


class Reference(pydantic.BaseModel):
    """What the user's class made of a few fixed positions, by which a change to it shows."""

    version: str | None  # the class's own attribute
    scores: list[float]


class ModelHeader(pydantic.BaseModel):
    """All that is needed to rebuild a network, and where it comes from."""

    package_version: str
    env_version: int
    rules: Rules
    previews: bool
    network: NetworkConfig
    steps: int
    trained_against: str
    lookahead: bool = False  # under the belief network among the weights, if they have one
    history: bool = False
    dtype: Literal["float32"] | None = None  # the option of the environment that it learned in
    reference: Reference | None = None
    sample: bool = False  # unless told otherwise, it draws its moves
    tabular: bool = False  # it is a table of probabilities for a short game, and has no network
    # For the champion's network
    whole_moves: bool = False  # it plays as `champion-net` does, and has only the compiled layers
    reads_playouts: bool = True  # if not, it takes those columns of the lookahead to be 0
    believes: bool | None = None  # None: if its belief network has learned anything
    search: SearchSettings = pydantic.Field(default_factory=SearchSettings)
    # The keys of those whose play it imitated. The file has them as a tensor.
    learned_decks: frozenset[int] = pydantic.Field(frozenset(), exclude=True, repr=False)

    @pydantic.field_serializer("rules")
    def _as_stored(self, rules: Rules) -> dict[str, object]:
        """As these files have always had them, so that a model's hash stays the same."""
        return as_stored(rules) | {"show_bottom": rules.show_bottom, "batch": rules.batch}

    @property
    def options(self) -> ObservationOptions:
        return ObservationOptions(self.previews, self.lookahead, self.history)


def save_model(path: Path, header: ModelHeader, weights: Tensors) -> None:
    write_tensors(path, "model", FORMAT_VERSION, header, weights | as_tensor(header.learned_decks))


def as_tensor(learned_decks: frozenset[int]) -> Tensors:
    """As model files and checkpoints hold them."""
    return {_LEARNED_DECKS: np.array(sorted(learned_decks), np.int64)} if learned_decks else {}


def learned_decks_in(tensors: Tensors) -> frozenset[int]:
    return frozenset(np.ravel(tensors.get(_LEARNED_DECKS, ())).tolist())


def model_file(path: Path) -> Path:
    return path / MODEL_FILE if path.is_dir() else path


def read_model(path: Path) -> tuple[ModelHeader, Tensors]:
    """The contents of a model file, or of the one that a folder holds. It runs no code."""
    file = model_file(path)
    try:
        require_readable(file)
    except FileNotFoundError:
        raise TablanetteError(
            f"{path} holds no {MODEL_FILE}. Name a run folder or a model file."
        ) from None
    if file.suffix.lower() == ".zip":
        raise TablanetteError(
            f"{path} is a Stable-Baselines3 .zip. It can play, but no run can start from it."
        )
    if file.suffix.lower() != ".safetensors" and not holds_a_model(file):
        raise _no_model(file)
    stored, weights = read_stored_model(file, FORMAT_VERSION)
    try:
        header = ModelHeader.model_validate(stored)
    except (ValueError, TypeError, RecursionError):
        raise damaged(file, "model") from None
    if header.env_version != ENV_VERSION:
        raise TablanetteError(
            f"{path} was made for environment version {header.env_version}, and this release has "
            f"version {ENV_VERSION}. Upgrade the tablanette package."
        )
    header.learned_decks = learned_decks_in(weights)
    own = {k: v for k, v in weights.items() if not k.startswith(f"{TRAINING}/")}
    # The shipped champions are stored in half precision
    return header, {k: v.astype("float32") if v.dtype == "float16" else v for k, v in own.items()}


def _no_model(file: Path) -> TablanetteError:
    if file.suffix.lower() == ".py":
        return TablanetteError(
            f"{file} is Python code, not a model. Name the class or function in it, as "
            f"{file.stem}:MyBot, from the folder that holds it."
        )
    return TablanetteError(
        f"{file} is not a model file, or is truncated or damaged. Name a run folder, a "
        ".safetensors file that a run saved, a Stable-Baselines3 .zip, or your own module:Class."
    )


def require_trust(path: Path | str, header: ModelHeader, trust_code: bool) -> None:
    """Before the class that a model names is imported."""
    if header.network.is_own and not trust_code:
        refusal = untrusted(f"The model {path}", header.network.kind)
        raise TablanetteError(f"{refusal} In Python, you can instead give an instance as network=.")


def misfit(path: Path, header: ModelHeader) -> TablanetteError:
    if not header.network.is_own:
        return damaged(path, "model")
    return TablanetteError(
        f"The weights of {path} do not fit {header.network.kind}. Put that class back as it was "
        f"when the model was trained. {GIVE_AN_INSTANCE}"
    )
