"""A tournament as one HTML page, with no script and nothing to fetch."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib import resources

from .blocks import SOLVED_DECKS
from .pairings import Pairing
from .standings import Standing, Tournament, ladder_rows, method, notes
from .text import shown_as

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def render_page(result: Tournament) -> str:
    style = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    sections = [_ladder(result), _cross_table(result), _breakdowns(result), _failures(result)]
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>Tournament: {escape(str(result.rules))}</title>
<style>{style}</style>
<h1>Tournament</h1>
<p>{escape(method(result))}.</p>
{"".join(sections)}
{_entrants(result)}
<p class="note">Made by Tablanette {escape(result.package_version)}.</p>
</html>
"""


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]], style: str = "") -> str:
    """`rows` hold finished cells."""
    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    body = "".join(f"<tr>{''.join(row)}</tr>\n" for row in rows)
    table = f'<table class="{style}"><thead><tr>{head}</tr></thead>\n{body}</table>'
    return f'<div class="wide">{table}</div>\n'


def _name(text: str) -> str:
    return f'<th scope="row">{escape(text)}</th>'


def _cell(text: str) -> str:
    return f"<td>{escape(text)}</td>"


def _heat(value: float | None, scale: float, below: str = "") -> str:
    """Blue above 0 and orange below. The root keeps small margins visible beside large ones."""
    if value is None:
        return _cell("-")
    colour = "42 120 214" if value > 0 else "235 120 30"
    strength = 0.65 * min(1.0, abs(value) / (scale or 1)) ** 0.5
    small = f"<small>{escape(below)}</small>" if below else ""
    return f'<td style="background: rgb({colour} / {strength:.2f})">{value:+.2f}{small}</td>'


def _ladder(result: Tournament) -> str:
    ends = [end for s in result.ladder for end in s.rating_ci or (s.rating or 0,)]
    low, high = min(0, *ends), max(0, *ends)

    def bar(standing: Standing) -> str:
        if standing.rating is None:
            return _cell("")
        marks = (0, standing.rating, *(standing.rating_ci or (standing.rating,) * 2))
        zero, rating, left, right = (4 + 232 * (mark - low) / (high - low or 1) for mark in marks)
        return (
            '<td><svg width="240" height="18" aria-hidden="true">'
            f'<path class="bar" d="M{zero:.1f} 3H{rating:.1f}v12H{zero:.1f}z"/>'
            f'<path d="M{zero:.1f} 0v18M{left:.1f} 6v6m0-3H{right:.1f}m0-3v6"/></svg></td>'
        )

    texts = ladder_rows(result)
    rows = [
        [_name(standing.name), bar(standing), *map(_cell, list(row.values())[1:])]
        for standing, row in zip(result.ladder, texts, strict=True)
    ]
    remarks = "<br>".join(map(escape, notes(result)))
    return (
        f"<h2>Ladder</h2>{_table(['agent', '', *list(texts[0])[1:]], rows)}"
        f'<p>{remarks}</p><p class="note">The fit is by least squares to the margins below, with '
        "intervals from resampling the decks. Shares won are over all opponents.</p>"
    )


def _cross_table(result: Tournament) -> str:
    names = [standing.name for standing in result.ladder]
    pairings = {(pairing.agent, pairing.opponent): pairing for pairing in result.results}
    scale = max(abs(pairing.margin or 0) for pairing in result.results)

    def cell(pairing: Pairing | None) -> str:
        if pairing is None or pairing.margin is None:
            return _cell("" if pairing is None else "invalid")
        half = f"± {pairing.margin_ci[1] - pairing.margin:.2f}" if pairing.margin_ci else ""
        return _heat(pairing.margin, scale, half)

    rows = [[_name(a), *(cell(pairings.get((a, b))) for b in names)] for a in names]
    alone = " The row plays alone against two of the column." if result.rules.sides == 3 else ""
    return (
        f"<h2>Cross-table</h2>{_table(['', *names], rows)}"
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
        rows.append([_name(name), *(_heat(value, scale) for value in margins), *map(_cell, counts)])
    return _table(headings, rows, f"parts sides{len(seats)}")


def _breakdowns(result: Tournament) -> str:
    overall = _breakdown("agent", [(standing.name, standing) for standing in result.ladder])
    details = []
    for standing in result.ladder:
        own = [(p.opponent, p) for p in result.results if p.agent == standing.name]
        if table := _breakdown("against", own):
            details.append(f"<details><summary>{escape(standing.name)}</summary>{table}</details>")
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
        rows.append([_name(name), *(_cell(fact or "-") for fact in facts)])
    return f"<h2>Entrants</h2>{_table(['agent', 'kind', 'version', 'options', 'weights'], rows)}"
