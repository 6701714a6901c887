"""Cards, and reading their names as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from ..engine import cardsets
from ..engine.cards import RANKS, SUITS, Cards, only
from ..engine.cardsets import PACK_SIZE
from ..errors import CardError, shown
from ..jit.arrays import Array

# Several cards: a sequence of names, or one string such as "AH 3D, 10♦"
CardNames: TypeAlias = Iterable[str] | str


class Card(str):
    """One of the 52 cards. It is also its own name, so `Card("♦10") == "10D"`."""

    __slots__ = ()

    def __new__(cls, name: str) -> "Card":
        card = _find(name) if isinstance(name, str) else None
        if card is None:
            raise CardError(
                f"{shown(name)} is not a card. Give a rank (A, 2 to 10, J, Q or K) and a suit "
                '(C, D, H or S), as in "10D" or "K♠".'
            )
        return card

    def __reduce__(self) -> tuple[Any, ...]:
        return Card, (str(self),)

    @property
    def rank(self) -> str:
        return self[:-1]

    @property
    def suit(self) -> str:
        return self[-1]

    @property
    def kind(self) -> int:
        """Its index in `KINDS`, and so in Tablić's arrays. For any game, see `Rules.kind_of`."""
        return cardsets.kind_of(NUMBER[self])


# Card <-> the engine's card number, both in the order of rank and then suit
NUMBER = {str.__new__(Card, r + s): cardsets.card_number(r, s) for r in RANKS for s in SUITS}
CARD = {number: card for card, number in NUMBER.items()}
PACK = tuple(NUMBER)
_PLACE = {card: place for place, card in enumerate(PACK)}

_SPELLINGS = {
    spelling: card
    for card in PACK
    for rank in {card.rank, card.rank.replace("10", "T")}
    for spelling in (rank + card.suit, card.suit + rank)
}
# Suit symbols, Cyrillic's and Greek's A, K and J, and the invisible marks of pasted text and emoji
_PLAIN = str.maketrans("♣♦♥♠♧♢♡♤АКЈΑΚ", "CDHSCDHSAKJAK", "\ufe0e\ufe0f\ufeff\u200b")


def _find(name: str) -> Card | None:
    return _SPELLINGS.get(name) or _SPELLINGS.get(
        "".join(unicodedata.normalize("NFKC", name).upper().translate(_PLAIN).split())
    )


def _names_in(text: str) -> Iterator[str]:
    """A suit joins its rank across a space, as in "10 ♦", but never across a comma."""
    for phrase in re.split("[,;]", text):
        words = iter(phrase.split())
        for word in words:
            if _find(word) is None and _find(joined := word + next(words, "")):
                yield joined
            else:
                yield word


def read_cards(names: CardNames, what: str) -> tuple[Card, ...]:
    """The cards named, in their order. None may come twice."""
    if isinstance(names, str):
        names = _names_in(names)
    if not isinstance(names, Iterable):
        raise CardError(f'{what} must be card names such as ["AH", "3D"], not {shown(names)}.')
    # One more than a pack must hold a repeat, so an endless iterable is refused too.
    cards = tuple(map(Card, islice(names, PACK_SIZE + 1)))
    if len(set(cards)) < len(cards):
        repeated = next(card for card in cards if cards.count(card) > 1)
        raise CardError(f"{repeated} is in {what} twice. The pack has each card once.")
    return cards


def require_in_pack(cards: Iterable[str], pack: Sequence[str]) -> None:
    """A card may also be a rank alone."""
    if len(pack) < PACK_SIZE:
        ranks = dict.fromkeys(card[:-1] for card in pack)
        if foreign := [card for card in cards if card not in pack and card not in ranks]:
            has_all_suits = len(pack) == len(SUITS) * len(ranks)
            raise CardError(
                f"{foreign[0]} is not in this game's pack of {len(pack)} cards, which has: "
                f"{' '.join(ranks if has_all_suits else pack)}."
            )


def card_numbers(cards: Iterable[Card]) -> Array:
    return np.array([NUMBER[card] for card in cards], dtype=np.uint8)


def in_order(cards: Iterable[Card]) -> tuple[Card, ...]:
    """Sorted by rank, the ace first, and then by suit."""
    return tuple(sorted(cards, key=_PLACE.__getitem__))


def to_set(cards: Iterable[Card]) -> Cards:
    found = 0
    for card in cards:
        found |= _ALONE[card]
    return found


def from_set(cards: Cards) -> tuple[Card, ...]:
    """In the order of rank and then suit."""
    cards = int(cards)
    if cards >> PACK_SIZE:  # the 2♣ or the 10♦, whose numbers come after the others
        for moved, place in _OUT_OF_PLACE:
            cards ^= moved | place if cards & moved else 0
    a, b, c, d, e = _RUNS
    return (
        a[cards & _RUN]
        + b[cards >> 11 & _RUN]
        + c[cards >> 22 & _RUN]
        + d[cards >> 33 & _RUN]
        + e[cards >> 44]
    )


def _subsets(cards: Sequence[Card]) -> list[tuple[Card, ...]]:
    """By the number whose bit i says that `cards[i]` is in it."""
    subsets: list[tuple[Card, ...]] = [()]
    for card in cards:
        subsets += [(*subset, card) for subset in subsets]
    return subsets


_ALONE = {card: only(number) for card, number in NUMBER.items()}
_OUT_OF_PLACE = [(_ALONE[card], 1 << _PLACE[card]) for card in PACK if NUMBER[card] != _PLACE[card]]
_RUNS = [_subsets(PACK[first : first + 11]) for first in range(0, PACK_SIZE, 11)]
_RUN = (1 << 11) - 1


def spelled(cards: Iterable[Card]) -> str:
    return " ".join(cards) or "-"
