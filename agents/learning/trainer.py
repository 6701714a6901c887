"""The training loop: update, validate, log and save, until the run ends or is told to stop."""

import contextlib
import time
from collections.abc import Callable

import tablanette_env
from tablanette_env import Agent
from tablanette_env.envs import ENV_VERSION
from tablanette_env.envs.episodes import Episodes

from ..arena.evaluation import evaluate
from ..policy import from_policy
from .curve import draw_curve
from .learner import Learner
from .logs import Logs
from .models import ModelHeader, save_model
from .progress import Progress
from .recipe import Recipe
from .run_folder import CheckpointHeader, RunFolder, Validated
from .tensor_file import Tensors, under_prefix, with_prefix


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
        self._learner = Learner(self._config, episodes)
        self._is_new = checkpoint is None
        self._seconds = 0.0
        self._latest = self._best = Validated(steps=0, margin=-float("inf"))
        self._best_weights: Tensors = {}
        if checkpoint is not None:
            header, tensors = checkpoint
            self._learner.restore(tensors)
            self._seconds, self._latest, self._best = header.seconds, header.latest, header.best
            self._best_weights = under_prefix("best", tensors)

    def run(self, seconds: float, must_stop: Callable[[], bool], visible: bool) -> CheckpointHeader:
        """Train for at most about `seconds`. Returns the header of the last checkpoint."""
        config, learner = self._config, self._learner
        self._folder.record_versions(learner.steps, config)
        with contextlib.ExitStack() as stack:
            logs = Logs(self._folder, None if self._is_new else learner.steps)
            stack.callback(logs.close)
            if self._is_new:
                logs.write(learner.counts | {"seconds": 0.0} | self._validate())
            saved = self._save(logs)
            bar = Progress(learner.steps, config.total_steps, config.validation.opponent, visible)
            stack.callback(bar.close)

            started = saved_at = time.monotonic()
            while learner.steps < config.total_steps and not must_stop():
                row = self._advance()
                logs.write(row)
                bar.show(row, self._latest.margin)
                if time.monotonic() - started >= seconds:
                    break
                if time.monotonic() - saved_at >= config.checkpoint_seconds:
                    saved, saved_at = self._save(logs), time.monotonic()
            return saved if saved.steps == learner.steps else self._save(logs)

    def _advance(self) -> dict[str, float]:
        """One update, and a validation if it is due. Returns the log entry."""
        config, learner = self._config, self._learner
        started = time.perf_counter()
        row = learner.update()
        row["steps_per_second"] = config.ppo.rollout / (time.perf_counter() - started)
        every = config.validation.every
        is_due = learner.steps // every > self._latest.steps // every
        if is_due or learner.steps >= config.total_steps:
            row |= self._validate()
        self._seconds += time.perf_counter() - started
        return learner.counts | {"seconds": self._seconds} | row

    def _validate(self) -> dict[str, float]:
        config, network = self._config, self._learner.network
        result = evaluate(
            from_policy(network.logits, previews=config.env.previews, seed=0),
            self._validation_opponent,
            rules=config.full_rules,
            deals=config.validation.deals,
            seed=config.seed,
            decks="validation",
        ).results[0]
        self._latest = Validated(steps=self._learner.steps, margin=result.margin)
        if result.margin > self._best.margin:
            self._best, self._best_weights = self._latest, network.weights()
        low, high = result.margin_ci or (result.margin, result.margin)
        return {"validation_margin": result.margin, "validation_low": low, "validation_high": high}

    def _save(self, logs: Logs) -> CheckpointHeader:
        """The checkpoint first: whatever a kill leaves of the rest, resuming writes it again."""
        folder, learner = self._folder, self._learner
        header = CheckpointHeader(
            config=self._config.model_dump(),
            opponent_hashes=self._recipe.model_hashes,
            steps=learner.steps,
            seconds=self._seconds,
            latest=self._latest,
            best=self._best,
        )
        logs.flush()
        folder.write_checkpoint(header, learner.state() | with_prefix("best", self._best_weights))
        folder.best_model.parent.mkdir(exist_ok=True)
        save_model(folder.best_model, self._model_header(self._best.steps), self._best_weights)
        save_model(
            folder.latest_model, self._model_header(learner.steps), learner.network.weights()
        )
        draw_curve(folder, self._config, self._recipe.trained_against)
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
