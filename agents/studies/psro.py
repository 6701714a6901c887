"""Policy-space response oracles (Lanctot et al., 2017): a population grows by best responses."""

import contextlib
import dataclasses
import itertools
import math
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tablanette_env
from tablanette_env import Rules, TablanetteError
from tablanette_env.errors import positive_number, true_or_false
from tablanette_env.game.rules import title_of
from tablanette_env.system.printing import printable

from ..arena.results import labels_of
from ..arena.scheduler import read_jobs
from ..arena.tournament import tournament
from ..io.console import say
from ..io.files import locked, slug, user_path
from ..io.results import RESULTS_FILE, StoredResult, keep_earlier
from ..io.tables import as_frame, write_csv
from ..io.text import aligned, counted, interval_notes, span
from ..players.loading import trusted
from ..players.names import short_names
from ..players.specs import group_text
from ..stats.intervals import Interval
from ..training.config.overrides import Overrides
from ..training.resolve import ConfigLike
from ..training.responses.exploit import exploit
from ..training.runs.run_folder import RunFolder
from ..training.train import train
from .psro_design import PSROPlan, make_psro_plan
from .psro_folder import forget_rewritten_files, require_current, require_free, write_plan

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclasses.dataclass(frozen=True)
class Round:
    number: int  # from 1
    mix: dict[str, float]  # of the population so far, by short name
    exploitability: float  # a lower bound: this round's response over that mix, on test decks
    exploitability_ci: Interval | None
    response: str  # its run's folder, within the PSRO run's


@dataclasses.dataclass(frozen=True, repr=False)
class PSRO(StoredResult):
    """What `psro` found. Printing it gives the table."""

    package_version: str
    rules: Rules
    deals: int
    rounds: list[Round]
    mix: dict[str, float]  # the whole population's Nash mix, as `agents.load` takes it
    finished: bool
    _kind = "psro"

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each round."""
        return as_frame(_rows(self))

    def __repr__(self) -> str:
        rows = [
            {
                "round": str(each.number),
                "exploitability": f"{each.exploitability:+.2f}",
                "95% interval": span(each.exploitability_ci),
                "of the mix": group_text(each.mix),
            }
            for each in self.rounds
        ]
        given = {name: name.rpartition(",name=")[2] for name in self.mix}
        labels = short_names(given.values(), given.values() - given.keys())
        mix = {labels[given[name]]: weight for name, weight in self.mix.items()}
        lines = [
            f"PSRO in {self.rules}. Each round's best response gives a lower bound on the "
            f"exploitability of the mix before it, on {counted(self.deals, 'test deck')}.",
            "",
            *(aligned(rows) if rows else ()),
            *interval_notes(each.exploitability_ci for each in self.rounds),
            "",
            f"The Nash mix now: {group_text(mix if len(mix) == len(self.mix) else self.mix)}",
        ]
        return printable("\n".join(lines))


def psro(
    config: ConfigLike = "psro",
    overrides: Overrides | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    minutes: float | None = None,
    trust_code: bool = False,
    allow_changed_code: bool = False,
    progress: bool = True,
) -> PSRO:
    """In each round, find the population's Nash mix, train a best response to it, and add that.

    `config` is a YAML file, the name of a built-in one, or a dict. What `out` holds already, by
    default runs/NAME, is not done again, so `rounds` can be raised. After `minutes`, no further
    round begins. `jobs` processes play the population's games. It does not go on if code of yours
    that it uses has changed, unless `allow_changed_code` lets it.
    """
    deadline = time.monotonic() + 60 * (
        math.inf if minutes is None else positive_number("minutes", minutes)
    )
    jobs = read_jobs(jobs)
    plan = make_psro_plan(config, overrides, trust_code)
    folder = Path("runs", slug(plan.name)) if out is None else user_path(out)
    require_free(folder, plan.design)
    is_allowed = true_or_false("allow_changed_code", allow_changed_code)
    with locked(folder, "running PSRO"), contextlib.ExitStack() as stack:
        require_current(folder, plan.fingerprint, is_allowed)
        write_plan(folder, plan)
        stack.callback(forget_rewritten_files, folder, plan)
        rounds = _finished_rounds(folder)[: plan.design.rounds]
        if is_allowed and len(rounds) < plan.design.rounds:
            _finish_response(folder / f"round-{len(rounds) + 1}", plan, progress)
        while True:
            population = plan.design.population + [
                f"{(folder / each.response / 'best').resolve()},name={each.response}"
                for each in rounds
            ]
            mix, labelled = _nash_mix(plan, population, folder, jobs, progress)
            is_finished = len(rounds) == plan.design.rounds
            setup = tablanette_env.__version__, plan.rules, plan.design.deals
            result = PSRO(*setup, list(rounds), mix, is_finished)
            _write_report(result, folder)
            if is_finished or time.monotonic() > deadline:
                break
            rounds.append(_respond(plan, len(rounds) + 1, mix, labelled, folder, progress))
    if progress:
        paused = "\nIt is paused. The same command goes on with it." * (not result.finished)
        say(f"\n{result}\n\nThe population's games: {folder / 'arena' / 'report.html'}{paused}")
    return result


def draw_rounds(result: PSRO) -> "Figure":
    from ..io.figures import error_bars, new_figure

    axes = (figure := new_figure(7, 4.2)).subplots()
    numbers = [each.number for each in result.rounds]
    values, errors = error_bars([(r.exploitability, r.exploitability_ci) for r in result.rounds])
    axes.axhline(0, color="black", linewidth=0.8)
    axes.errorbar(numbers, values, errors, fmt="o-", capsize=3)
    axes.set(title=f"PSRO in {title_of(result.rules)}", xlabel="round")
    axes.set(ylabel="margin over the mix, with 95% intervals")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.grid(alpha=0.3)
    return figure


def _finished_rounds(folder: Path) -> list[Round]:
    """Without readable results, each round is measured again from its run."""
    try:
        rounds = PSRO.load(folder).rounds
    except (TablanetteError, FileNotFoundError):
        return []

    def is_kept(each: Round) -> bool:
        """`response` goes into an agent's description, where other text could name code."""
        return each.response == f"round-{each.number}" and (folder / each.response).is_dir()

    return list(itertools.takewhile(is_kept, rounds))


def _finish_response(run: Path, plan: PSROPlan, progress: bool) -> None:
    """One that was stopped has a fingerprint of its own, and `exploit` would refuse it."""
    if RunFolder(run).checkpoint.exists():
        train(resume=run, trust_code=plan.runs_code, allow_changed_code=True, progress=progress)


def _nash_mix(
    plan: PSROPlan, population: list[str], folder: Path, jobs: int, progress: bool
) -> tuple[dict[str, float], dict[str, float]]:
    """By description, and by short name. It is chosen on validation decks."""
    if len(population) == 1:
        return {population[0]: 1.0}, {population[0]: 1.0}
    played = tournament(
        [trusted(member) if plan.runs_code else member for member in population],
        out=folder / "arena",
        rules=plan.rules,
        deals=plan.design.deals,
        matches=0,
        seed=plan.design.seed,
        decks="validation",
        jobs=jobs,
        progress=progress,
    )
    weights = {standing.name: round(standing.nash_weight or 0, 3) for standing in played.ladder}
    labels = labels_of(played.agents)
    used = [(d, name) for d, name in zip(population, played.agents, strict=True) if weights[name]]
    return {d: weights[name] for d, name in used}, {labels[name]: weights[name] for _, name in used}


def _respond(
    plan: PSROPlan,
    number: int,
    mix: dict[str, float],
    labelled: dict[str, float],
    folder: Path,
    progress: bool,
) -> Round:
    name = f"round-{number}"
    starts_warm = plan.design.warm_start and number > 1
    found = exploit(
        mix,
        {"init": str(folder / f"round-{number - 1}" / "best")} if starts_warm else None,
        config=plan.response,
        out=folder / name,
        rules=plan.rules,
        deals=plan.design.deals,
        seed=1000 * plan.design.seed + number,
        trust_code=plan.runs_code,
        progress=progress,
    ).results[0]
    return Round(number, labelled, found.margin, found.margin_ci, name)


def _rows(result: PSRO) -> list[dict[str, Any]]:
    return [dataclasses.asdict(each) | {"mix": group_text(each.mix)} for each in result.rounds]


def _write_report(result: PSRO, folder: Path) -> None:
    from ..io.figures import write_figure

    keep_earlier(result, folder, ["rounds.csv", "exploitability.png"], _rows)
    result.save(folder / RESULTS_FILE)
    if result.rounds:
        write_csv(folder / "rounds.csv", _rows(result))
        write_figure(draw_rounds(result), folder / "exploitability", ["png"])
