"""Reads cards as people type them: each a rank, with or without its suit."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tablanette_env import Card, CardError, Rules, TablanetteError
from tablanette_env.errors import shown

from .families import words_for
from .formatting import pretty
from .vocabulary import ANDS, FILLERS, RANKS, SUITS, folded

MAX_TYPED = 2000  # characters
COMMA = ","  # among words, it stands for whatever parts one card from the next


class CardName(NamedTuple):
    """A rank, and the card too if its suit was given."""

    rank: str
    card: Card | None

    def __str__(self) -> str:
        return pretty([self.card]) if self.card else self.rank


def words_of(text: str) -> list[str]:
    if len(text) > MAX_TYPED:
        raise TablanetteError(f"That is over the limit of {MAX_TYPED:,} characters.")
    parted = re.sub(r"[,;:.!+&/()\[\]\"'\n]", f" {COMMA} ", folded(text))
    return [COMMA if word in ANDS else word for word in parted.split() if word not in FILLERS]


def read_names(words: Sequence[str], rules: Rules) -> list[CardName]:
    """A suit belongs to the rank just before it, and never to one across a comma."""
    groups = itertools.groupby(words, key=lambda word: word == COMMA)
    phrases = [list(group) for is_comma, group in groups if not is_comma]
    names: list[CardName] = []
    for phrase in phrases:
        is_set_apart = len(phrases) > 1 and len(phrase) == 2
        if not is_set_apart:
            _refuse_ambiguous_suits(phrase, rules)
        names += _names_in(phrase, rules)
    return names


def _ranks(rules: Rules) -> dict[str, str]:
    return RANKS | words_for(rules).ranks


def _refuse_ambiguous_suits(phrase: list[str], rules: Rules) -> None:
    """The D of "7 D" may be diamonds or a dama."""
    ranks = _ranks(rules)
    for first, second in itertools.pairwise(phrase):
        could_be_rank = second in ranks or second in words_for(rules).unclear_ranks
        if first in ranks and not _card(first, ranks) and second in SUITS and could_be_rank:
            card = Card(ranks[first] + SUITS[second])
            raise CardError(
                f'"{first} {second}" could be one card or two. Type "{card}" for the '
                f"{pretty([card])}, or a comma between two cards."
            )


def _names_in(phrase: list[str], rules: Rules) -> Iterator[CardName]:
    ranks = _ranks(rules)
    words = list(phrase)
    while words:
        word = words.pop(0)
        card = _card(word, ranks)
        has_suit = word in ranks and bool(words) and words[0] in SUITS
        if has_suit and not (card and words[0] in ranks):  # "AS D" is the A♠ and a dama
            card = Card(ranks[word] + SUITS[words.pop(0)])
        if card:
            yield CardName(card.rank, card)
        elif word in ranks:
            yield CardName(ranks[word], None)
        else:
            raise CardError(_why_no_card(word, rules))


def _card(word: str, ranks: dict[str, str]) -> Card | None:
    """Of one word that has both, as "10D" and "♦10" have."""
    for rank, suit in (word[:-1], word[-1]), (word[1:], word[0]):
        is_word = len(rank) > 2 and suit.isalpha()  # "KINGS" is no king of spades
        if rank in ranks and suit in SUITS and not is_word:
            return Card(ranks[rank] + SUITS[suit])
    return None


def _why_no_card(word: str, rules: Rules) -> str:
    if advice := words_for(rules).unclear_ranks.get(word):
        return f"{shown(word)} is not the same card everywhere. {advice}"
    if word in SUITS:
        return f'{shown(word)} is a suit, with no rank. Type them together, as in "7{SUITS[word]}".'
    ranks = " ".join(dict.fromkeys(card.rank for card in rules.pack))
    return (
        f"{shown(word)} is not a card. Give a rank ({ranks}), and a suit (C, D, H or S) if you "
        'like, as in "K" or "7D".'
    )
