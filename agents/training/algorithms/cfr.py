"""Counterfactual regret minimization: solves a short game, and gives a table of probabilities."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

import tablanette_env
from tablanette_env import Agent, Rules, TablanetteError
from tablanette_env.envs import ENV_VERSION
from tablanette_env.envs.self_play import SELF

from ...exact.cfr import RegretMinimizer
from ...exact.size import require_solvable
from ...exact.tree import GameTree, tree_of
from ...io.schema import Section
from ...io.tensor_file import Tensors, damaged
from ...nn.config import NetworkConfig
from ...nn.model import Model
from ...nn.model_file import ModelHeader, save_model
from ...players.tabular import PROBABILITIES, TabularAgent
from ..algorithm import BaseAlgorithm
from ..config.resolved_config import ResolvedConfig
from ..config.run_config import RunConfig, Unused
from ..runs.run_folder import CheckpointHeader, RunFolder

_ARRAYS = ("regrets", "current", "average_plan")
_ITERATIONS_PER_VALIDATION = 50


class CFRSettings(Section):
    iterations: int = Field(25, ge=1)  # in one update, after which the run can log or pause


class CFRConfig(RunConfig):
    cfr: CFRSettings = CFRSettings()

    def unused_settings(self) -> dict[str, Unused]:
        reason = Unused("CFR's table is always an average, and is sampled from", ("method",))
        return {"sample": reason, "average": reason}


class CFR(BaseAlgorithm):
    """A step is an iteration over the whole tree. It has no randomness, and plays no deal."""

    Config = CFRConfig
    config: CFRConfig
    learns_a_response = False

    def __init__(self, run: ResolvedConfig, folder: RunFolder) -> None:
        super().__init__(run, folder)
        self._solver = RegretMinimizer(tree_of(self.config.full_rules))

    @classmethod
    def check(cls, run: ResolvedConfig, is_new: bool) -> None:
        require_solvable(run.config.full_rules)
        if run.config.length.unit != "steps":
            raise TablanetteError(
                f"method cfr plays no {run.config.length.unit}. Give its iterations as total_steps."
            )

    @classmethod
    def settings_of_init(cls, init: str, rules: Rules) -> dict[str, Any]:
        raise TablanetteError("method cfr starts from uniform play. Drop init, or use --resume.")

    @property
    def trained_against(self) -> str:
        return SELF

    def steps_between_validations(self, tree: GameTree) -> int:
        return _ITERATIONS_PER_VALIDATION

    def begin(self) -> dict[str, float]:
        return {}

    def update(self) -> dict[str, float]:
        self._solver.iterate(min(self.config.cfr.iterations, self.config.total_steps - self.steps))
        self.steps = self._solver.iterations
        return {}

    def weights(self) -> Tensors:
        return {PROBABILITIES: self._solver.strategy().astype(np.float32)}

    def agent(self, weights: Tensors) -> Agent:
        return TabularAgent(Model("The table", self._header(self.steps), weights))

    def save_model(self, path: Path, steps: int, weights: Tensors) -> None:
        save_model(path, self._header(steps), weights)

    def state(self) -> Tensors:
        return {name: getattr(self._solver, name) for name in _ARRAYS}

    def restore(self, header: CheckpointHeader, state: Tensors) -> None:
        for name in _ARRAYS:
            if name not in state or state[name].shape != self._solver.regrets.shape:
                raise damaged(self._folder.checkpoint, "checkpoint")
            getattr(self._solver, name)[:] = state[name]
        self.steps = self._solver.iterations = header.steps

    def _header(self, steps: int) -> ModelHeader:
        return ModelHeader(
            package_version=tablanette_env.__version__,
            env_version=ENV_VERSION,
            rules=self.config.full_rules,
            previews=False,
            network=NetworkConfig(),
            steps=steps,
            trained_against=self.trained_against,
            sample=True,
            tabular=True,
        )
