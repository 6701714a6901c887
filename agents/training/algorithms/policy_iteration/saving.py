"""What `PolicyIteration.save` writes: a model file, with all that learning needs to go on."""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pydantic
import torch
from torch import nn

from tablanette_env import TablanetteError
from tablanette_env.envs import ENV_VERSION

from ....io.files import user_path
from ....io.tensor_file import Tensors, read_tensors, under_prefix, with_prefix
from ....nn.building import stored_network
from ....nn.model_file import (
    FORMAT_VERSION,
    TRAINING,
    ModelHeader,
    learned_decks_in,
    read_model,
    require_trust,
    save_model,
)
from ....nn.networks import Network
from ...envs.making import make_vec_env
from ...envs.vec_env import BatchedVecEnv
from .settings import PolicyIterationSettings

Place: TypeAlias = str | Path | io.BufferedIOBase


class TrainingState(pydantic.BaseModel):
    settings: PolicyIterationSettings
    self_play: bool
    seed: int
    envs: int = pydantic.Field(ge=1)
    iterations: int
    updates: int
    # Of the `Schedule`
    schedule_end: int | None = None
    held_rate: float | None = None
    rates: list[float] | None = None


class SavedHeader(ModelHeader):
    training: TrainingState | None = None


class Saved(NamedTuple):
    name: str
    header: SavedHeader
    weights: Tensors
    training: TrainingState
    state: Tensors  # the critic's weights, and the optimiser's moments

    @property
    def policy_kwargs(self) -> dict[str, Any]:
        """Those that make its network."""
        config = self.header.network
        if config.is_own:
            return dict(config.options)
        return config.model_dump(exclude={"kind", "temperature"}, exclude_defaults=True)

    def network(self, module: nn.Module | None, trust_code: bool) -> Network:
        """In the user's `module`, if one is given."""
        if module is None:
            require_trust(self.name, self.header, trust_code)
        if isinstance(module, nn.Module):
            module.cpu()  # where it is tried
        return stored_network(Path(self.name), self.header, self.weights, module)

    def new_env(self) -> BatchedVecEnv:
        """One like that in which it learned, but for the opponents."""
        rules = self.header.rules
        options = self.header.model_dump(include={"previews", "lookahead", "history", "dtype"})
        name = f"{rules.game.title()}-v{ENV_VERSION}"
        size = self.training.envs
        return make_vec_env(name, size, players=rules.players, **options, **rules.house_rules)

    def parameters(self, optimizer: torch.optim.Optimizer) -> dict[str, dict[str, Any]]:
        """As `get_parameters` gives them, in a model that has this optimiser."""
        return {
            "policy": _in_torch(self.weights),
            "critic": _in_torch(under_prefix("critic", self.state)),
            "optimizer": _optimizer_state(optimizer, self.state),
        }


def write(
    place: Place,
    header: SavedHeader,
    weights: Tensors,
    critic: Tensors,
    optimizer: torch.optim.Optimizer,
) -> None:
    state = with_prefix("critic", critic)
    for number, moments in optimizer.state_dict()["state"].items():
        state |= {f"optimizer/{number}/{key}": each.cpu().numpy() for key, each in moments.items()}
    tensors = weights | with_prefix(TRAINING, state)
    if isinstance(place, str | os.PathLike):
        file = _file_for(place)
        file.parent.mkdir(parents=True, exist_ok=True)
        save_model(file, header, tensors)
        return
    with _file_for_a_stream() as file:
        save_model(file, header, tensors)
        place.write(file.read_bytes())


def read(place: Place) -> Saved:
    if isinstance(place, str | os.PathLike):
        return _read_file(_file_for(place))
    if place.seekable():
        place.seek(0)  # SB3 reads a buffer whole, wherever `save` has left it
    with _file_for_a_stream() as file:
        file.write_bytes(place.read())
        return _read_file(file)._replace(name="The saved model")


def restore_optimizer(optimizer: torch.optim.Optimizer, state: Tensors) -> None:
    optimizer.load_state_dict(_optimizer_state(optimizer, state))


def _file_for(path: str | Path) -> Path:
    """SB3's callbacks ask for a .zip, or give no suffix."""
    file = user_path(path)
    has_suffix = file.suffix.lower() == ".safetensors"
    return file if has_suffix else file.with_name(f"{file.name.removesuffix('.zip')}.safetensors")


@contextlib.contextmanager
def _file_for_a_stream() -> Iterator[Path]:
    """safetensors reads a header only from a file."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "stream.safetensors")


def _read_file(file: Path) -> Saved:
    weights = read_model(file)[1]
    header, tensors = read_tensors(file, "model", FORMAT_VERSION, SavedHeader)
    header.learned_decks = learned_decks_in(tensors)
    if header.training is None:
        raise TablanetteError(
            f"{file} was not written by PolicyIteration.save. To start from its weights, give it "
            "as the network: PolicyIteration(path, env)."
        )
    return Saved(str(file), header, weights, header.training, under_prefix(TRAINING, tensors))


def _optimizer_state(optimizer: torch.optim.Optimizer, state: Tensors) -> dict[str, Any]:
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for name, values in _in_torch(under_prefix("optimizer", state)).items():
        number, key = name.split("/")
        moments.setdefault(int(number), {})[key] = values
    return optimizer.state_dict() | {"state": moments}


def _in_torch(tensors: Tensors) -> dict[str, torch.Tensor]:
    return {name: torch.tensor(values) for name, values in tensors.items()}
