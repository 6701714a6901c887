"""Policy-space response oracles (Lanctot et al., 2017): a population grows by best responses."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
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
from ..io.results import RESULTS_FILE, StoredResult, keep_earlier, optional
from ..io.tables import as_frame, write_csv
from ..io.text import aligned, counted, interval_notes, span
from ..players.loading import trusted
from ..players.names import short_names
from ..players.specs import group_text
from ..stats.intervals import Interval
from ..training.config.overrides import Overrides
from ..training.resolve import ConfigLike
from ..training.responses.exploit import exploit, strongest_probe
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
    exploitability: float  # of that mix: a lower bound on test decks, unless the probe is "exact"
    exploitability_ci: Interval | None
    response: str  # its run's folder, within the PSRO run's
    # These are None where the response itself is the probe.
    probe: str | None = optional()
    probe_deals: int | None = optional()
    response_margin: float | None = optional()  # over the mix, on test decks
    response_margin_ci: Interval | None = optional()

    @property
    def of_response(self) -> tuple[float, Interval | None]:
        """The trained response's margin over the mix, and its interval."""
        if self.response_margin is None:
            return self.exploitability, self.exploitability_ci
        return self.response_margin, self.response_margin_ci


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

    @property
    def _has_lower_bounds(self) -> bool:
        return any(each.probe != "exact" for each in self.rounds)

    def __repr__(self) -> str:
        rows = [
            {
                "round": str(each.number),
                "exploitability": f"{each.exploitability:+.2f}",
                "95% interval": "" if each.probe == "exact" else span(each.exploitability_ci),
                "probe": each.probe or "training",
                "response": f"{each.of_response[0]:+.2f}",
                "of the mix": group_text(each.mix),
            }
            for each in self.rounds
        ]
        given = {name: name.rpartition(",name=")[2] for name in self.mix}
        labels = short_names(given.values(), given.values() - given.keys())
        mix = {labels[given[name]]: weight for name, weight in self.mix.items()}
        lines = [
            f"PSRO in {self.rules}. Each round has the exploitability of the mix before it, and "
            f"its trained response's margin over that mix on {counted(self.deals, 'test deck')}.",
            *(["The exploitability is a lower bound."] if self._has_lower_bounds else []),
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

    Each round reports its mix's exploitability, by the strongest probe that applies.

    `config` is a YAML file, the name of a built-in one, or a dict. What `out` holds already, by
    default runs/NAME, is not done again, so `rounds` can be raised. After `minutes`, no further
    round begins. `jobs` processes play the population's games. It does not go on if code of yours
    that it uses has changed, unless `allow_changed_code` lets it.

    In a folder that has begun, only `rounds`, `probe` and `probe_deals` may change. It holds
    `results.json`, `rounds.csv`, `exploitability.png`, each response's run in `round-N`, and the
    population's tournament in `arena`.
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


def draw_rounds(result: PSRO) -> Figure:
    from ..io.figures import error_bars, new_figure

    axes = (figure := new_figure(7, 4.2)).subplots()
    axes.axhline(0, color="black", linewidth=0.8)
    lines = {"the trained response": {each.number: each.of_response for each in result.rounds}}
    for each in result.rounds:
        if each.probe:
            found = lines.setdefault(f"the {each.probe} probe", {})
            found[each.number] = each.exploitability, each.exploitability_ci
    for label, by_round in lines.items():
        values, errors = error_bars(list(by_round.values()))
        axes.errorbar(list(by_round), values, errors, fmt="o-", capsize=3, label=label)
    axes.legend()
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
    against_mix = functools.partial(
        exploit,
        mix,
        rules=plan.rules,
        seed=1000 * plan.design.seed + number,
        trust_code=plan.runs_code,
        progress=progress,
    )
    start = {"init": str(folder / f"round-{number - 1}" / "best")} if starts_warm else None
    training = against_mix(start, config=plan.response, out=folder / name, deals=plan.design.deals)
    response = training.results[0]
    probe = plan.design.probe or strongest_probe(plan.rules)
    if probe == "training":
        return Round(number, labelled, response.margin, response.margin_ci, name)
    deals = None if probe == "exact" else min(plan.design.probe_deals, plan.design.deals)
    found = against_mix(probe=probe, deals=deals).results[0]
    return Round(
        number,
        labelled,
        found.margin,
        found.margin_ci,
        name,
        probe=probe,
        probe_deals=deals,
        response_margin=response.margin,
        response_margin_ci=response.margin_ci,
    )


def _rows(result: PSRO) -> list[dict[str, Any]]:
    rows = []
    for each in result.rounds:
        row = dataclasses.asdict(each) | {"mix": group_text(each.mix)}
        if each.probe is None:
            row |= {"probe": "training", "probe_deals": result.deals}
        row["response_margin"], row["response_margin_ci"] = each.of_response
        rows.append(row)
    return rows


def _write_report(result: PSRO, folder: Path) -> None:
    from ..io.figures import write_figure

    keep_earlier(result, folder, ["rounds.csv", "exploitability.png"], _rows)
    result.save(folder / RESULTS_FILE)
    if result.rounds:
        write_csv(folder / "rounds.csv", _rows(result))
        write_figure(draw_rounds(result), folder / "exploitability", ["png"])
