"""The page's list of matches to go on with or to review, and of damaged files, in JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..catalog import AgentCatalog
from ..live_match import not_on_offer
from ..match_file import SavedMatch
from ..match_folder import contents_of, is_copy_of_match
from ..played_deal import PlayedDeal, side_names
from ..rules_text import title
from ..scoresheet import match_result
from .sessions import SessionStore


def match_list(sessions: SessionStore, most: int) -> dict[str, Any]:
    """The latest `most` that open."""
    catalog = sessions.catalog
    unsaved = {match.name: match for match in sessions.unsaved()}
    matches = [_entry(name, None, m.deals, m.saved, catalog) for name, m in unsaved.items()]
    for name, (path, written) in _latest_first(sessions):
        if name in unsaved or is_copy_of_match(path) or not (found := contents_of(path)).deals:
            continue
        if len(matches) >= most:
            return {"matches": matches, "has_more": True}
        matches.append(_entry(name, written, found.deals, found.saved, catalog))
    return {"matches": matches, "has_more": False}


def damaged_files(sessions: SessionStore) -> list[dict[str, str]]:
    """Of the whole folder, however old. A sound file is read again only when it has changed."""
    damaged = []
    for _, (path, written) in _latest_first(sessions):
        if (path, written) in sessions.sound_files:
            continue
        if not is_copy_of_match(path) and (problem := contents_of(path).problem):
            damaged.append({"file": path.name, "problem": problem})
        else:
            sessions.sound_files.add((path, written))
    return damaged


def _latest_first(sessions: SessionStore) -> list[tuple[str, tuple[Path, float]]]:
    return sorted(sessions.files().items(), key=lambda each: -each[1][1])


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
        "result": None,
        "moves": None,
        "obstacle": None,
        "deals": list(_finished(deals)),
    }
    if saved is not None:
        seats = (seat for seat in range(rules.players) if seat != first.person)
        missing = {first.names[seat]: None for seat in seats if not catalog.find(first, seat)}
        is_over = saved.match.is_over
        entry |= {
            "totals": saved.match.totals,
            "status": "over" if is_over else "unfinished",
            "result": match_result(saved.match, entry["sides"]) if is_over else None,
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
