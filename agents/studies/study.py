"""Runs a study: trains what is missing, plays what is missing, and writes the report."""

from __future__ import annotations

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tablanette_env.errors import positive_number

from ..arena.scheduler import read_jobs
from ..cluster.connection import connect
from ..cluster.dispatch import Dispatcher
from ..io import console
from ..io.files import full_disk_explained, locked, slug, user_path
from ..io.results import keep_earlier
from ..io.signals import deferred_signals
from ..io.text import counted
from ..training.config.overrides import Overrides
from ..training.resolve import ConfigLike
from .folder import StudyFolder
from .jobs import EvaluationJob, Job
from .plan import make_plan, study_requirements
from .processes import run_jobs, run_on_cluster
from .results import Study
from .tracker import JobTracker

_REPORT_FILES = ("report.html", "variants.csv", "cross_play.csv", "runs.csv", "exploitability.csv")


def study(
    design: ConfigLike,
    overrides: Overrides | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    minutes: float | None = None,
    trust_code: bool = False,
    progress: bool = True,
) -> Study:
    """Train every variant with every seed, in `jobs` processes, and compare the final agents.

    `design` is a YAML file, the name of a built-in study, or a dict. What `out` holds already, by
    default runs/NAME, is not done again: with a larger budget, its runs go on. `minutes` pauses
    the study. A run that fails ends no other: its error is in the result's `runs`, and in the
    report.

    `cluster` is the address of a Dask scheduler, whose workers then do it, at most `jobs` at once.

    The folder holds `report.html`, `results.json`, CSV tables, `study.yaml` with every setting
    spelled out, and each run in `runs/VARIANT-HASH/seed-N`. Variants share the game and the number
    of players, and are tested under the base's house rules.
    """
    seconds = math.inf if minutes is None else 60 * positive_number("minutes", minutes)
    at_once = read_jobs(jobs)
    deadline = time.monotonic() + seconds
    say: Callable[[str], None] = console.say if progress else lambda _: None

    with contextlib.ExitStack() as stack:
        connection = stack.enter_context(connect(cluster))  # before anything is compiled
        plan = make_plan(design, overrides, trust_code, trains_here=connection is None)
        path = Path("runs", slug(plan.name)) if out is None else user_path(out)
        folder = StudyFolder(path)
        folder.require_free()
        folder.link_runs(plan)
        tracker = JobTracker(plan, folder, trust_code)

        signals = stack.enter_context(deferred_signals())
        advice = "Free some space, and start the study again."
        stack.enter_context(full_disk_explained(path, lambda: advice))
        stack.enter_context(locked(path, "running a study"))
        folder.prepare(plan)
        dispatcher = None
        if connection is not None:
            required = study_requirements(plan)
            dispatcher = stack.enter_context(Dispatcher(connection, required, path, jobs))

        def must_stop() -> bool:
            return bool(signals) or time.monotonic() > deadline

        def run(work: Sequence[tuple[Job, Path]]) -> Iterator[tuple[Job, str | None]]:
            if dispatcher is None:
                return run_jobs(work, at_once, must_stop)
            return run_on_cluster(dispatcher, work, must_stop)

        training_jobs = tracker.training_jobs()
        runs = (len(plan.variants) + len(plan.baselines)) * len(plan.seeds)
        say(
            f"{folder.path}: {counted(len(plan.variants), 'variant')} with "
            f"{counted(len(plan.seeds), 'seed')}. "
            f"To train: {len(training_jobs)} of {counted(runs, 'run')}."
        )
        if training_jobs and tracker.earlier:
            unit, amount = tracker.earlier[-1]
            say(f"Each goes on from where it ends with the earlier budget of {amount:,} {unit}.")
        work = [(job, folder.log(job.folder)) for job in training_jobs]
        for done, (job, error) in enumerate(run(work), 1):
            assert not isinstance(job, EvaluationJob)
            if error:
                tracker.errors[job.folder] = error
            outcome = f"failed: {error.splitlines()[-1]}" if error else "finished"
            say(f"[{done}/{len(work)}] {job.folder} {outcome}")

        tracker.read_runs()
        evaluation_jobs = tracker.evaluation_jobs(
            at_once if dispatcher is None else dispatcher.size
        )
        games = [(job, folder.log(job.matchups[0].file)) for job in evaluation_jobs]
        if games and not must_stop():
            say(f"Playing {counted(sum(len(job.matchups) for job, _ in games), 'pairing')}.")
        for job, error in run(games):
            if error and isinstance(job, EvaluationJob):
                tracker.errors |= {matchup.file: error for matchup in job.matchups}

        from .report import write_report  # it loads Matplotlib

        result = tracker.result()
        keep_earlier(result, path, _REPORT_FILES, _figures_of)
        result.save(folder.results)
        write_report(result, folder)
        say(f"\n{result}\n\nReport: {folder.report}")
        if must_stop() and not result.finished:
            say("The study is paused. The same command goes on with it.")
    return result


def _figures_of(result: Study) -> set[object]:
    """Whatever their variants are called."""
    return {
        (result.deck_seed, seed, margin)
        for margins in (*result.results, *result.cross_play)
        for seed, margin in zip(result.seeds, margins.by_seed, strict=True)
        if margin is not None
    }
