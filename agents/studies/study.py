"""Runs a study: trains what is missing, plays what is missing, and writes the report."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tablanette_env.errors import positive_number

from ..arena.preparation import read_jobs
from ..cluster.connection import connect
from ..cluster.dispatch import Dispatch
from ..io import console
from ..io.files import full_disk_explained, locked, slug, user_path, write_atomically
from ..io.signals import deferred_signals
from ..io.text import counted
from ..training.overrides import Overrides
from ..training.resolve import ConfigLike
from .cluster_jobs import do_jobs_on, needs_of_study
from .folder import StudyFolder
from .jobs import Job, Playing, Training
from .plan import make_plan
from .processes import do_jobs
from .results import Study
from .schedule import Schedule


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
    default runs/NAME, is not done again. `minutes` pauses the study. A run that fails ends no
    other: its error is in the result's `runs`, and in the report.

    `cluster` is the address of a Dask scheduler, whose workers then do it, at most `jobs` at once.
    """
    seconds = math.inf if minutes is None else 60 * positive_number("minutes", minutes)
    at_once, deadline = read_jobs(jobs), time.monotonic() + seconds
    say: Callable[[str], None] = console.say if progress else lambda _: None

    with contextlib.ExitStack() as stack:
        connection = stack.enter_context(connect(cluster))  # before anything is compiled
        plan = make_plan(design, overrides, trust_code, trains_here=connection is None)
        path = Path("runs", slug(plan.name)) if out is None else user_path(out)
        folder = StudyFolder(path)
        folder.require_free()
        schedule = Schedule(plan, folder, trust_code)

        signals = stack.enter_context(deferred_signals())
        advice = "Free some space, and start the study again."
        stack.enter_context(full_disk_explained(path, lambda: advice))
        stack.enter_context(locked(path, "running a study"))
        folder.prepare(plan)
        dispatch = None
        if connection is not None:
            dispatch = stack.enter_context(Dispatch(connection, needs_of_study(plan), path, jobs))

        def must_stop() -> bool:
            return bool(signals) or time.monotonic() > deadline

        def do(work: Sequence[tuple[Job, Path]]) -> Iterator[tuple[Job, str | None]]:
            if dispatch is None:
                return do_jobs(work, at_once, must_stop)
            return do_jobs_on(dispatch, work, must_stop)

        trainings, runs = schedule.trainings(), len(plan.variants) * len(plan.seeds)
        say(
            f"{folder.path}: {counted(len(plan.variants), 'variant')} with "
            f"{counted(len(plan.seeds), 'seed')}. "
            f"To train: {len(trainings)} of {counted(runs, 'run')}."
        )
        work = [(job, folder.log(job.folder)) for job in trainings]
        for done, (job, error) in enumerate(do(work), 1):
            assert isinstance(job, Training)
            if error:
                schedule.errors[job.folder] = error
            outcome = f"failed: {error.splitlines()[-1]}" if error else "finished"
            say(f"[{done}/{len(work)}] {job.folder} {outcome}")

        schedule.read_runs()
        playings = schedule.playings(at_once if dispatch is None else dispatch.size)
        games = [(job, folder.log(job.meetings[0].file)) for job in playings]
        if games and not must_stop():
            say(f"Playing {counted(sum(len(job.meetings) for job, _ in games), 'pairing')}.")
        for job, error in do(games):
            if error and isinstance(job, Playing):
                schedule.errors |= {meeting.file: error for meeting in job.meetings}

        from .report import render_page  # it loads Matplotlib

        result = schedule.result()
        result.save(folder.results)
        write_atomically(folder.report, render_page(result, folder.path))
        say(f"\n{result}\n\nReport: {folder.report}")
        if must_stop() and not result.finished:
            say("The study is paused. The same command goes on with it.")
    return result
