"""The parts of an HTML report: one page, with no script and nothing to fetch. Text stays text."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib import resources
from typing import Any

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def document(title: str, body: str, package_version: str) -> str:
    """`body` is finished HTML."""
    style = resources.files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title>
<style>{style}</style>
{body}
{note(f"Made by Tablanette {package_version}.")}
</html>
"""


def note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def picture(png: bytes, description: str) -> str:
    source = "data:image/png;base64," + base64.b64encode(png).decode()
    return f'<img src="{source}" alt="{escape(description)}">\n'


def table(headings: Iterable[str], rows: Iterable[Iterable[str]], style: str = "") -> str:
    """`rows` hold finished cells."""
    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    body = "".join(f"<tr>{''.join(row)}</tr>\n" for row in rows)
    whole = f'<table class="{style}"><thead><tr>{head}</tr></thead>\n{body}</table>'
    return f'<div class="wide">{whole}</div>\n'


def row_name(text: str) -> str:
    return f'<th scope="row">{escape(text)}</th>'


def cell(text: str) -> str:
    return f"<td>{escape(text)}</td>"


def heat(value: float | None, scale: float, below: str = "") -> str:
    """Blue above 0 and orange below. The root keeps small margins visible beside large ones."""
    if value is None:
        return cell("-")
    colour = "42 120 214" if value > 0 else "235 120 30"
    strength = 0.65 * min(1.0, abs(value) / (scale or 1)) ** 0.5
    small = f"<small>{escape(below)}</small>" if below else ""
    return f'<td style="background: rgb({colour} / {strength:.2f})">{value:+.2f}{small}</td>'


def cross_table(names: Sequence[str], pairings: Mapping[tuple[str, str], Any], gap: str) -> str:
    """A pairing has `margin` and `margin_ci`. `gap` stands for a margin that is None."""
    scale = max(abs(pairing.margin or 0) for pairing in pairings.values())

    def entry(pairing: Any) -> str:
        if pairing is None or pairing.margin is None:
            return cell("" if pairing is None else gap)
        half = f"± {pairing.margin_ci[1] - pairing.margin:.2f}" if pairing.margin_ci else ""
        return heat(pairing.margin, scale, half)

    rows = [[row_name(a), *(entry(pairings.get((a, b))) for b in names)] for a in names]
    return table(["", *names], rows)
