"""Parses cards and moves as people type them, with suits only where they matter."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from tablanette_env import Card, CardError, Move, Rules, TablanetteError, View
from tablanette_env.cards import PACK, require_in_pack
from tablanette_env.errors import shown

from .families import words_for
from .formatting import pretty
from .selection import forced_capture

MAX_TYPED = 2000  # characters
_RANKS = {card.rank: card.rank for card in PACK} | {
    **{"T": "10", "1": "A", "ACE": "A", "JACK": "J", "QUEEN": "Q", "KING": "K"},
    **{"TWO": "2", "THREE": "3", "FOUR": "4", "FIVE": "5", "SIX": "6", "SEVEN": "7"},
    **{"EIGHT": "8", "NINE": "9", "TEN": "10"},
}
_SUITS = {suit: suit for suit in "CDHS♣♦♥♠♧♢♡♤"} | {
    name + ending: name[0] for name in ("CLUB", "DIAMOND", "HEART", "SPADE") for ending in ("", "S")
}
_TAKES, _TRAILS = {"TAKES", "TAKE", "CAPTURES", "X"}, {"TRAILS", "TRAIL", "LAY", "DROP"}
_FILLERS = {"AND", "THE", "PLAY", "OF", "NONE", "EMPTY", "-"}


class CardName(NamedTuple):
    """A rank, and the card too if its suit was given."""

    rank: str
    card: Card | None

    def __str__(self) -> str:
        return pretty([self.card]) if self.card else self.rank


def words_of(text: str) -> list[str]:
    if len(text) > MAX_TYPED:
        raise TablanetteError(f"That is over the limit of {MAX_TYPED:,} characters.")
    plain = re.sub("[\ufe0e\ufe0f\ufeff\u200b]", "", unicodedata.normalize("NFKC", text)).upper()
    return [
        word for word in re.split(r"[\s,;:.!+&()\[\]\"\']+", plain) if word and word not in _FILLERS
    ]


def read_names(words: Sequence[str]) -> list[CardName]:
    names: list[CardName] = []
    for word in words:
        if word in _RANKS:
            names.append(CardName(_RANKS[word], None))
        elif word in _SUITS and names and names[-1].card is None:  # "10 ♦"
            names[-1] = CardName(names[-1].rank, Card(names[-1].rank + _SUITS[word]))
        else:
            try:
                names.append(CardName(Card(word).rank, Card(word)))
            except CardError:
                raise CardError(
                    f"{shown(word)} is not a card. Give a rank (A, 2 to 10, J, Q or K), and a suit "
                    '(C, D, H or S) if you like, as in "K" or "10D".'
                ) from None
    return names


def read_move(text: str, view: View) -> Move:
    """The move that `text` means. Whether it is legal is for the deal to say."""
    words = words_of(text)
    if "WITH" in words:  # "take A 3 with K"
        words = words[words.index("WITH") + 1 :] + words[: words.index("WITH")]
    trails, takes = not _TRAILS.isdisjoint(words), not _TAKES.isdisjoint(words)
    takes_all = words[-1:] == ["ALL"]
    names = read_names([w for w in words[: -1 if takes_all else None] if w not in _TAKES | _TRAILS])
    if (
        not names
        or (trails and (len(names) > 1 or takes or takes_all))
        or (takes_all and names[1:])
    ):
        raise TablanetteError(f"Type a move such as {words_for(view.rules).examples}")
    require_in_pack([name.card or name.rank for name in names], view.rules.pack)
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
