"""A champion's run, in the form that the training loop drives."""

from pathlib import Path

import numpy as np

import tablanette_env
from tablanette_env import Agent
from tablanette_env.seeds import derive_seed

from ..learning.course import Course
from ..learning.recipe import Recipe
from ..learning.run_folder import CheckpointHeader
from ..learning.tensor_file import Tensors
from ..loading import load
from .brain import Brain, BrainHeader
from .learner import Frozen, Learner
from .players import ChampionNet, require_champion_net
from .weights import first_weights, own_layers

_DEALS_IN_A_ROW = 1024  # of the logs, whose figures are then means over several updates


class ChampionCourse(Course):
    def __init__(self, recipe: Recipe, is_new: bool) -> None:
        config = self._config = recipe.config
        self._trained_against = recipe.trained_against
        weights = first_weights(config.widths, derive_seed(config.seed, "weights"))
        if is_new and config.init is not None:
            weights = (
                require_champion_net(load(config.init), "init").brain_for(config.full_rules).weights
            )
        self._learner = Learner(config, own_layers(weights), _frozen(recipe))

    @property
    def counts(self) -> dict[str, int]:
        return self._learner.counts

    def restore(self, header: CheckpointHeader, tensors: Tensors) -> None:
        self._learner.restore(tensors)

    def update(self) -> dict[str, float]:
        learner, rows = self._learner, []
        end = (learner.deals // _DEALS_IN_A_ROW + 1) * _DEALS_IN_A_ROW
        while learner.deals < end and learner.done < 1:
            rows.append(learner.update())
        rows = [row for row in rows if row.keys() == rows[-1].keys()]  # all of one phase
        return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}

    def weights(self) -> Tensors:
        return {name: values.copy() for name, values in self._learner.weights.items()}

    def agent(self, weights: Tensors) -> Agent:
        return ChampionNet(self._brain(self._learner.steps, weights))

    def state(self) -> Tensors:
        return self._learner.state()

    def save_model(self, path: Path, steps: int, weights: Tensors) -> None:
        self._brain(steps, weights).save(path)

    def close(self) -> None:
        self._learner.close()

    def _brain(self, steps: int, weights: Tensors) -> Brain:
        config = self._config
        header = BrainHeader(
            package_version=tablanette_env.__version__,
            rules=config.full_rules,
            widths=config.widths,
            believes=config.practice.belief,
            has_critic=config.practice.critic_after is not None,
            temperature=self._learner.temperature,
            scores=self._learner.scores,
            steps=steps,
            trained_against=self._trained_against,
        )
        return Brain("The learner", header, weights)


def _frozen(recipe: Recipe) -> Frozen | None:
    if recipe.config.is_self_play:
        return None
    agent = recipe.champion_opponent()
    brain = agent.brain_for(recipe.config.full_rules)
    temperature = brain.header.temperature if agent.options["sample"] else 0.0
    return Frozen(brain.packed, temperature, brain.header.believes and agent.options["belief"])
