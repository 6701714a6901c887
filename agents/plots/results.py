"""The figures of each kind of result, by name."""

from typing import Any

from matplotlib.figure import Figure

from tablanette_env.game.rules import title_of

from ..analysis.differences import Differences
from ..analysis.losses import Review, title_of_situation
from ..analysis.partners import CrossPlay
from ..analysis.sweeps import Sweep, spelled, table_of
from ..arena.exact import ExactEvaluation, ExactExploit
from ..arena.objectives import MARGIN, UNITS
from ..arena.results import Evaluation, labels_of
from ..arena.standings import Tournament
from ..io.figures import (
    as_text,
    as_texts,
    draw_intervals,
    error_bars,
    intervals_caption,
    matrix_figure,
    new_figure,
)
from ..studies.psro import PSRO, draw_rounds
from ..training.responses.exploit import Exploit


def _evaluation(result: Evaluation) -> dict[str, Figure]:
    label = labels_of(result.agents)
    objective = getattr(result, "objective", None) or MARGIN
    rows = {label[each.opponent]: each.by(objective) for each in result.results}
    title = f"{label[result.results[0].agent]} in {title_of(result.rules)}"
    return {"margins": draw_intervals(rows, f"margin, {UNITS[objective]}", title)}


def _exact(result: ExactEvaluation) -> dict[str, Figure]:
    label = labels_of(result.agents)
    agent = label.get(result.results[0].agent, result.results[0].agent)
    figure = new_figure(8, 1.5 + 0.4 * len(result.results))
    axes = figure.subplots()
    margins = [each.margin for each in result.results]
    axes.bar_label(axes.barh(range(len(margins)), margins), fmt="%+.3f", padding=3)
    axes.set_yticks(range(len(margins)), as_texts(label[each.opponent] for each in result.results))
    axes.invert_yaxis()
    axes.margins(x=0.15)
    title = f"{as_text(agent)} in {title_of(result.rules)}"
    axes.set(xlabel=f"exact margin, {UNITS[result.objective or MARGIN]}", title=title)
    return {"margins": figure}


def _tournament(result: Tournament) -> dict[str, Figure]:
    label = labels_of(result.agents)
    title = title_of(result.rules)
    place = {standing.name: number for number, standing in enumerate(result.ladder)}
    cells = {
        (place[p.agent], place[p.opponent]): (p.margin, p.margin_ci)
        for p in result.results
        if p.margin is not None
    }
    ladder = [(label[standing.name], standing) for standing in result.ladder]
    ratings = {name: (s.rating, s.rating_ci) for name, s in ladder if s.rating is not None}
    nash = {n: (s.nash_average, s.nash_average_ci) for n, s in ladder if s.nash_average is not None}
    names = [name for name, _ in ladder]
    anchor = label.get(result.anchor or "", "the mean")
    figures = {
        "ladder": draw_intervals(ratings, f"rating, points per deal above {anchor}", title),
        "cross-table": matrix_figure(names, cells, f"{title}: the row's margin over the column"),
    }
    return figures | (
        {"nash": draw_intervals(nash, "margin over the Nash mix", title)} if nash else {}
    )


def _cross_play(result: CrossPlay) -> dict[str, Figure]:
    size = len(result.partners)
    opponent = labels_of(result.agents)[result.results[0].opponent]
    cells = {
        divmod(n, size): (each.margin, each.margin_ci) for n, each in enumerate(result.results)
    }
    title = f"{title_of(result.rules)}: the row with the column, against {opponent}"
    return {"partners": matrix_figure(result.partners, cells, title)}


def _differences(result: Differences) -> dict[str, Figure]:
    listed = [*result.results, *result.means]
    rows = {result.title_of(row): (row.difference, row.difference_ci) for row in listed}
    title = " minus ".join(dict.fromkeys(map(title_of, (result.rules, result.other_rules))))
    return {"differences": draw_intervals(rows, "paired difference in margin", title)}


def _review(result: Review) -> dict[str, Figure]:
    rows = {title_of_situation(s): (s.lost_per_deal, s.lost_per_deal_ci) for s in result.situations}
    title = f"{result.labels[result.agent]} in {title_of(result.rules)}"
    return {"losses": draw_intervals(rows, "points lost per deal", title)}


def _sweep(result: Sweep) -> dict[str, Figure]:
    figure = new_figure(10, 4.2)
    size = len(result.values)
    margins, differences = figure.subplots(1, 2, sharex=True)
    are_numbers = all(type(value) in (int, float) for value in result.values)
    places: Any = result.values if are_numbers else range(size)
    order = sorted(range(size), key=places.__getitem__)
    labels = labels_of(result.evaluations[0].agents)
    legend = dict(zip(labels, as_texts(labels.values()), strict=True))
    for first in range(0, len(result.points), size):
        points = [result.points[first + number] for number in order]
        style: Any = {"fmt": "o-" if are_numbers else "o", "capsize": 3, "markersize": 5}
        label = f"against {legend[points[0].opponent]}"
        along = sorted(places)
        margins.errorbar(
            along, *error_bars([(p.margin, p.margin_ci) for p in points]), label=label, **style
        )
        differences.errorbar(
            along, *error_bars([(p.difference, p.difference_ci) for p in points]), **style
        )
    for axes in (margins, differences):
        axes.set(xlabel=result.parameter)
        axes.grid(alpha=0.3)
        if not are_numbers:
            axes.set_xticks(places, as_texts(map(spelled, result.values)))
            axes.set_xlim(-0.5, size - 0.5)
    differences.axhline(0, color="black", linewidth=0.8)
    margins.set(ylabel="margin, points per deal")
    differences.set(ylabel=f"minus that at {as_text(spelled(result.values[0]))}, paired")
    margins.legend()
    caption = intervals_caption(result.estimates())
    figure.suptitle(f"{as_text(result.agent)} in {title_of(table_of(result))}, {caption}")
    return {"sweep": figure}


FIGURES: dict[Any, Any] = {
    Evaluation: _evaluation,
    Exploit: _evaluation,
    ExactEvaluation: _exact,
    ExactExploit: _exact,
    Tournament: _tournament,
    CrossPlay: _cross_play,
    Differences: _differences,
    Review: _review,
    Sweep: _sweep,
    PSRO: lambda result: {"exploitability": draw_rounds(result)},
}
