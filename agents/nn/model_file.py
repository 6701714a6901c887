"""Model files: a network's weights, and all that is needed to build it again."""

from pathlib import Path

import pydantic

from tablanette_env import Rules, TablanetteError
from tablanette_env.envs import ENV_VERSION
from tablanette_env.observations import ObservationOptions

from ..io.files import require_readable
from ..io.tensor_file import Tensors, damaged, is_of_kind, read_tensors, write_tensors
from .config import NetworkConfig

FORMAT_VERSION = 2  # version 1 had no lookahead, history, temperature or champion's network
MODEL_FILE = "model.safetensors"
TRAINING = "training"  # the prefix of tensors that an algorithm keeps beside the network's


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

    @property
    def options(self) -> ObservationOptions:
        return ObservationOptions(self.previews, self.lookahead, self.history)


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


def misfit(path: Path, header: ModelHeader) -> TablanetteError:
    if not header.network.is_own:
        return damaged(path, "model")
    return TablanetteError(
        f"The weights of {path} do not fit {header.network.kind}. Put that class back as it was "
        "when the model was trained."
    )
