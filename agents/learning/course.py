"""What the training loop needs of a method of learning."""

from abc import ABC, abstractmethod
from pathlib import Path

from tablanette_env import Agent

from .run_folder import CheckpointHeader
from .tensor_file import Tensors


class Course(ABC):
    """Either `begin` or `restore` comes first."""

    @property
    @abstractmethod
    def counts(self) -> dict[str, int]:
        """Steps, moves and deals so far."""

    def begin(self) -> dict[str, float]:
        """Returns figures for the logs."""
        return {}

    @abstractmethod
    def restore(self, header: CheckpointHeader, tensors: Tensors) -> None: ...

    @abstractmethod
    def update(self) -> dict[str, float]:
        """Learn for a moment. Returns figures for the logs."""

    def take_stock(self) -> dict[str, float]:
        """After an update, and off its clock. Returns figures for the logs."""
        return {}

    @abstractmethod
    def weights(self) -> Tensors:
        """A copy of the model's."""

    @abstractmethod
    def agent(self, weights: Tensors) -> Agent:
        """The player that is validated."""

    @abstractmethod
    def state(self) -> Tensors:
        """For the checkpoint: everything that the rest of the run depends on."""

    def write_pool(self) -> list[tuple[int, str]]:
        """Before a checkpoint, which lists what this returns."""
        return []

    def tidy_pool(self) -> None:  # noqa: B027
        """After a checkpoint."""

    @abstractmethod
    def save_model(self, path: Path, steps: int, weights: Tensors) -> None: ...

    def close(self) -> None:  # noqa: B027
        """The run is over, or paused."""
