"""The page's list of matches to go on with or to review, in JSON."""

from collections.abc import Iterator
from typing import Any

from ..catalog import AgentCatalog
from ..live_match import not_on_offer
from ..match_file import SavedMatch
from ..match_folder import contents_of, is_copy_of_match
from ..played_deal import PlayedDeal, side_names
from ..rules_text import title
from .sessions import SessionStore


def match_list(sessions: SessionStore, most: int) -> dict[str, Any]:
    """The latest `most` that open, and the files among them that do not."""
    catalog, unsaved = sessions.catalog, {match.name: match for match in sessions.unsaved()}
    matches = [_entry(name, None, m.deals, m.saved, catalog) for name, m in unsaved.items()]
    problems, has_more = [], False
    for name, (path, written) in sorted(sessions.files().items(), key=lambda each: -each[1][1]):
        if name in unsaved or is_copy_of_match(path):
            continue
        if has_more := len(matches) >= most:
            break
        contents = contents_of(path)
        if contents.problem:
            problems.append({"file": path.name, "problem": contents.problem})
        if contents.deals:
            matches.append(_entry(name, written, contents.deals, contents.saved, catalog))
    return {"matches": matches, "problems": problems, "has_more": has_more}


def _entry(
    name: str,
    written: float | None,
    deals: list[PlayedDeal],
    saved: SavedMatch | None,
    catalog: AgentCatalog,
) -> dict[str, Any]:
    first = deals[0]
    rules = first.start.rules
    entry: dict[str, Any] = {
        "id": name,
        "written": written,
        "title": title(rules),
        "sides": side_names(first.names, rules.sides),
        "totals": None,
        "status": "records",
        "moves": None,
        "obstacle": None,
        "deals": list(_finished(deals)),
    }
    if saved is not None:
        missing = {each.name: None for each in saved.agents if not catalog.offers(each.name, rules)}
        is_over = saved.match.is_over
        entry |= {
            "totals": saved.match.totals,
            "status": "over" if is_over else "unfinished",
            "moves": None if deals[-1].scores else len(deals[-1].moves),
            "obstacle": not_on_offer(list(missing)) if missing and not is_over else None,
        }
    return entry


def _finished(deals: list[PlayedDeal]) -> Iterator[list[tuple[str, int]]]:
    """Each deal's sides with their scores. In records, the seats change from deal to deal."""
    for deal in deals:
        if deal.scores is not None:
            sides = list(zip(side_names(deal.names, len(deal.scores)), deal.scores, strict=True))
            own = (deal.person or 0) % len(sides)
            yield sides[own:] + sides[:own]
