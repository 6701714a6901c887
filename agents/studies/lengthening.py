"""Finds the shorter budgets from which a study's runs go on.

A schedule follows the budget, so a run that was lengthened differs from one that was long from
the start. To keep a study fair, all its runs pass through the same budgets, added seeds too.
"""

import itertools

from tablanette_env import TablanetteError

from ..training.config.run_config import Length
from ..training.runs.run_folder import RunFolder
from .folder import StudyFolder
from .plan import Plan


def earlier_lengths(plan: Plan, folder: StudyFolder) -> list[Length]:
    """Those of the runs that have begun at this budget; or else of the longest shorter ones."""
    unit, amount = plan.variants[0].config.length
    stored = {length for run in folder.all_runs() for length in RunFolder(run).lengths(unit)}
    for length in [amount, *sorted((each for each in stored if each < amount), reverse=True)]:
        variants = [variant.with_length(Length(unit, length)) for variant in plan.variants]
        runs = [RunFolder(run) for variant in variants for run in folder.all_runs(variant)]
        runs = [run for run in runs if run.lengths(unit)]
        if runs and (length == amount or all(_count(run, unit) < amount for run in runs)):
            passed = itertools.chain(*(run.lengths(unit) for run in runs), [length])
            return [
                Length(unit, each)
                for each in sorted(set(passed))
                if each <= min(length, amount - 1)
            ]
    return []


def _count(run: RunFolder, unit: str) -> int:
    """A run ends with the update that reaches its length, and so may have passed another."""
    try:
        saved = run.read_checkpoint()
    except TablanetteError:  # its own job will say what is wrong
        return 0
    return getattr(saved[0], unit) if saved else 0
