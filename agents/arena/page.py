"""A tournament as one HTML page."""

from collections.abc import Sequence
from html import escape

from tablanette_env.rules import title_of

from ..markup import cell, cross_table, document, heat, row_name, table
from .blocks import SOLVED_DECKS
from .pairings import Pairing
from .standings import Standing, Tournament, ladder_rows, method, notes
from .text import shown_as


def render_page(result: Tournament) -> str:
    heading = f"<h1>Tournament</h1>\n<p>{escape(method(result))}.</p>\n"
    sections = (_ladder, _cross_table, _breakdowns, _failures, _entrants)
    body = heading + "".join(section(result) for section in sections)
    return document(f"Tournament: {title_of(result.rules)}", body, result.package_version)


def _ladder(result: Tournament) -> str:
    ends = [end for s in result.ladder for end in s.rating_ci or (s.rating or 0,)]
    low, high = min(0, *ends), max(0, *ends)

    def bar(standing: Standing) -> str:
        if standing.rating is None:
            return cell("")
        marks = (0, standing.rating, *(standing.rating_ci or (standing.rating,) * 2))
        zero, rating, left, right = (4 + 232 * (mark - low) / (high - low or 1) for mark in marks)
        return (
            '<td><svg width="240" height="18" aria-hidden="true">'
            f'<path class="bar" d="M{zero:.1f} 3H{rating:.1f}v12H{zero:.1f}z"/>'
            f'<path d="M{zero:.1f} 0v18M{left:.1f} 6v6m0-3H{right:.1f}m0-3v6"/></svg></td>'
        )

    texts = ladder_rows(result)
    rows = [
        [row_name(standing.name), bar(standing), *map(cell, list(row.values())[1:])]
        for standing, row in zip(result.ladder, texts, strict=True)
    ]
    remarks = "<br>".join(map(escape, notes(result)))
    return (
        f"<h2>Ladder</h2>{table(['agent', '', *list(texts[0])[1:]], rows)}"
        f'<p>{remarks}</p><p class="note">The fit is by least squares to the margins below, with '
        "intervals from resampling the decks. Shares won are over all opponents.</p>"
    )


def _cross_table(result: Tournament) -> str:
    names = [standing.name for standing in result.ladder]
    pairings = {(pairing.agent, pairing.opponent): pairing for pairing in result.results}
    alone = " The row plays alone against two of the column." if result.rules.sides == 3 else ""
    return (
        f"<h2>Cross-table</h2>{cross_table(names, pairings, 'invalid')}"
        f'<p class="note">The row\'s margin over the column, in points per deal, with its 95% '
        f"interval.{alone}</p>"
    )


def _breakdown(title: str, entries: Sequence[tuple[str, Standing | Pairing]]) -> str:
    entries = [(name, entry) for name, entry in entries if entry.margin is not None]
    if not entries:
        return ""
    first = entries[0][1]
    seats = {2: ["leading", "dealing"], 3: ["leading", "second", "dealing"]}[
        len(first.by_seat or ())
    ]
    batches = [f"batch {number}" for number, _ in enumerate(first.by_batch or (), 1)]
    headings = [title, "margin", "card points", "sweep points", "3 for cards", *seats, *batches]
    headings += ["sweeps made", "sweeps given away", "lost in last batch"]
    scale = max(abs(entry.margin or 0) for _, entry in entries)
    rows = []
    for name, e in entries:
        margins = [e.margin, e.card_points, e.sweep_points, e.cards_bonus]
        margins += [*(e.by_seat or ()), *(e.by_batch or ())]
        counts = (shown_as(".2f", value) for value in (e.sweeps, e.sweeps_given, e.last_batch_loss))
        rows.append(
            [row_name(name), *(heat(value, scale) for value in margins), *map(cell, counts)]
        )
    return table(headings, rows, f"parts sides{len(seats)}")


def _breakdowns(result: Tournament) -> str:
    overall = _breakdown("agent", [(standing.name, standing) for standing in result.ladder])
    details = []
    for standing in result.ladder:
        own = [(p.opponent, p) for p in result.results if p.agent == standing.name]
        if parts := _breakdown("against", own):
            details.append(f"<details><summary>{escape(standing.name)}</summary>{parts}</details>")
    return (
        f"<h2>Where the margin comes from</h2>{overall}"
        '<p class="note">Per deal, as a mean over the opponents. Card points, sweep points and the '
        "3 for cards sum to the margin, and so do the batches with the 3 for cards. The last "
        "column is the margin that the agent's moves gave up in the last batch, by the exact "
        f"solver, on the first {SOLVED_DECKS} decks of each two-player pairing.</p>"
        f"<h3>By opponent</h3>{''.join(details)}"
    )


def _failures(result: Tournament) -> str:
    examples = (
        f"<h3>{escape(f.agent)} {escape(f.problem)}</h3><pre>{escape(f.details)}</pre>"
        for f in result.failures
    )
    return f"<h2>Forfeits</h2>{''.join(examples)}" if result.failures else ""


def _entrants(result: Tournament) -> str:
    rows = []
    for name, agent in result.agents.items():
        options = ", ".join(f"{key}={value}" for key, value in agent["options"].items())
        facts = agent["kind"], agent["version"], options, (agent["weights_sha256"] or "")[:16]
        rows.append([row_name(name), *(cell(fact or "-") for fact in facts)])
    return f"<h2>Entrants</h2>{table(['agent', 'kind', 'version', 'options', 'weights'], rows)}"
