"""The training loop: update, validate, log and save, until the run ends or is told to stop."""

import contextlib
import time
from collections.abc import Callable

import numpy as np

import tablanette_env
from tablanette_env import Agent
from tablanette_env.envs import ENV_VERSION
from tablanette_env.envs.episodes import Episodes

from ..arena.evaluation import evaluate
from ..files import write_json
from ..policy import from_policy
from .curve import draw_curve, draw_ratings
from .learner import Learner, own_globals
from .logs import Logs
from .models import ModelHeader, save_model
from .pool import Pool
from .progress import Progress
from .recipe import Recipe
from .run_folder import CheckpointHeader, RunFolder, Validated
from .self_play import SelfPlayEpisodes
from .tensor_file import Tensors, under_prefix, with_prefix
from .weights_policy import WeightsPolicy


class Trainer:
    """When a run is saved, stopped or resumed has no effect on its weights."""

    def __init__(
        self,
        recipe: Recipe,
        folder: RunFolder,
        episodes: Episodes,
        validation_opponent: Agent,
        checkpoint: tuple[CheckpointHeader, Tensors] | None,
    ) -> None:
        self._recipe, self._config, self._folder = recipe, recipe.config, folder
        self._validation_opponent = validation_opponent
        self._is_new, self._episodes = checkpoint is None, episodes
        self._learner = Learner(self._config, episodes, self._is_new)
        self._pool = Pool(self._config, folder.pool) if self._config.is_self_play else None
        self._seconds = 0.0
        self._latest = self._best = Validated(steps=0, margin=-float("inf"))
        self._best_weights: Tensors = {}
        if checkpoint is None:
            self._begin()
        else:
            self._restore(*checkpoint)

    def run(
        self,
        seconds: float,
        must_stop: Callable[[], bool],
        stop_when: Callable[[int, float], bool] | None,
        visible: bool,
    ) -> CheckpointHeader:
        """Train for at most about `seconds`. Returns the header of the last checkpoint."""
        config, learner = self._config, self._learner
        self._folder.record_versions(learner.steps, config)
        with contextlib.ExitStack() as stack:
            logs = Logs(self._folder, None if self._is_new else learner.steps)
            stack.callback(logs.close)
            if self._is_new:
                logs.write(learner.counts | {"seconds": 0.0} | self._validate() | self._rating())
            saved = self._save(logs)
            bar = Progress(learner.counts, config.length, config.validation.opponent, visible)
            stack.callback(bar.close)

            started = saved_at = time.monotonic()
            while learner.done < 1 and not must_stop():
                row = self._advance()
                logs.write(row)
                bar.show(row, self._latest.margin)
                if stop_when and "validation_margin" in row:
                    with own_globals(config.thread_count):  # the caller may draw from them
                        if stop_when(learner.steps, self._latest.margin):
                            break
                if time.monotonic() - started >= seconds:
                    break
                if time.monotonic() - saved_at >= config.checkpoint_seconds:
                    saved, saved_at = self._save(logs), time.monotonic()
            return saved if saved.steps == learner.steps else self._save(logs)

    def _begin(self) -> None:
        if self._pool is not None:
            self._pool.add(0, self._learner.network.weights())
        self._seat_the_pool()
        self._learner.begin()

    def _restore(self, header: CheckpointHeader, tensors: Tensors) -> None:
        if self._pool is not None:
            self._pool.restore(header.pool, under_prefix("pool", tensors))
        self._learner.restore(tensors)
        self._seconds, self._latest, self._best = header.seconds, header.latest, header.best
        self._best_weights = under_prefix("best", tensors)

    def _advance(self) -> dict[str, float]:
        """One update, and a validation and a snapshot if they are due. Returns the log entry."""
        config, learner = self._config, self._learner
        started = time.perf_counter()
        self._seat_the_pool()
        row = learner.update()
        row["steps_per_second"] = config.ppo.rollout / (time.perf_counter() - started)
        if self._is_due(config.validation.every, self._latest.steps):
            row |= self._validate()
        if self._pool is not None and self._is_due(config.pool.every, self._pool.newest.steps):
            self._pool.add(learner.steps, learner.network.weights())
            row |= self._rating()
        self._seconds += time.perf_counter() - started
        return learner.counts | {"seconds": self._seconds} | row

    def _is_due(self, every: int, last: int) -> bool:
        return self._learner.steps // every > last // every or self._learner.done >= 1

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

    def _validate(self) -> dict[str, float]:
        config, weights = self._config, self._learner.network.weights()
        policy = WeightsPolicy(config.network, config.env.previews, weights)
        result = evaluate(
            from_policy(policy, previews=config.env.previews, seed=0),
            self._validation_opponent,
            rules=config.full_rules,
            deals=config.validation.deals,
            seed=config.seed,
            decks="validation",
        ).results[0]
        self._latest = Validated(steps=self._learner.steps, margin=result.margin)
        if result.margin > self._best.margin:
            self._best, self._best_weights = self._latest, weights
        low, high = result.margin_ci or (result.margin, result.margin)
        return {"validation_margin": result.margin, "validation_low": low, "validation_high": high}

    def _save(self, logs: Logs) -> CheckpointHeader:
        """Whatever a kill leaves of the files after the checkpoint, resuming writes them again."""
        folder, learner, pool = self._folder, self._learner, self._pool
        header = CheckpointHeader(
            config=self._config.model_dump(),
            opponent_hashes=self._recipe.model_hashes,
            **learner.counts,
            seconds=self._seconds,
            latest=self._latest,
            best=self._best,
            pool=[] if pool is None else pool.listing(),
        )
        logs.flush()
        tensors = learner.state() | with_prefix("best", self._best_weights)
        if pool is not None:
            pool.write_files(self._model_header)
            tensors |= with_prefix("pool", pool.state())
        folder.write_checkpoint(header, tensors)
        folder.best_model.parent.mkdir(exist_ok=True)
        save_model(folder.best_model, self._model_header(self._best.steps), self._best_weights)
        save_model(
            folder.latest_model, self._model_header(learner.steps), learner.network.weights()
        )
        draw_curve(folder, self._config, self._recipe.trained_against)
        if pool is not None:
            pool.remove_other_files()
            standing = pool.standing()
            write_json(folder.ratings, standing.to_dict())
            draw_ratings(folder, standing)
        return header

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
