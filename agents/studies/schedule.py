"""Finds what a study's folder has and lacks, and reads its results together."""

import dataclasses
import itertools
from pathlib import Path

import tablanette_env
from tablanette_env import TablanetteError

from ..arena.entrants import enter
from ..arena.results import Evaluation
from ..io.tensor_file import digest
from ..nn.model_file import ModelHeader
from ..players.loading import check_rules, load, read_any_model
from ..training.config import LENGTH_KEYS, UNITS, RunConfig
from ..training.run_folder import RunFolder
from .folder import StudyFolder
from .jobs import Meeting, Playing, Training, error_file
from .plan import NO_EFFECT, Plan, Variant
from .results import Margins, Study, StudyRun
from .verdict import beside_the_base, over_seeds

_MEETINGS_IN_A_JOB = 32  # at most; starting a process costs about as much as five


class Schedule:
    def __init__(self, plan: Plan, folder: StudyFolder, trust_code: bool) -> None:
        self._plan, self._folder, self._trust_code = plan, folder, trust_code
        self._rules = plan.variants[0].config.full_rules
        self._opponent_keys = {name: self._opponent_key(name) for name in plan.testing.opponents}
        self.errors: dict[Path, str] = {}  # by a run's folder, or a file of games
        self._changed: set[Path] = set()
        self._runs: dict[tuple[str, int], StudyRun] = {}

    def trainings(self) -> list[Training]:
        """Seed by seed, so that a study that is stopped early has something of every variant."""
        self.read_runs()
        return [
            Training(
                self._folder.run(v, seed), v.config.model_dump() | {"seed": seed}, self._trust_code
            )
            for seed in self._plan.seeds
            for v in self._plan.variants
            if not (self._runs[v.name, seed].finished or self._folder.run(v, seed) in self._changed)
        ]

    def read_runs(self) -> None:
        every = itertools.product(self._plan.variants, self._plan.seeds)
        self._runs = {
            (variant.name, seed): self._read_run(variant, seed) for variant, seed in every
        }

    def playings(self, at_once: int) -> list[Playing]:
        meetings = [m for row in (self._tests() | self._crossings()).values() for m in row if m]
        missing = list({m.file: m for m in meetings if _margin(m) is None}.values())
        for meeting in missing:
            error_file(meeting.file).unlink(missing_ok=True)
        parts = max(min(at_once, len(missing)), -(-len(missing) // _MEETINGS_IN_A_JOB))
        setting = self._rules, self._plan.testing.seed
        return [Playing(missing[part::parts], *setting) for part in range(parts)]

    def result(self) -> Study:
        plan, base = self._plan, self._plan.variants[0]
        tests, crossings = self._tests(), self._crossings()
        margins = _margins(tests)
        results = [
            own if variant == base.name else beside_the_base(own, margins[base.name, opponent])
            for (variant, opponent), own in margins.items()
        ]
        cross_play = _margins(crossings)
        for (a, b), own in list(cross_play.items()):
            if (b, a) not in cross_play:  # with two sides, one pairing gives both
                cross_play[b, a] = over_seeds(
                    b, a, [None if m is None else -m for m in own.by_seed]
                )
        runs = self._with_errors_of_play([*tests.items(), *crossings.items()])
        everything = [*results, *cross_play.values()]
        return Study(
            package_version=tablanette_env.__version__,
            name=plan.name,
            rules=self._rules,
            budget=dict([base.config.length]),
            seeds=plan.seeds,
            deck_seed=plan.testing.seed,
            deals=plan.testing.deals,
            cross_deals=plan.testing.cross_deals,
            base=base.config.model_dump(exclude={"seed"}),
            variants={variant.name: plan.changes(variant) for variant in plan.variants},
            runs=runs,
            results=results,
            cross_play=list(cross_play.values()),
            finished=all(None not in each.by_seed for each in everything),
        )

    def _opponent_key(self, name: str) -> str:
        """An agent with no version is known by its name alone."""
        agent = load(name, seed=0, trust_code=self._trust_code)
        check_rules(agent, self._rules)
        return enter(name, name, agent).key or name

    def _read_run(self, variant: Variant, seed: int) -> StudyRun:
        path = self._folder.run(variant, seed)
        place = variant.name, seed, path.relative_to(self._folder.path).as_posix()
        try:
            saved = RunFolder(path).read_checkpoint()
            header, weights = read_any_model(path)
        except TablanetteError:  # resuming it will mend it, or else say what is wrong
            saved = None
        if saved is None:
            return StudyRun(*place, False, self.errors.get(path), 0, 0, 0, 0.0, None)
        last = saved[0]
        error, stored = self.errors.get(path), last.config_like(variant.config)
        own = variant.config.model_copy(update={"seed": seed})
        shape = header.network if isinstance(header, ModelHeader) else header.widths
        if not _train_alike(stored, own) or shape not in dict(own).values():
            error = f"It was extended or changed outside the study. Move {path} away."
            self._changed.add(path)
        finished = path not in self._changed and last.has_reached(own.length)
        finished &= header.steps == last.steps
        counts = last.model_dump(include={*UNITS, "seconds"})
        return StudyRun(*place, finished, error, **counts, weights_sha256=digest(weights))

    def _tests(self) -> "Meetings":
        plan = self._plan
        return {
            (v.name, name): [
                self._meeting(self._runs[v.name, seed], name, key, plan.testing.deals)
                for seed in plan.seeds
            ]
            for name, key in self._opponent_keys.items()
            for v in plan.variants
        }

    def _crossings(self) -> "Meetings":
        """Each seed meets its like alone, which keeps the seeds' results independent."""
        plan = self._plan
        pairings = itertools.permutations if self._rules.sides == 3 else itertools.combinations
        names = [variant.name for variant in plan.variants] if plan.testing.cross_deals else []
        return {
            (a, b): [
                self._crossing(self._runs[a, seed], self._runs[b, seed]) for seed in plan.seeds
            ]
            for a, b in pairings(names, 2)
        }

    def _crossing(self, run: StudyRun, other: StudyRun) -> Meeting | None:
        if not other.finished:
            return None
        path = str(self._folder.path / other.folder)
        return self._meeting(run, path, other.weights_sha256, self._plan.testing.cross_deals)

    def _meeting(self, run: StudyRun, opponent: str, key: str | None, deals: int) -> Meeting | None:
        if not run.finished:
            return None
        made_from = run.weights_sha256, key, repr(self._rules), self._plan.testing.seed, deals
        path = str(self._folder.path / run.folder)
        return Meeting(path, opponent, deals, self._folder.games(made_from))

    def _with_errors_of_play(
        self, rows: list[tuple[tuple[str, str], list[Meeting | None]]]
    ) -> list[StudyRun]:
        runs = dict(self._runs)
        for (variant, opponent), meetings in rows:
            for seed, meeting in zip(self._plan.seeds, meetings, strict=True):
                if meeting is None or meeting.file.exists():
                    continue
                own = error_file(meeting.file)
                error = own.read_text("utf-8") if own.exists() else self.errors.get(meeting.file)
                if error and not runs[variant, seed].error:
                    error = (
                        f"It trained, but could not be played against {opponent}.\n{error.strip()}"
                    )
                    runs[variant, seed] = dataclasses.replace(runs[variant, seed], error=error)
        return list(runs.values())


Meetings = dict[tuple[str, str], list[Meeting | None]]  # by variant and opponent, one for each seed


def _train_alike(a: RunConfig, b: RunConfig) -> bool:
    left_out = NO_EFFECT | set(LENGTH_KEYS)
    first, second = ((c.seed, c.length, c.model_dump(exclude=left_out)) for c in (a, b))
    return first == second


def _margins(meetings: Meetings) -> dict[tuple[str, str], Margins]:
    return {pair: over_seeds(*pair, list(map(_margin, row))) for pair, row in meetings.items()}


def _margin(meeting: Meeting | None) -> float | None:
    """None for a file that is missing or damaged, which is then played again."""
    try:
        return meeting and Evaluation.load(meeting.file).results[0].margin
    except (TablanetteError, FileNotFoundError, IndexError):
        return None
