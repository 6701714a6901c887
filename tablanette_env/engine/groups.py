"""Groups: every multiset of cards that sums to a value, and which of them a table holds."""

from collections.abc import Iterator

import numpy as np

from .cardsets import (
    ACE,
    ALL_CARDS,
    HIGHEST_VALUE,
    JACK,
    KINDS,
    VALUES,
    Counts,
    count,
    counts_of,
    every,
    first_kind,
    fits,
    one,
)
from .compiler import compiled
from .scoring import is_sweeping_jack
from .state import Array, Game

_HIGH_TO_LOW = [*sorted(range(1, KINDS), key=lambda kind: (-VALUES[kind], -kind)), ACE]


def _groups(total: int, kinds: list[int]) -> Iterator[Counts]:
    """The multisets of `kinds` that sum to `total`, those with more of the earlier kinds first."""
    kind, *later = kinds
    in_pack = count(counts_of(ALL_CARDS), kind)
    if kind == ACE:
        yield from (aces * one(ACE) for aces in (total, total - 10) if _aces_make(total, aces))
        return
    value = int(VALUES[kind])
    for copies in range(min(in_pack, total // value), -1, -1):
        for rest in _groups(total - copies * value, later):
            yield copies * one(kind) + rest


def _aces_make(total: int, aces: int) -> bool:
    return 0 <= aces <= 4 and (aces == total or aces > 0)


_BY_VALUE = [[], *(list(_groups(value, _HIGH_TO_LOW)) for value in range(1, HIGHEST_VALUE + 1))]

# int64 `Counts`. The groups of a value are GROUPS[FIRST_GROUP[value] : FIRST_GROUP[value + 1]].
GROUPS = np.array([group for groups in _BY_VALUE for group in groups], dtype=np.int64)
FIRST_GROUP = np.cumsum([0, *map(len, _BY_VALUE)], dtype=np.int64)
MOST_GROUPS = max(map(len, _BY_VALUE))


@compiled
def summable(game: Game, table: Counts) -> Counts:
    """The table cards that can be part of a sum."""
    return table & ~every(JACK) if game.is_tablanette else table


@compiled
def reachable_sums(cards: Counts) -> int:
    """A bit set: bit s says that some of these cards sum to s, up to the highest value."""
    sums = 1
    while cards:
        kind = first_kind(cards)
        cards -= one(kind)
        as_one = sums << 1 if kind == ACE else 0
        sums = (sums | sums << VALUES[kind] | as_one) & ((2 << HIGHEST_VALUE) - 1)
    return sums


@compiled
def can_capture(game: Game, kind: int, table: Counts, sums: int) -> bool:
    """Whether this kind has any capture, given the `reachable_sums` of the summable table."""
    if is_sweeping_jack(game, kind):
        return table != 0
    return (sums >> VALUES[kind]) & 1 == 1


@compiled
def list_groups(cards: Counts, value: int, groups: Array) -> int:
    """Write the groups of `value` that `cards` hold into `groups`, and return their number."""
    found = 0
    for index in range(FIRST_GROUP[value], FIRST_GROUP[value + 1]):
        groups[found] = GROUPS[index]
        found += fits(GROUPS[index], cards)
    return found
