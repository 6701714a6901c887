"""What a study found: as objects, as a table, and as a JSON file. The training seed is the unit."""

import dataclasses
from typing import Any

import numpy as np

from tablanette_env import Rules
from tablanette_env.game.rules import title_of
from tablanette_env.jit.arrays import Array
from tablanette_env.system.printing import printable

from ..arena.objectives import MARGIN, UNITS, figure_format
from ..io.results import StoredResult, optional
from ..io.tables import as_frame
from ..io.text import aligned, counted, interval_notes, shown_as, span
from ..players.names import short_names
from ..stats.intervals import Interval, difference_interval, student_interval


@dataclasses.dataclass(frozen=True)
class StudyRun:
    variant: str
    seed: int
    folder: str  # within the study's
    finished: bool
    error: str | None
    steps: int
    moves: int
    deals: int
    seconds: float
    weights_sha256: str | None
    exploitability: float | None = optional()  # of its final agent, in a game that can be solved


@dataclasses.dataclass(frozen=True)
class Margins:
    """A variant's final agents against an opponent, or seed for seed against another variant's."""

    variant: str
    opponent: str
    by_seed: list[float | None]  # in the order of the study's seeds; None for a run that is missing
    margin: float | None  # their mean
    margin_ci: Interval | None  # Student's t; None unless two seeds differ
    difference: float | None = None  # from the base's margin
    difference_ci: Interval | None = None  # Welch's; None unless both have two seeds


def mean_over_seeds(variant: str, opponent: str, by_seed: list[float | None]) -> Margins:
    known = _known(by_seed)
    mean = float(known.mean()) if len(known) else None
    return Margins(variant, opponent, by_seed, mean, student_interval(known))


def compare_with_base(own: Margins, base: Margins) -> Margins:
    if own.margin is None or base.margin is None:
        return own
    interval = difference_interval(_known(own.by_seed), _known(base.by_seed))
    return dataclasses.replace(own, difference=own.margin - base.margin, difference_ci=interval)


def _known(by_seed: list[float | None]) -> Array:
    return np.array([margin for margin in by_seed if margin is not None])


@dataclasses.dataclass(frozen=True, repr=False)
class Study(StoredResult):
    """What `study` found. Printing it gives the tables."""

    package_version: str
    name: str
    rules: Rules
    budget: dict[str, int]  # one unit, and how many of it every run had
    seeds: list[int]
    deck_seed: int
    deals: int
    cross_deals: int
    base: dict[str, Any]  # its whole config
    variants: dict[str, dict[str, Any]]  # how each differs from the base, which comes first
    runs: list[StudyRun]
    results: list[Margins]
    cross_play: list[Margins]
    finished: bool  # False if it was paused, or a run failed
    earlier_budgets: list[int] | None = optional()  # at which every run ended, and then went on
    # In a game that can be solved: a best response's exact margins over each variant's agents
    exploitability: list[Margins] | None = optional()
    baseline_runs: list[StudyRun] | None = optional()  # they are in `exploitability` alone
    objective: str | None = optional()  # the unit of `results` and `cross_play`, if not points
    _kind = "study"

    @property
    def unit(self) -> str:
        return UNITS[self.objective or MARGIN]

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each run and opponent."""
        return as_frame(run_rows(self))

    def __repr__(self) -> str:
        lines = [describe_setup(self)]
        if self.exploitability:
            lines += ["", "Exact exploitability", *aligned(exploitability_rows(self))]
        for opponent, label in short_names(opponents_of(self)).items():
            title = f"Against {label}" + f", in {self.unit}" * bool(self.objective)
            lines += ["", title, *aligned(summary_rows(self, opponent))]
        intervals = (m.margin_ci for m in self.results if m.margin is not None)
        if notes := interval_notes(intervals, "seeds"):
            lines += ["", *notes]
        for run in [*self.runs, *(self.baseline_runs or ())]:
            if run.error:
                reason = run.error.splitlines()[-1]
                lines += ["", f"{run.variant}, seed {run.seed}, failed: {reason}"]
        return printable("\n".join(lines))


def describe_setup(study: Study) -> str:
    ((unit, amount),) = study.budget.items()
    earlier = [f"{each:,}" for each in study.earlier_budgets or ()]
    return (
        f"{title_of(study.rules)}: {counted(len(study.seeds), 'seed')} of {amount:,} {unit} for "
        f"each variant, tested on {counted(study.deals, 'deck')} of seed {study.deck_seed} from "
        "each side"
    ) + (f"; lengthened from {', then '.join(earlier)} {unit}" if earlier else "")


def run_rows(study: Study) -> list[dict[str, Any]]:
    runs = {(run.variant, run.seed): run for run in study.runs}
    columns = "steps", "moves", "deals", "seconds", "folder"
    exact = ["exploitability"] if study.exploitability else []
    return [
        {"variant": m.variant, "seed": seed, "opponent": m.opponent, "margin": margin}
        | {name: getattr(runs[m.variant, seed], name) for name in (*columns, *exact)}
        for m in study.results
        for seed, margin in zip(study.seeds, m.by_seed, strict=True)
    ]


def without_seeds(margins: Margins) -> dict[str, Any]:
    """It has their number."""
    row = dataclasses.asdict(margins)
    row["seeds"] = len(_known(row.pop("by_seed")))
    return row


def opponents_of(study: Study) -> list[str]:
    return list(dict.fromkeys(margins.opponent for margins in study.results))


def summary_rows(study: Study, opponent: str) -> list[dict[str, str]]:
    form = figure_format(study.objective)
    return [_cells(m, study.seeds, form) for m in study.results if m.opponent == opponent]


def exploitability_rows(study: Study) -> list[dict[str, str]]:
    return [_cells(m, study.seeds, ".4f") for m in study.exploitability or ()]


def _cells(margins: Margins, seeds: list[int], form: str) -> dict[str, str]:
    by_seed = zip(seeds, margins.by_seed, strict=True)
    return {
        "variant": margins.variant,
        "mean": shown_as(form, margins.margin, margins.margin_ci),
        "95% interval": span(margins.margin_ci),
        "minus the base": shown_as("+.2f", margins.difference, margins.difference_ci),
        "its 95% interval": "-" if margins.difference is None else span(margins.difference_ci),
        **{f"seed {seed}": shown_as(form, margin) for seed, margin in by_seed},
    }
