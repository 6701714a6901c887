"""A study's units of work, and how a worker does one. Each leaves its result in a file."""

import functools
import shutil
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from tablanette_env import Rules, TablanetteError

from ..arena.evaluation import evaluate
from ..arena.objectives import matches_for
from ..io.files import LOCK, UNFINISHED, held
from ..io.fingerprint import Fingerprint, changed_since, changes, is_named_by_code
from ..players.fingerprints import of_description
from ..players.loading import load
from ..training.config.run_config import Length
from ..training.resolve import resolve_config
from ..training.run_fingerprint import fingerprint_of_run
from ..training.runs.run_folder import RunFolder
from ..training.train import train
from .psro import psro

_WAIT_SECONDS = 120


class TrainingJob(NamedTuple):
    folder: Path
    config: dict[str, Any]  # checked already, the code that it names included
    trust_code: bool
    fingerprint: Fingerprint  # as the study began, and so as the folder's name has it
    shorter: "TrainingJob | None" = None  # the run that this one is a lengthened copy of

    def run(self) -> None:
        resolved = resolve_config(self.config, None, self.trust_code)
        _require_as_planned(self.fingerprint, fingerprint_of_run(resolved))
        if self.shorter is not None and not self.folder.exists():
            threads = {"threads": self.config["threads"]}
            self.shorter._replace(config=self.shorter.config | threads).run()
            _copy_run(self.shorter.folder, self.folder)
        if self.shorter is not None and _is_past(self.folder, resolved.config.length):
            return
        if RunFolder(self.folder).config.exists():
            train(None, self.config, resume=self.folder, trust_code=self.trust_code)
        else:
            train(self.config, out=self.folder, trust_code=self.trust_code)


def _require_as_planned(planned: Fingerprint, now: Fingerprint) -> None:
    if changed := [part for part in changes(planned, now) if not is_named_by_code(part)]:
        raise changed_since("this study", changed, "start the study again, in a new Python")


def _is_past(folder: Path, length: Length) -> bool:
    """The update that reached a shorter budget may have reached this one too."""
    saved = RunFolder(folder).read_checkpoint()
    return (
        saved is not None
        and saved[0].has_reached(length)
        and saved[0].common_config().length != length
    )


def _copy_run(source: Path, target: Path) -> None:
    """Whole or not at all."""
    unfinished = target.with_name(target.name + UNFINISHED)
    shutil.rmtree(unfinished, ignore_errors=True)
    shutil.copytree(source, unfinished, ignore=shutil.ignore_patterns(LOCK))
    unfinished.rename(target)


class PSROJob(NamedTuple):
    folder: Path
    config: dict[str, Any]  # checked already, the code that it names included
    trust_code: bool
    fingerprint: Fingerprint

    def run(self) -> None:
        psro(self.config, out=self.folder, jobs=1, trust_code=self.trust_code)


class Matchup(NamedTuple):
    agent: str
    opponent: str
    deals: int
    objective: str
    file: Path


class EvaluationJob(NamedTuple):
    """Any code that its agents name has been accepted already."""

    matchups: list[Matchup]
    rules: Rules
    seed: int
    fingerprints: dict[str, Fingerprint]  # of the study's opponents, as it began

    def run(self) -> None:
        """A matchup that fails leaves its error beside the file that it should have written."""
        for agent, opponent, deals, objective, file in self.matchups:
            try:
                if planned := self.fingerprints.get(opponent):
                    _require_as_planned(planned, of_description(opponent))
                pair = [load(spec, seed=0, trust_code=True) for spec in (agent, opponent)]
                matches = matches_for(objective, deals)
                found = evaluate(
                    *pair, rules=self.rules, deals=deals, matches=matches, seed=self.seed
                )
                found.save(file)
            except Exception as error:
                text = str(error) if isinstance(error, TablanetteError) else traceback.format_exc()
                error_file(file).write_text(text, encoding="utf-8")


Job = TrainingJob | PSROJob | EvaluationJob


def error_file(games: Path) -> Path:
    return games.with_suffix(".error")


def set_up_worker(threads: int, trains: bool, _folder: Path) -> Callable[[tuple[Job, Path]], None]:
    if trains:  # this is where a worker can safely load torch
        from ..training import trainer  # noqa: F401
    return functools.partial(_run_locked, threads)


def _run_locked(threads: int, job_and_log: tuple[Job, Path]) -> None:
    """The process of a command or a Dask worker that has died may still be saving this job."""
    job, log = job_and_log
    if isinstance(job, TrainingJob):
        job = job._replace(config=job.config | {"threads": threads})
    lock = log.with_suffix(".lock")
    with held(lock, f"Another process is still at this job, and holds {lock}.", _WAIT_SECONDS):
        job.run()
