"""Finds the jobs that a study's folder still lacks, and collects the results of the rest."""

import dataclasses
import itertools
from pathlib import Path
from typing import Any

import tablanette_env
from tablanette_env import TablanetteError

from ..arena.entrants import check_line_up, key_of
from ..arena.exact import BEST_RESPONSE
from ..arena.objectives import MARGIN, as_stored_objective
from ..arena.results import Evaluation
from ..io.files import hash_of
from ..io.fingerprint import changes, code_in
from ..io.tensor_file import digest
from ..nn.model_file import ModelHeader, read_model
from ..players.fingerprints import of_description
from ..players.loading import check_rules, load
from ..training.config.run_config import LENGTH_KEYS, UNITS, RunConfig
from ..training.runs.run_folder import RunFolder
from .baselines import final_exploitability
from .design import NO_EFFECT
from .folder import StudyFolder
from .jobs import EvaluationJob, Matchup, PSROJob, TrainingJob, error_file
from .lengthening import earlier_lengths
from .plan import Plan, Variant
from .results import Margins, Study, StudyRun, compare_with_base, mean_over_seeds

_MATCHUPS_IN_A_JOB = 32  # at most; starting a process costs about as much as five

Matchups = dict[tuple[str, str], list[Matchup | None]]  # by variant and opponent, one for each seed


class JobTracker:
    def __init__(self, plan: Plan, folder: StudyFolder, trust_code: bool) -> None:
        self._plan = plan
        self._folder = folder
        self._trust_code = trust_code
        self._rules = plan.variants[0].config.full_rules
        opponents = plan.evaluation.opponents
        self._fingerprints = {name: of_description(name) for name in opponents}
        self._opponent_keys = {name: self._opponent_key(name) for name in opponents}
        self.errors: dict[Path, str] = {}  # by a run's folder, or a file of games
        self.earlier = earlier_lengths(plan, folder)
        self._changed: set[Path] = set()
        self._runs: dict[tuple[str, int], StudyRun] = {}

    def training_jobs(self) -> list[TrainingJob | PSROJob]:
        """Seed by seed, so that a study that is stopped early has something of every variant."""
        self.read_runs()
        jobs: list[TrainingJob | PSROJob] = []
        for seed, variant in itertools.product(self._plan.seeds, self._plan.variants):
            job = None
            for stage in [*map(variant.with_length, self.earlier), variant]:
                path = self._folder.run(stage, seed)
                config = stage.config.model_dump()
                config["seed"] = seed
                job = TrainingJob(path, config, self._trust_code, variant.fingerprint, job)
            if job and not (self._runs[variant.name, seed].finished or path in self._changed):
                jobs.append(job)
        for seed, baseline in itertools.product(self._plan.seeds, self._plan.baselines):
            if final_exploitability(path := self._folder.baseline(baseline, seed)) is None:
                jobs.append(baseline.job(path, seed))
        return jobs

    def read_runs(self) -> None:
        for variant, seed in itertools.product(self._plan.variants, self._plan.seeds):
            self._runs[variant.name, seed] = self._read_run(variant, seed)

    def evaluation_jobs(self, at_once: int) -> list[EvaluationJob]:
        rows = (self._test_matchups() | self._cross_play()).values()
        by_file = {matchup.file: matchup for row in rows for matchup in row if matchup}
        missing = [matchup for matchup in by_file.values() if _margin(matchup) is None]
        for matchup in missing:
            error_file(matchup.file).unlink(missing_ok=True)
        parts = max(min(at_once, len(missing)), -(-len(missing) // _MATCHUPS_IN_A_JOB))
        seed = self._plan.evaluation.seed
        return [
            EvaluationJob(missing[part::parts], self._rules, seed, self._fingerprints)
            for part in range(parts)
        ]

    def result(self) -> Study:
        plan = self._plan
        base = self._plan.variants[0]
        tests = self._test_matchups()
        crosses = self._cross_play()
        margins = _margins(tests)
        results = [
            own if variant == base.name else compare_with_base(own, margins[base.name, opponent])
            for (variant, opponent), own in margins.items()
        ]
        cross_play = _margins(crosses)
        for (a, b), own in list(cross_play.items()):
            if (b, a) not in cross_play:  # with two sides, one pairing gives both
                negated = [None if margin is None else -margin for margin in own.by_seed]
                cross_play[b, a] = mean_over_seeds(b, a, negated)
        runs = self._with_evaluation_errors(tests, crosses)
        baselines = self._baseline_runs()
        everything = [*results, *cross_play.values()]
        return Study(
            package_version=tablanette_env.__version__,
            name=plan.name,
            rules=self._rules,
            budget=dict([base.config.length]),
            seeds=plan.seeds,
            deck_seed=plan.evaluation.seed,
            deals=plan.evaluation.deals,
            cross_deals=plan.evaluation.cross_deals,
            base=base.config.model_dump(exclude={"seed"}),
            variants={variant.name: plan.changes(variant) for variant in plan.variants},
            runs=runs,
            results=results,
            cross_play=list(cross_play.values()),
            finished=all(None not in each.by_seed for each in everything)
            and all(run.finished for run in baselines),
            earlier_budgets=[length.amount for length in self.earlier] or None,
            exploitability=_exploitability([*runs, *baselines]),
            baseline_runs=baselines or None,
            objective=as_stored_objective(plan.objective),
        )

    def _opponent_key(self, name: str) -> str:
        """An agent with no version is known by its name and its fingerprint."""
        agent = load(name, seed=0, trust_code=self._trust_code)
        check_rules(agent, self._rules)
        check_line_up(None, [agent], self._rules)
        return key_of(name, name, agent) or name + hash_of(list(self._fingerprints[name].values()))

    def _read_run(self, variant: Variant, seed: int) -> StudyRun:
        path = self._folder.run(variant, seed)
        place = variant.name, seed, path.relative_to(self._folder.path).as_posix()
        try:
            saved = RunFolder(path).read_checkpoint()
            header, weights = read_model(path)
        except TablanetteError:  # resuming it will mend it, or else say what is wrong
            saved = None
        if saved is None:
            return StudyRun(*place, False, self.errors.get(path), 0, 0, 0, 0.0, None)
        last = saved[0]
        error = self.errors.get(path)
        stored = last.config_like(variant.config)
        own = variant.config.model_copy(update={"seed": seed})
        is_as_long = stored.length in (own.length, *self.earlier)
        is_current = not changes(code_in(last.fingerprint), variant.fingerprint)
        if not (is_as_long and is_current and _train_alike(stored, own) and _fits(header, own)):
            error = f"It was extended or changed outside the study. Move {path} away."
            self._changed.add(path)
        finished = error is None and last.has_reached(own.length)
        finished &= header.steps == last.steps
        counts = last.model_dump(include={*UNITS, "seconds"})
        exploitability = last.latest.exploitability if finished else None
        return StudyRun(
            *place,
            finished,
            error,
            **counts,
            weights_sha256=digest(weights),
            exploitability=exploitability,
        )

    def _baseline_runs(self) -> list[StudyRun]:
        """Their counts of steps are left at 0, as they are not the study's."""
        runs = []
        for baseline, seed in itertools.product(self._plan.baselines, self._plan.seeds):
            path = self._folder.baseline(baseline, seed)
            place = baseline.name, seed, path.relative_to(self._folder.path).as_posix()
            found = final_exploitability(path)
            outcome = found is not None, self.errors.get(path)
            runs.append(StudyRun(*place, *outcome, 0, 0, 0, 0.0, None, exploitability=found))
        return runs

    def _test_matchups(self) -> Matchups:
        plan = self._plan
        return {
            (v.name, name): [
                self._matchup(self._runs[v.name, seed], name, key, plan.evaluation.deals)
                for seed in plan.seeds
            ]
            for name, key in self._opponent_keys.items()
            for v in plan.variants
        }

    def _cross_play(self) -> Matchups:
        """Only runs of the same seed meet, which keeps the seeds' results independent."""
        plan = self._plan
        runs = self._runs
        pairings = itertools.permutations if self._rules.sides == 3 else itertools.combinations
        names = [variant.name for variant in plan.variants] if plan.evaluation.cross_deals else []
        return {
            (a, b): [self._cross_matchup(runs[a, seed], runs[b, seed]) for seed in plan.seeds]
            for a, b in pairings(names, 2)
        }

    def _cross_matchup(self, run: StudyRun, other: StudyRun) -> Matchup | None:
        if not other.finished:
            return None
        path = str(self._folder.path / other.folder)
        return self._matchup(run, path, other.weights_sha256, self._plan.evaluation.cross_deals)

    def _matchup(self, run: StudyRun, opponent: str, key: str | None, deals: int) -> Matchup | None:
        if not run.finished:
            return None
        made_from = run.weights_sha256, key, repr(self._rules), self._plan.evaluation.seed, deals
        path = str(self._folder.path / run.folder)
        objective = self._plan.objective
        file = self._folder.games(made_from if objective == MARGIN else (*made_from, objective))
        return Matchup(path, opponent, deals, objective, file)

    def _with_evaluation_errors(self, tests: Matchups, crosses: Matchups) -> list[StudyRun]:
        runs = dict(self._runs)
        for (variant, opponent), matchups in [*tests.items(), *crosses.items()]:
            for seed, matchup in zip(self._plan.seeds, matchups, strict=True):
                if matchup is None or matchup.file.exists():
                    continue
                own = error_file(matchup.file)
                error = own.read_text("utf-8") if own.exists() else self.errors.get(matchup.file)
                if error and not runs[variant, seed].error:
                    error = (
                        f"It trained, but could not be played against {opponent}.\n{error.strip()}"
                    )
                    runs[variant, seed] = dataclasses.replace(runs[variant, seed], error=error)
        return list(runs.values())


def _exploitability(runs: list[StudyRun]) -> list[Margins] | None:
    """Each run measured its own, as it ended."""
    if all(run.exploitability is None for run in runs):
        return None
    base, *others = (
        mean_over_seeds(name, BEST_RESPONSE, [run.exploitability for run in own])
        for name, own in itertools.groupby(runs, lambda run: run.variant)
    )
    return [base, *(compare_with_base(each, base) for each in others)]


def _fits(header: ModelHeader, config: Any) -> bool:
    """Whether the run's model has the config's network."""
    if not hasattr(config, "network"):
        return True
    stored = header.network.model_copy(update={"temperature": config.network.temperature})
    return bool(stored == config.network)


def _train_alike(a: RunConfig, b: RunConfig) -> bool:
    left_out = NO_EFFECT | set(LENGTH_KEYS)
    first, second = ((c.seed, c.model_dump(exclude=left_out)) for c in (a, b))
    return first == second


def _margins(matchups: Matchups) -> dict[tuple[str, str], Margins]:
    return {pair: mean_over_seeds(*pair, list(map(_margin, row))) for pair, row in matchups.items()}


def _margin(matchup: Matchup | None) -> float | None:
    """None for a file that is missing or damaged, which is then played again."""
    try:
        return matchup and Evaluation.load(matchup.file).results[0].by(matchup.objective)[0]
    except (TablanetteError, FileNotFoundError, IndexError):
        return None
