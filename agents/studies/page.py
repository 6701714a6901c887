"""A study as one HTML page."""

from html import escape
from pathlib import Path

import yaml

from ..arena.text import counted
from ..markup import cell, cross_table, document, note, picture, row_name, table
from .charts import draw_curves, draw_margins
from .design import spelled
from .results import Study, method, opponents_of, summary_rows


def render_page(study: Study, folder: Path) -> str:
    sections = [
        f"<h1>Study: {escape(study.name)}</h1>\n<p>{escape(method(study))}.</p>",
        _failures(study),
        *(_margins(study, opponent) for opponent in opponents_of(study)),
        note(
            "The unit is the training seed: a dot is one run's final agent, and a bar is the t "
            "interval of their mean. A difference has Welch's interval, with no correction for the "
            "number of variants. One seed gets no interval. All runs play the same test decks, so "
            "the luck of those decks moves the means together, and is not in the intervals."
        ),
        _cross_play(study),
        _curves(study, folder),
        _runs(study),
    ]
    return document(f"Study: {study.name}", "\n".join(sections), study.package_version)


def _failures(study: Study) -> str:
    failed = [run for run in study.runs if run.error]
    waiting = sum(not (run.finished or run.error) for run in study.runs)
    parts = []
    if waiting or not (study.finished or failed):
        parts.append(f"<p><b>The study is paused, with {counted(waiting, 'run')} to train.</b></p>")
    if failed:
        parts.append(f"<h2>{counted(len(failed), 'run')} failed</h2>")
        parts.append(note("What they lack is left out of the means below."))
    for run in failed:
        parts.append(
            f"<h3>{escape(run.variant)}, seed {run.seed}</h3><pre>{escape(run.error or '')}</pre>"
        )
    return "\n".join(parts)


def _margins(study: Study, opponent: str) -> str:
    texts = summary_rows(study, opponent)
    rows = [[row_name(name), *map(cell, rest)] for name, *rest in map(dict.values, texts)]
    chart = picture(
        draw_margins(study, opponent), "Each seed's margin, and the interval of the mean"
    )
    return f"<h2>Against {escape(opponent)}</h2>{table(texts[0], rows)}{chart}"


def _cross_play(study: Study) -> str:
    if not study.cross_play:
        return ""
    pairings = {(margins.variant, margins.opponent): margins for margins in study.cross_play}
    alone = " The row plays alone against two of the column." if study.rules.sides == 3 else ""
    return f"<h2>Cross-play</h2>{cross_table(list(study.variants), pairings, '-')}" + note(
        "The row's margin over the column, in points per deal. Final agents of the same seed play "
        f"{counted(study.cross_deals, 'test deck')}; this is the mean over the seeds, with its 95% "
        f"interval.{alone}"
    )


def _curves(study: Study, folder: Path) -> str:
    own = any("validation.opponent" in changes for changes in study.variants.values())
    against = "each variant's own opponent" if own else study.base["validation"]["opponent"]
    chart = picture(draw_curves(study, folder), "Each run's validation margin as it trained")
    return f"<h2>Learning curves</h2>{chart}" + note(
        f"Against {against}. Thin lines are seeds, and thick ones their means. The untrained start "
        "lies below the chart."
    )


def _runs(study: Study) -> str:
    variants = [[row_name(n), cell(spelled(c) or "the base")] for n, c in study.variants.items()]
    rows = []
    for run in study.runs:
        counts = (f"{count:,.0f}" for count in (run.steps, run.moves, run.deals, run.seconds))
        rows.append([row_name(run.variant), *map(cell, (str(run.seed), *counts, run.folder))])
    headings = "variant", "seed", "steps", "moves", "deals", "seconds", "folder"
    config = yaml.safe_dump(study.base, sort_keys=False, allow_unicode=True)
    return (
        f"<h2>Variants</h2>{table(['variant', 'settings'], variants, 'plain')}"
        f"<details><summary>The base's config</summary><pre>{escape(config)}</pre></details>"
        f"<h2>Runs</h2>{table(headings, rows)}"
    )
