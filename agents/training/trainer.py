"""The training loop: update, validate, log and save, until the run ends or is told to stop."""

import contextlib
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from tablanette_env import Agent, TablanetteError

from ..io.fingerprint import Fingerprint, code_in, without_rewritten_files
from ..io.tensor_file import Tensors, under_prefix, with_prefix
from ..nn.devices import choose_device, own_globals
from .algorithm import BaseAlgorithm
from .averaging import WeightAverage
from .config.resolved_config import ResolvedConfig
from .runs.curve import draw_curve
from .runs.logs import Logs
from .runs.progress import Progress
from .runs.progress_file import CPU_SECONDS, EXPLOITABILITY, VALIDATION, WINS
from .runs.run_folder import CheckpointHeader, RunFolder, Validated
from .validation import validation_of

if TYPE_CHECKING:
    from stable_baselines3.common.logger import Logger


class Trainer:
    """When a run is saved, stopped or resumed has no effect on its weights."""

    def __init__(
        self,
        resolved: ResolvedConfig,
        folder: RunFolder,
        algorithm: BaseAlgorithm,
        validation_opponents: list[Agent],
        checkpoint: tuple[CheckpointHeader, Tensors] | None,
        fingerprint: Fingerprint,
    ) -> None:
        self._fingerprint = fingerprint
        self._config = resolved.config
        self._folder = folder
        self._algorithm = algorithm
        self._validation = validation_of(algorithm, validation_opponents)
        self._is_new = checkpoint is None
        self._times = {"seconds": 0.0, CPU_SECONDS: 0.0}
        self._latest = self._best = Validated(steps=0, margin=-float("inf"))
        self._best_weights: Tensors = {}
        self._average = WeightAverage(self._config.average)
        self._first_metrics = algorithm.begin() if checkpoint is None else {}
        if checkpoint is not None:
            header, tensors = checkpoint
            algorithm.restore(header, tensors)
            self._times = header.model_dump(include=set(self._times))
            self._latest = header.latest
            self._best = header.best
            self._best_weights = under_prefix("best", tensors)
            self._average.weights = under_prefix("average", tensors)

    def run(
        self,
        seconds: float,
        must_stop: Callable[[], bool],
        stop_when: Callable[[int, float], bool] | None,
        visible: bool,
        logger: "Logger | None" = None,
    ) -> CheckpointHeader:
        """Train for at most about `seconds`. Returns the header of the last checkpoint."""
        config = self._config
        algorithm = self._algorithm
        device = choose_device(config.device)
        self._folder.record_versions(self._steps, config, str(device), code_in(self._fingerprint))
        with contextlib.ExitStack() as stack:
            stack.callback(algorithm.close)
            logs = Logs(self._folder, config, None if self._is_new else self._steps, logger)
            stack.callback(logs.close)
            for steps, path in self._folder.kept_models().items():
                if steps > self._steps:  # that work was lost, and is about to be redone
                    path.unlink()
            if self._is_new:
                logs.write(algorithm.counts | self._times | self._validate() | self._first_metrics)
            saved = self._save(logs)
            bar = Progress(algorithm.counts, config.length, config.validation.opponent, visible)
            stack.callback(bar.close)

            started = saved_at = time.monotonic()
            while not self._is_finished and not must_stop():
                row = self._advance()
                logs.write(row)
                bar.show(row, self._latest)
                if stop_when and "validation_margin" in row:
                    with own_globals(config.thread_count, device):  # the caller may draw from them
                        if stop_when(self._steps, self._latest.margin):
                            break
                if time.monotonic() - started >= seconds:
                    break
                if time.monotonic() - saved_at >= config.checkpoint_seconds:
                    saved = self._save(logs)
                    saved_at = time.monotonic()
            return saved if saved.steps == self._steps else self._save(logs)

    @property
    def _steps(self) -> int:
        return self._algorithm.counts["steps"]

    @property
    def _is_finished(self) -> bool:
        return self._algorithm.progress >= 1

    def _model_weights(self) -> Tensors:
        return self._average.weights or self._algorithm.weights()

    def _advance(self) -> dict[str, float]:
        """One update, and a validation if it is due. Returns the log entry."""
        started = time.perf_counter()
        cpu_started = time.process_time()
        before = self._steps
        every = self._validation.every
        row = self._checked(self._algorithm.run_update(), before)
        self._algorithm.require_settings_used()
        if self._config.average:
            self._average.add(self._algorithm.weights(), before, self._steps)
        row["steps_per_second"] = (self._steps - before) / (time.perf_counter() - started)
        if self._steps // every > self._latest.steps // every or self._is_finished:
            row |= self._validate()
        row |= self._algorithm.on_update_end()
        self._keep_model(before)
        self._times["seconds"] += time.perf_counter() - started
        self._times[CPU_SECONDS] += time.process_time() - cpu_started
        return self._algorithm.counts | self._times | row

    def _checked(self, metrics: dict[str, float], steps_before: int) -> dict[str, float]:
        if not isinstance(metrics, dict) or self._steps <= steps_before:
            raise TablanetteError(
                f"{type(self._algorithm).__name__}.update must add to self.steps, and return a "
                "dict of metrics."
            )
        metrics = {str(name): float(value) for name, value in metrics.items()}
        losses = [value for name, value in metrics.items() if name.endswith(("loss", "_kl"))]
        weights = self._algorithm.weights()
        if not all(np.isfinite(each).all() for each in (np.array(losses), *weights.values())):
            raise self._algorithm.diverged()
        return metrics

    def _validate(self) -> dict[str, float]:
        weights = self._model_weights()
        row = self._validation.measure(self._algorithm.agent(weights))
        self._latest = Validated(
            steps=self._steps,
            margin=row[VALIDATION[0]],
            exploitability=row.get(EXPLOITABILITY),
            wins=row.get(WINS[0]),
        )
        if self._latest.is_better_than(self._best):
            self._best = self._latest
            self._best_weights = weights
        return row

    def _keep_model(self, steps_before: int) -> None:
        keep = self._config.keep
        folder = self._folder
        steps = self._steps
        every = keep.every or self._config.validation.every
        if (keep.every or keep.last) and steps // every > steps_before // every:
            folder.kept.mkdir(exist_ok=True)
            path = folder.kept / f"{steps}.safetensors"
            self._algorithm.save_model(path, steps, self._model_weights())
            for old in list(folder.kept_models().values())[: -keep.last] if keep.last else ():
                old.unlink()

    def _save(self, logs: Logs) -> CheckpointHeader:
        """Whatever a kill leaves of the files after the checkpoint, resuming writes them again."""
        folder = self._folder
        algorithm = self._algorithm
        logs.flush()
        self._fingerprint = without_rewritten_files(self._fingerprint)
        header = CheckpointHeader(
            config=self._config.model_dump(),
            fingerprint=self._fingerprint,
            **algorithm.counts,
            **self._times,
            latest=self._latest,
            best=self._best,
            pool=algorithm.before_checkpoint(),
        )
        own = with_prefix("best", self._best_weights) | with_prefix(
            "average", self._average.weights
        )
        folder.write_checkpoint(header, algorithm.state() | own)
        folder.best_model.parent.mkdir(exist_ok=True)
        algorithm.save_model(folder.best_model, self._best.steps, self._best_weights)
        algorithm.save_model(folder.latest_model, self._steps, self._model_weights())
        if self._steps:
            draw_curve(folder, self._config, algorithm.trained_against)
        algorithm.after_checkpoint()
        return header
