"""Renders a report from its Jinja template: one page, with no script and nothing to fetch."""

import base64
from typing import Any

from tablanette_env.game.rules import title_of

from .text import counted, excludes_zero, shown_as


def render(template: str, **values: Any) -> bytes:
    """`template` is a path within `agents`. Whatever it is given is escaped, so text stays text."""
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("agents", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"counted": counted, "shown_as": shown_as, "title_of": title_of}
    templates.globals["excludes_zero"] = excludes_zero
    templates.filters["base64"] = lambda content: base64.b64encode(content).decode()
    return templates.get_template(template).render(values).encode()
