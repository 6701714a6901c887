"""Model files, and the agent that plays from one."""

import warnings
from pathlib import Path

import pydantic

from tablanette_env import Rules, TablanetteError
from tablanette_env.envs import ENV_VERSION
from tablanette_env.printing import printable

from ..files import require_readable
from ..own_code import untrusted
from ..policy import Policy, PolicyAgent
from .config import NetworkConfig
from .tensor_file import (
    MisfitError,
    Tensors,
    damaged,
    digest,
    is_of_kind,
    read_tensors,
    write_tensors,
)
from .weights_policy import WeightsPolicy

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"


class ModelHeader(pydantic.BaseModel):
    """All that is needed to rebuild a network, and where it comes from."""

    package_version: str
    env_version: int
    rules: Rules
    previews: bool
    network: NetworkConfig
    steps: int
    trained_against: str


class TableCheck:
    """Refuses another game or number of players, and warns once of other house rules."""

    _has_warned = False

    def __call__(self, name: str, own: Rules, rules: Rules) -> None:
        if (rules.game, rules.players) != (own.game, own.players):
            raise TablanetteError(
                f"{name} was trained for {own}, and cannot play {rules}. Play its own game, "
                f"or train another model with game={rules.game} players={rules.players}."
            )
        if rules != own and not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"{name} was trained under other house rules ({own}), and may play these "
                f"({rules}) less well.",
                stacklevel=3,
            )


class Model(PolicyAgent):
    def __init__(
        self,
        name: str,
        header: ModelHeader,
        policy: Policy,
        weights_sha256: str,
        sample: bool,
    ) -> None:
        super().__init__(policy, header.previews, sample, seed=None)
        self.name = name
        self.header = header
        self.weights_sha256 = weights_sha256
        self._check = TableCheck()

    @property
    def rules(self) -> Rules:
        """The rules that it was trained under."""
        return self.header.rules

    def check_rules(self, rules: Rules) -> None:
        self._check(self.name, self.rules, rules)

    def __repr__(self) -> str:
        return printable(f"<Model {self.name} for {self.rules}, after {self.header.steps:,} steps>")


def save_model(path: Path, header: ModelHeader, weights: Tensors) -> None:
    write_tensors(path, "model", FORMAT_VERSION, header, weights)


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
    if file.suffix.lower() != ".safetensors" and not is_of_kind(file, "model"):
        raise _no_model(file)
    header, weights = read_tensors(file, "model", FORMAT_VERSION, ModelHeader)
    if header.env_version != ENV_VERSION:
        raise TablanetteError(
            f"{path} was made for environment version {header.env_version}, and this release has "
            f"version {ENV_VERSION}. Upgrade the tablanette package."
        )
    return header, weights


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


def load_model(path: Path, sample: bool = False, trust_code: bool = False) -> Model:
    header, weights = read_model(path)
    if header.network.is_own and not trust_code:
        raise untrusted(f"The model {path}", header.network.kind)

    try:
        policy = WeightsPolicy(header.network, header.previews, weights)
    except MisfitError:
        raise misfit(path, header) from None
    return Model(str(path), header, policy, digest(weights), sample)


def misfit(path: Path, header: ModelHeader) -> TablanetteError:
    if not header.network.is_own:
        return damaged(path, "model")
    return TablanetteError(
        f"The weights of {path} do not fit {header.network.kind}. Put that class back as it was "
        "when the model was trained."
    )
