"""The training loop: update, validate, log and save, until the run ends or is told to stop."""

import contextlib
import time
from collections.abc import Callable

from tablanette_env import Agent

from ..arena.evaluation import evaluate
from .course import Course
from .curve import draw_curve
from .devices import choose_device, own_globals
from .logs import Logs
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
        course: Course,
        validation_opponent: Agent,
        checkpoint: tuple[CheckpointHeader, Tensors] | None,
    ) -> None:
        self._recipe, self._config, self._folder = recipe, recipe.config, folder
        self._course, self._validation_opponent = course, validation_opponent
        self._is_new = checkpoint is None
        self._seconds = 0.0
        self._latest = self._best = Validated(steps=0, margin=-float("inf"))
        self._best_weights: Tensors = {}
        self._first_figures = course.begin() if checkpoint is None else {}
        if checkpoint is not None:
            header, tensors = checkpoint
            course.restore(header, tensors)
            self._seconds, self._latest, self._best = header.seconds, header.latest, header.best
            self._best_weights = under_prefix("best", tensors)

    def run(
        self,
        seconds: float,
        must_stop: Callable[[], bool],
        stop_when: Callable[[int, float], bool] | None,
        visible: bool,
    ) -> CheckpointHeader:
        """Train for at most about `seconds`. Returns the header of the last checkpoint."""
        config, course = self._config, self._course
        device = choose_device(config.device)
        self._folder.record_versions(self._steps, config, str(device))
        with contextlib.ExitStack() as stack:
            stack.callback(course.close)
            logs = Logs(self._folder, None if self._is_new else self._steps)
            stack.callback(logs.close)
            if self._is_new:
                logs.write(
                    course.counts | {"seconds": 0.0} | self._validate() | self._first_figures
                )
            saved = self._save(logs)
            bar = Progress(course.counts, config.length, config.validation.opponent, visible)
            stack.callback(bar.close)

            started = saved_at = time.monotonic()
            while not self._is_finished and not must_stop():
                row = self._advance()
                logs.write(row)
                bar.show(row, self._latest.margin)
                if stop_when and "validation_margin" in row:
                    with own_globals(config.thread_count, device):  # the caller may draw from them
                        if stop_when(self._steps, self._latest.margin):
                            break
                if time.monotonic() - started >= seconds:
                    break
                if time.monotonic() - saved_at >= config.checkpoint_seconds:
                    saved, saved_at = self._save(logs), time.monotonic()
            return saved if saved.steps == self._steps else self._save(logs)

    @property
    def _steps(self) -> int:
        return self._course.counts["steps"]

    @property
    def _is_finished(self) -> bool:
        unit, amount = self._config.length
        return self._course.counts[unit] >= amount

    def _advance(self) -> dict[str, float]:
        """One update, and a validation if it is due. Returns the log entry."""
        started, before, every = time.perf_counter(), self._steps, self._config.validation.every
        row = self._course.update()
        row["steps_per_second"] = (self._steps - before) / (time.perf_counter() - started)
        if self._steps // every > self._latest.steps // every or self._is_finished:
            row |= self._validate()
        row |= self._course.take_stock()
        self._seconds += time.perf_counter() - started
        return self._course.counts | {"seconds": self._seconds} | row

    def _validate(self) -> dict[str, float]:
        config, weights = self._config, self._course.weights()
        result = evaluate(
            self._course.agent(weights),
            self._validation_opponent,
            rules=config.full_rules,
            deals=config.validation.deals,
            seed=config.seed,
            decks="validation",
        ).results[0]
        self._latest = Validated(steps=self._steps, margin=result.margin)
        if result.margin > self._best.margin:
            self._best, self._best_weights = self._latest, weights
        low, high = result.margin_ci or (result.margin, result.margin)
        return {"validation_margin": result.margin, "validation_low": low, "validation_high": high}

    def _save(self, logs: Logs) -> CheckpointHeader:
        """Whatever a kill leaves of the files after the checkpoint, resuming writes them again."""
        folder, course = self._folder, self._course
        logs.flush()
        header = CheckpointHeader(
            config=self._config.model_dump(),
            opponent_hashes=self._recipe.model_hashes,
            **course.counts,
            seconds=self._seconds,
            latest=self._latest,
            best=self._best,
            pool=course.write_pool(),
        )
        folder.write_checkpoint(header, course.state() | with_prefix("best", self._best_weights))
        folder.best_model.parent.mkdir(exist_ok=True)
        course.save_model(folder.best_model, self._best.steps, self._best_weights)
        course.save_model(folder.latest_model, self._steps, course.weights())
        draw_curve(folder, self._config, self._recipe.trained_against)
        course.tidy_pool()
        return header
