"""Starts and resumes training runs. Everything is checked before anything is written."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from tablanette_env.errors import TablanetteError, positive_number, true_or_false
from tablanette_env.system.printing import printable

from ..arena.faults import reporting_faults
from ..arena.objectives import UNITS
from ..io.console import say
from ..io.files import full_disk_explained, user_path
from ..io.folders import locked_folder
from ..io.signals import deferred_signals
from ..io.text import plus_minus
from ..migrations.runs import may_write_over
from ..players.names import brief
from ..processes.compiling_ahead import compiling_ahead
from .algorithms import find_algorithm
from .config.overrides import Overrides, flatten, read_overrides
from .config.resolved_config import ResolvedConfig
from .config.run_config import LENGTH_KEYS, RunConfig
from .rehearsal import rehearsal_of
from .resolve import ConfigLike, resolve_config
from .run_fingerprint import fingerprint_of_run, fingerprint_on_resume
from .runs.progress_file import VALIDATION, WINS, read_points, read_progress
from .runs.run_folder import CheckpointHeader, RunFolder

if TYPE_CHECKING:
    from stable_baselines3.common.logger import KVWriter, Logger

_FREE_ON_RESUME = (*LENGTH_KEYS, "checkpoint_seconds", "threads", "device", "log_formats", "keep")


@dataclasses.dataclass(frozen=True)
class Run:
    """Where a run stands. It is also its folder's path, so `agents.load(run)` works."""

    folder: Path
    steps: int
    finished: bool
    margin: float  # at the latest validation
    best_margin: float  # of the model in `folder / "best"`, on the decks that chose it
    exploitability: float | None = None  # at the latest validation, in a game that can be solved
    best_exploitability: float | None = None
    wins: float | None = None  # net, at the latest validation, if the run is judged by wins
    best_wins: float | None = None

    def __fspath__(self) -> str:
        return str(self.folder)

    def __str__(self) -> str:
        return printable(repr(self))


def train(
    config: ConfigLike | None = None,
    overrides: Overrides | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    minutes: float | None = None,
    resume: str | os.PathLike[str] | None = None,
    stop_when: Callable[[int, float], bool] | None = None,
    logger: Logger | KVWriter | None = None,
    trust_code: bool = False,
    allow_changed_code: bool = False,
    progress: bool = True,
) -> Run:
    """Train from `config` into the folder `out`, or go on with the run in `resume`.

    `config` is a YAML file, the name of a built-in one, or a dict. `overrides` is a dict by dotted
    key, whose values may be agents or a reward function, or a list of "key.path=value". `minutes`
    pauses the run, and so does `stop_when(steps, margin)` if it is true after a validation. Ctrl-C
    and SIGTERM take effect once the run has been saved. `logger`, a `Logger` or a `KVWriter` of
    SB3's, gets every update's metrics too, and is left open.

    A run does not go on if a model, a data file or code of yours that it uses has changed. For the
    code, `allow_changed_code` lets it.
    """
    seconds = math.inf if minutes is None else 60 * positive_number("minutes", minutes)
    settings = read_overrides(overrides) | ({} if seed is None else {"seed": seed})
    path: Path | None
    if true_or_false("allow_changed_code", allow_changed_code) and resume is None:
        raise TablanetteError("--allow-changed-code is for --resume. Drop it.")
    if resume is not None and config is None and out is None:
        folder = RunFolder(path := user_path(resume))
        folder.require_run()
        is_new = not folder.checkpoint.exists()
        resolved = resolve_config(
            folder.config, settings, trust_code, is_new=is_new, is_stored=True
        )
    elif resume is None and config is not None:
        resolved = resolve_config(config, settings, trust_code)
        path = None if out is None else user_path(out)
        if path is not None:
            RunFolder(path).require_empty()
    else:
        raise TablanetteError(
            "Give a config such as quick to start a run, or --resume DIR with no config or --out."
        )
    validation_opponents = resolved.validation_opponents()
    if logger is not None:
        from .runs.logs import as_logger

        logger = as_logger(logger)
    algorithm = find_algorithm(resolved.config.method)
    resolved.require_settings_used()
    algorithm.check(resolved, is_new=resume is None)
    resolved.check_device()
    with contextlib.ExitStack() as stack:
        signals = stack.enter_context(deferred_signals())
        stack.enter_context(compiling_ahead(rehearsal_of(resolved.config)))
        folder = RunFolder(stack.enter_context(locked_folder(path, resolved.name, "training")))
        stack.enter_context(full_disk_explained(folder.path, lambda: _after_a_full_disk(folder)))
        stack.enter_context(reporting_faults(resolved.name_of))
        if resume is None:
            folder.require_empty()
        checkpoint = folder.read_checkpoint()
        if checkpoint is None:
            fingerprint = fingerprint_of_run(resolved)
        else:
            _require_same_settings(resolved, checkpoint[0])
            fingerprint = fingerprint_on_resume(resolved, checkpoint[0], allow_changed_code)
            read_progress(folder.progress)
            if not may_write_over(folder.path, checkpoint[0].has_reached(resolved.config.length)):
                return _outcome(folder, checkpoint[0], resolved, checkpoint[0].steps, progress)
        steps_before = checkpoint[0].steps if checkpoint else 0

        from ..nn.devices import choose_device, own_globals
        from .trainer import Trainer

        with own_globals(resolved.config.thread_count, choose_device(resolved.config.device)):
            learner = algorithm(resolved, folder)
            trainer = Trainer(
                resolved, folder, learner, validation_opponents, checkpoint, fingerprint
            )
            if progress and learner.progress < 1:
                say(_opening(resolved.config, learner.trained_against, folder, steps_before))
            folder.write_config(resolved.config)
            saved = trainer.run(seconds, lambda: bool(signals), stop_when, progress, logger)
        return _outcome(folder, saved, resolved, steps_before, progress)


def _outcome(
    folder: RunFolder,
    saved: CheckpointHeader,
    resolved: ResolvedConfig,
    steps_before: int,
    progress: bool,
) -> Run:
    finished = saved.has_reached(resolved.config.length)
    run = Run(
        folder=folder.path,
        steps=saved.steps,
        finished=finished,
        margin=saved.latest.margin,
        best_margin=saved.best.margin,
        exploitability=saved.latest.exploitability,
        best_exploitability=saved.best.exploitability,
        wins=saved.latest.wins,
        best_wins=saved.best.wins,
    )
    if progress:
        say(_closing(run, resolved, steps_before))
    return run


def _after_a_full_disk(folder: RunFolder) -> str:
    if not folder.config.exists():
        return "Free some space, and start again."
    intact = "The last checkpoint is intact. " * folder.checkpoint.exists()
    return f"{intact}Free some space, and go on with --resume {folder.path}."


def _require_same_settings(resolved: ResolvedConfig, saved: CheckpointHeader) -> None:
    stored = saved.config_like(resolved.config)
    before = flatten(stored.model_dump())
    if before.get("records") and resolved.config.data_files:
        before["records"] = resolved.config.records  # they are known by their contents
    for key, value in flatten(resolved.config.model_dump()).items():
        if value != before[key] and key.partition(".")[0] not in _FREE_ON_RESUME:
            raise TablanetteError(
                f"This run has {key}={before[key]}, and cannot go on with {value}. Only "
                f"{', '.join(_FREE_ON_RESUME)} may change; for anything else, start a new run."
            )
    unit, total = resolved.config.length
    if resolved.config.length != stored.length and saved.has_reached(resolved.config.length):
        raise TablanetteError(
            f"This run has already made {getattr(saved, unit):,} {unit}, so it cannot end at "
            f"{total:,}. total_{unit} is its whole length, not the {unit} to add."
        )


def _opening(config: RunConfig, opponents: str, folder: RunFolder, steps: int) -> str:
    return (
        f"Training {folder.path}: {config.full_rules}, against {opponents}, "
        f"from step {steps:,} to {_end(config)}."
    )


def _end(config: RunConfig) -> str:
    unit, amount = config.length
    return f"{amount:,}" if unit == "steps" else f"as many as {amount:,} {unit} take"


def _closing(run: Run, resolved: ResolvedConfig, steps_before: int) -> str:
    config = resolved.config
    command = Path(sys.argv[0]).name
    resume = f"{command if command == 'tablanette-train' else 'python train.py'} --resume "
    resume += f'"{run.folder}"' if " " in str(run.folder) else str(run.folder)
    resume += " --trust-code" if resolved.names_code else ""
    if not run.finished:
        return f"Saved at step {run.steps:,} of {_end(config)}. To go on: {resume}"
    if run.steps == steps_before:
        return (
            f"{run.folder} is already finished, at step {run.steps:,}. To extend it: "
            f"{resume} total_{config.length.unit}={2 * config.length.amount}"
        )
    folder = RunFolder(run.folder)
    kept = ""
    if len(models := folder.kept_models()) > 1:
        kept = (
            f"\n{folder.kept} has {len(models)} of its models. A tournament can take that folder."
        )
    if run.exploitability is not None:
        return (
            f"Finished {run.folder} at step {run.steps:,}. Exact exploitability: "
            f"{run.exploitability:.4f} (best: {run.best_exploitability:.4f}).{kept}"
        )
    opponent = brief(config.validation.opponent)
    title, columns, last, best = (
        ("Margin", VALIDATION, run.margin, run.best_margin)
        if run.wins is None
        else (UNITS[config.objective].capitalize(), WINS, run.wins, run.best_wins)
    )
    points = read_points(read_progress(folder.progress), columns)
    latest = plus_minus(last, points[-1][2] if points else None)
    return (
        f"Finished {run.folder} at step {run.steps:,}. {title} over {opponent} "
        f"on validation decks: {latest} (best: {best:+.2f}).{kept}"
    )
