"""A PPO run, with its pool of snapshots, in the form that the training loop drives."""

from pathlib import Path

import numpy as np

import tablanette_env
from tablanette_env import Agent
from tablanette_env.envs import ENV_VERSION
from tablanette_env.envs.episodes import Episodes

from ..files import write_json
from ..policy import from_policy
from .course import Course
from .curve import draw_ratings
from .learner import Learner
from .models import ModelHeader, save_model
from .pool import Pool
from .recipe import Recipe
from .run_folder import CheckpointHeader, RunFolder
from .self_play import SelfPlayEpisodes
from .tensor_file import Tensors, under_prefix, with_prefix
from .weights_policy import WeightsPolicy


class PpoCourse(Course):
    def __init__(self, recipe: Recipe, folder: RunFolder, episodes: Episodes, is_new: bool) -> None:
        self._recipe, self._config, self._folder = recipe, recipe.config, folder
        self._episodes = episodes
        self._learner = Learner(self._config, episodes, is_new)
        self._pool = Pool(self._config, folder.pool) if self._config.is_self_play else None

    @property
    def counts(self) -> dict[str, int]:
        return self._learner.counts

    def begin(self) -> dict[str, float]:
        if self._pool is not None:
            self._pool.add(0, self.weights())
        self._seat_the_pool()
        self._learner.begin()
        return self._rating()

    def restore(self, header: CheckpointHeader, tensors: Tensors) -> None:
        if self._pool is not None:
            self._pool.restore(header.pool, under_prefix("pool", tensors))
        self._learner.restore(tensors)

    def update(self) -> dict[str, float]:
        self._seat_the_pool()
        return self._learner.update()

    def take_stock(self) -> dict[str, float]:
        pool, learner, every = self._pool, self._learner, self._config.pool.every
        if pool is None or (
            learner.steps // every <= pool.newest.steps // every and learner.done < 1
        ):
            return {}
        pool.add(learner.steps, self.weights())
        return self._rating()

    def weights(self) -> Tensors:
        return self._learner.network.weights()

    def agent(self, weights: Tensors) -> Agent:
        previews = self._config.env.previews
        policy = WeightsPolicy(self._config.network, previews, weights)
        return from_policy(policy, previews=previews, seed=0)

    def state(self) -> Tensors:
        pool = {} if self._pool is None else with_prefix("pool", self._pool.state())
        return self._learner.state() | pool

    def write_pool(self) -> list[tuple[int, str]]:
        if self._pool is None:
            return []
        self._pool.write_files(self._model_header)
        return self._pool.listing()

    def tidy_pool(self) -> None:
        if self._pool is not None:
            self._pool.remove_other_files()
            standing = self._pool.standing()
            write_json(self._folder.ratings, standing.to_dict())
            draw_ratings(self._folder, standing)

    def save_model(self, path: Path, steps: int, weights: Tensors) -> None:
        save_model(path, self._model_header(steps), weights)

    def _seat_the_pool(self) -> None:
        """One draw serves all the episodes that begin in a rollout, so that they share batches."""
        if self._pool is not None and isinstance(self._episodes, SelfPlayEpisodes):
            agents = [snapshot.sampling for snapshot in self._pool.snapshots]
            self._episodes.set_pool(agents, np.random.choice(len(agents), p=self._pool.chances()))

    def _rating(self) -> dict[str, float]:
        """Of the newest snapshot."""
        if self._pool is None:
            return {}
        newest = self._pool.standing().ratings[-1]
        low, high = newest.rating_ci or (newest.rating, newest.rating)
        return {"rating": newest.rating, "rating_low": low, "rating_high": high}

    def _model_header(self, steps: int) -> ModelHeader:
        return ModelHeader(
            package_version=tablanette_env.__version__,
            env_version=ENV_VERSION,
            rules=self._config.full_rules,
            previews=self._config.env.previews,
            network=self._config.network,
            steps=steps,
            trained_against=self._recipe.trained_against,
        )
