"""A study's baselines: configs with lengths of their own, compared by exploitability alone."""

import contextlib
import dataclasses
from pathlib import Path

import numpy as np

from tablanette_env import Rules, TablanetteError
from tablanette_env.errors import shown
from tablanette_env.game.rules import as_stored
from tablanette_env.jit.arrays import Array

from ..exact.size import is_solvable
from ..io.files import hash_of
from ..training.algorithms import find_algorithm
from ..training.config.overrides import flatten
from ..training.resolve import resolve_config
from ..training.run_fingerprint import fingerprint_of_run
from ..training.runs.progress_file import CPU_SECONDS, EXPLOITABILITY, read_columns, read_progress
from ..training.runs.run_folder import RunFolder
from .design import Settings, base_beside, require_plain_data
from .jobs import PSROJob, TrainingJob
from .psro import PSRO
from .psro_design import is_psro, make_psro_plan


@dataclasses.dataclass(frozen=True)
class Baseline:
    name: str
    given: Settings  # as a study's file has it
    key: str  # equal for those that train alike
    first_job: TrainingJob | PSROJob  # with no folder yet

    def job(self, folder: Path, seed: int) -> TrainingJob | PSROJob:
        return self.first_job._replace(folder=folder, config=self.first_job.config | {"seed": seed})


def read_baseline(
    name: str, given: Settings, rules: Rules, beside: Path | None, trust_code: bool
) -> Baseline:
    """`given` has its `config`, and settings to lay over that. It plays the study's game."""
    settings = flatten(given)
    config = settings.pop("config", None)
    if not isinstance(config, str):
        raise TablanetteError(f"The baseline {shown(name)} needs a config, as in {{config: cfr}}.")
    if not is_solvable(rules):
        raise TablanetteError(
            f"baselines are compared by exact exploitability, and {rules} cannot be solved. Drop "
            "them, or set a short game such as game=tablic-small."
        )
    config = str(base_beside(beside and beside.resolve(), config))
    job = (_psro_job if is_psro(config) else _training_job)(
        config, settings | _table_of(rules), trust_code
    )
    key = hash_of([job.config | {"threads": 1}, job.fingerprint])[:10]
    return Baseline(name, {"config": config} | settings, key, job)


def _table_of(rules: Rules) -> Settings:
    house_rules = {
        key: value for key, value in as_stored(rules).items() if key in rules.house_rules
    }
    return {"game": rules.game, "players": rules.players} | flatten({"rules": house_rules})


def _training_job(config: str, settings: Settings, trust_code: bool) -> TrainingJob:
    resolved = resolve_config(config, None, trust_code, stored=settings, is_own=False)
    require_plain_data(resolved)
    resolved.require_settings_used()
    find_algorithm(resolved.config.method).check(resolved, is_new=True)
    return TrainingJob(
        Path(), resolved.config.model_dump(), trust_code, fingerprint_of_run(resolved)
    )


def _psro_job(config: str, settings: Settings, trust_code: bool) -> PSROJob:
    plan = make_psro_plan(config, None, trust_code, settings)
    return PSROJob(Path(), plan.design.model_dump(), trust_code, plan.fingerprint)


def final_exploitability(folder: Path) -> float | None:
    """None unless it has finished."""
    with contextlib.suppress(TablanetteError, FileNotFoundError):
        if saved := RunFolder(folder).read_checkpoint():
            is_finished = saved[0].has_reached(saved[0].common_config().length)
            return saved[0].latest.exploitability if is_finished else None
        result = PSRO.load(folder)
        return result.rounds[-1].exploitability if result.finished else None
    return None


def exploitability_curve(folder: Path) -> Array:
    """(points, 2): CPU-seconds and exploitability, from the start of a run or of PSRO."""
    with contextlib.suppress(TablanetteError, FileNotFoundError):
        if RunFolder(folder).config.exists():
            return _logged(folder)
        if rounds := PSRO.load(folder).rounds:  # each has that of the mix before its own response
            spent = [_logged(folder / each.response, CPU_SECONDS)[-1, 0] for each in rounds[:-1]]
            found = [each.exploitability for each in rounds]
            return np.column_stack([np.cumsum([0, *spent]), found])
    return np.zeros((0, 2))


def _logged(run: Path, column: str = EXPLOITABILITY) -> Array:
    return read_columns(read_progress(RunFolder(run).progress), CPU_SECONDS, column)
