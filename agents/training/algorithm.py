"""What the trainer asks of a learning algorithm. It knows none of them by name."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from tablanette_env import Agent, Rules, TablanetteError

from ..exact.tree import GameTree
from ..io.tensor_file import Tensors
from ..players.loading import AgentLike
from .config.resolved_config import ResolvedConfig
from .config.run_config import UNITS, RunConfig
from .runs.run_folder import CheckpointHeader, RunFolder

# Of a fast learner: for each state that its network is asked about, and for the passes of the tree
_STEPS_PER_STATE = 4
_STEPS_PER_SEQUENCE = 0.1


class BaseAlgorithm(ABC):
    """The trainer calls `begin` or `restore`, and then `update` until the run is long enough.

    Importing an algorithm's file loads no torch, so that a mistake in a config is found at once.
    """

    Config: ClassVar[type[RunConfig]]
    learns_a_response: ClassVar[bool] = True  # to its opponent, as an exploitability probe must
    nan_advice = "Start a run with a lower learning rate."

    def __init__(self, run: ResolvedConfig, folder: RunFolder) -> None:
        self._run = run
        self._folder = folder
        self.config = run.config
        self.steps = self.moves = self.deals = 0

    @classmethod
    @abstractmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        """Raise for a config that cannot train, before anything is written."""

    @classmethod
    @abstractmethod
    def settings_of_init(cls, init: str, rules: Rules) -> dict[str, Any]:
        """`init` in one spelling, and the settings that its weights fix."""

    @classmethod
    def best_response_settings(cls, spec: AgentLike, agent: Agent, rules: Rules) -> dict[str, Any]:
        """Defaults for a run against this frozen agent."""
        return {}

    @property
    def counts(self) -> dict[str, int]:
        return {unit: int(getattr(self, unit)) for unit in UNITS}

    @property
    def progress(self) -> float:
        """The share of the run's length that is done, for schedules."""
        unit, amount = self.config.length
        return self.counts[unit] / amount

    @property
    def trained_against(self) -> str:
        return self._run.trained_against

    def steps_between_validations(self, tree: GameTree) -> int:
        """The fewest that take ten times as long as an exact validation.

        It goes by counts and not by the clock, so every seed is validated at the same steps.
        """
        samples = getattr(self.agent(self.weights()), "sample", False)
        asked = tree.choice_count if samples else tree.choices_of_one_policy
        return round(_STEPS_PER_STATE * asked + _STEPS_PER_SEQUENCE * tree.sequence_count)

    def require_settings_used(self) -> None:  # noqa: B027
        """After an update: raise if it has shown that a setting does nothing."""

    @abstractmethod
    def begin(self) -> dict[str, float]:
        """Start a new run, from `init` if the config has one. Returns metrics for the logs."""

    @abstractmethod
    def update(self) -> dict[str, float]:
        """Play and learn for a moment, and add to `steps`, `moves` and `deals`.

        Returns metrics for the logs. A run can be saved or paused between updates only.
        """

    def run_update(self) -> dict[str, float]:
        """What the trainer calls: `update`, and whatever a base class does around it."""
        return self.update()

    def on_update_end(self) -> dict[str, float]:
        """For work that `steps_per_second` should leave out. Returns more metrics."""
        return {}

    def diverged(self) -> TablanetteError:
        return TablanetteError(
            f"The loss or the weights turned NaN by step {self.steps:,}. The last checkpoint is "
            f"intact. {self.nan_advice}"
        )

    @abstractmethod
    def weights(self) -> Tensors:
        """A copy of the model's weights, as named arrays."""

    @abstractmethod
    def agent(self, weights: Tensors) -> Agent:
        """The player that is validated."""

    @abstractmethod
    def save_model(self, path: Path, steps: int, weights: Tensors) -> None:
        """Write a model file that `agents.load` reads."""

    @abstractmethod
    def state(self) -> Tensors:
        """For the checkpoint: everything that the rest of the run depends on, as named arrays."""

    @abstractmethod
    def restore(self, header: CheckpointHeader, state: Tensors) -> None:
        """The reverse of `state`."""

    def before_checkpoint(self) -> list[tuple[int, str]]:
        """Write any snapshots that the checkpoint will list, and return their steps and hashes."""
        return []

    def after_checkpoint(self) -> None:  # noqa: B027
        """Remove what it no longer lists."""

    def close(self) -> None:  # noqa: B027
        """The run is over, or paused."""
