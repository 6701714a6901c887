"""Parses a move as people type it, with suits only where they matter."""

from collections.abc import Sequence

from tablanette_env import Card, Move, Rules, TablanetteError, View

from .card_names import COMMA, CardName, read_names, words_of
from .families import words_for
from .formatting import pretty
from .selection import forced_capture

_TAKES = {"TAKES", "TAKE", "CAPTURES", "X"}
_TRAILS = {"TRAILS", "TRAIL", "LAY", "DROP"}
_KEYWORDS = {*_TAKES, *_TRAILS, "ALL"}


def read_move(text: str, view: View) -> Move:
    """The move that `text` means. Whether it is legal is for the deal to say."""
    words = words_of(text)
    if "WITH" in words:  # "take A 3 with K"
        words = [*words[words.index("WITH") + 1 :], COMMA, *words[: words.index("WITH")]]
    trails = not _TRAILS.isdisjoint(words)
    takes = not _TAKES.isdisjoint(words)
    takes_all = "ALL" in words
    names = read_names([COMMA if word in _KEYWORDS else word for word in words], view.rules)
    if (
        not names
        or (trails and (len(names) > 1 or takes or takes_all))
        or (takes_all and names[1:])
    ):
        raise TablanetteError(f"Type a move such as {words_for(view.rules).examples}")
    (card,) = _find(view.rules, names[:1], view.hand, "in your hand")
    captured = view.table if takes_all else _find(view.rules, names[1:], view.table, "on the table")
    if not captured and (takes or takes_all):
        raise TablanetteError(f"Name the table cards that the {names[0]} takes, or let it trail.")
    if not (captured or trails) and (forced := forced_capture(view, card)):
        return Move(card, forced)
    if not (captured or trails) and (capture := next(view.rules.captures(card, view.table), None)):
        raise TablanetteError(
            f'The {names[0]} can capture. Type "{names[0]} takes {pretty(capture)}", say'
            + ("." if view.rules.must_capture else f', or "{names[0]} trails".')
        )
    return Move(card, captured)


def _find(rules: Rules, names: Sequence[CardName], cards: Sequence[Card], place: str) -> list[Card]:
    found = [name.card for name in names if name.card]
    for card in found:
        if card not in cards or found.count(card) > 1:
            twice = "only once" if card in cards else "not"
            raise TablanetteError(f"The {pretty([card])} is {twice} {place}.")
    for rank in dict.fromkeys(name.rank for name in names if not name.card):
        wanted = names.count(CardName(rank, None))
        free = [card for card in cards if card.rank == rank and card not in found]
        if len(free) < wanted:
            other = "other " if wanted > 1 or any(card.rank == rank for card in found) else ""
            raise TablanetteError(f"There is no {other if free or other else ''}{rank} {place}.")
        if len(free) > wanted and len(set(map(rules.kind_of, free))) > 1:
            raise TablanetteError(
                f"There is more than one {rank} {place}: {pretty(free)}. The suit matters here, so "
                "type the move again with it."
            )
        found += free[:wanted]
    return found
