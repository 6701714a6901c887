"""What `PolicyIteration.save` writes: a model file, with all that learning needs to go on."""

from pathlib import Path

import pydantic
import torch

from tablanette_env import TablanetteError

from ...io.files import user_path
from ...io.tensor_file import Tensors, read_tensors, under_prefix, with_prefix
from ...nn.model_file import FORMAT_VERSION, TRAINING, ModelHeader, read_model, save_model
from .settings import PolicyIterationSettings


class TrainingState(pydantic.BaseModel):
    settings: PolicyIterationSettings
    self_play: bool
    seed: int
    envs: int = pydantic.Field(ge=1)
    iterations: int
    updates: int


class SavedHeader(ModelHeader):
    training: TrainingState | None = None


def file_for(path: str | Path) -> Path:
    """SB3's callbacks ask for a .zip, or give no suffix."""
    file = user_path(path)
    has_suffix = file.suffix.lower() == ".safetensors"
    return file if has_suffix else file.with_name(f"{file.name.removesuffix('.zip')}.safetensors")


def write(
    file: Path,
    header: SavedHeader,
    weights: Tensors,
    critic: Tensors,
    optimizer: torch.optim.Optimizer,
) -> None:
    state = with_prefix("critic", critic)
    for number, moments in optimizer.state_dict()["state"].items():
        state |= {f"optimizer/{number}/{key}": each.cpu().numpy() for key, each in moments.items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    save_model(file, header, weights | with_prefix(TRAINING, state))


def read(file: Path) -> tuple[ModelHeader, Tensors, TrainingState, Tensors]:
    """The model, and then the state of its training."""
    weights = read_model(file)[1]
    header, tensors = read_tensors(file, "model", FORMAT_VERSION, SavedHeader)
    if header.training is None:
        raise TablanetteError(
            f"{file} was not written by PolicyIteration.save. To start from its weights, give it "
            "as the network: PolicyIteration(path, env)."
        )
    return header, weights, header.training, under_prefix(TRAINING, tensors)


def restore_optimizer(optimizer: torch.optim.Optimizer, state: Tensors) -> None:
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for name, values in under_prefix("optimizer", state).items():
        number, key = name.split("/")
        moments.setdefault(int(number), {})[key] = torch.tensor(values)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
