"""Groups: every multiset of cards that sums to a value, and which of them a table holds."""

from collections.abc import Iterator

import numpy as np

from ...jit.arrays import Array
from ...jit.bits import lowest_bit, unsigned, wrapping_product
from ...jit.compiler import compiled, implements
from .. import family
from ..cardsets import (
    ACE,
    ALL_CARDS,
    JACK,
    KINDS,
    Counts,
    count,
    counts_of,
    every,
    fits,
    kind_bits,
    kinds_in,
    one,
    one_of_each,
)
from ..seats import Game
from .scoring import is_sweeping_jack
from .state import GAME
from .values import (
    HIGHEST_VALUE,
    PAIR_CODES,
    PAIRS,
    TRIPLE_CODES,
    TRIPLES,
    VALUES,
    pair_code,
    pair_counts,
    triple_code,
    without_suits,
)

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

MOST_GROUPS = max(map(len, _BY_VALUE))

# A value's groups lie in *blocks* of 64, so that a word can say which of them a table holds.
_BLOCKS = [[groups[n : n + 64] for n in range(0, len(groups), 64)] for groups in _BY_VALUE]
# The blocks of a value are those from FIRST_BLOCK[value] up to FIRST_BLOCK[value + 1].
FIRST_BLOCK = np.cumsum([0, *map(len, _BLOCKS)], dtype=np.int64)
# (blocks * 64,) int64 `Counts`, with zeros where a block is not full
_GROUPS = np.array(
    [group for own in _BLOCKS for block in own for group in block + [0] * (64 - len(block))],
    dtype=np.int64,
)
_CODES = [pair_counts(pair, code) for pair in range(PAIRS) for code in range(PAIR_CODES)]


def _groups_allowed() -> Array:
    """(blocks * PAIRS * PAIR_CODES,) int64: the groups that a pair's counts do not rule out."""
    counts, kinds = np.array(_CODES, dtype=np.uint64).astype(np.int64).T[..., None, None]
    groups = _GROUPS.reshape(-1, 64)
    allowed = (groups != 0) & fits(groups & kinds, counts)
    return np.packbits(allowed, axis=2, bitorder="little").view("<i8").T.astype(np.int64).flatten()


_ALLOWED = _groups_allowed()


def _sums_of_triples() -> Array:
    """(TRIPLES, TRIPLE_CODES) int64: a `one(s)` for each sum s that some of a triple's cards have.

    These are polynomials, so the product of two has the sums of both triples' cards together.
    """
    table = np.zeros((TRIPLES, TRIPLE_CODES), np.int64)
    for triple, codes in enumerate(table):
        sums_of = {0: one(0)}
        kept = one(HIGHEST_VALUE + 1) - 1
        for kind in range(3 * triple, 3 * triple + 3):
            for cards, sums in list(sums_of.items()):
                for copies in range(1, 6):
                    sums |= (sums * one(int(VALUES[kind])) | sums * one(kind == ACE)) & kept
                    sums_of[cards + copies * one(kind)] = sums
        codes[[triple_code(cards, triple) for cards in sums_of]] = list(sums_of.values())
    return table


_SUMS = _sums_of_triples()

# (256, 2) int64: for the low and the high byte of a bit set of sums, a bit set of their kinds
_KINDS_OF_SUMS = ((np.arange(256)[:, None, None] << [[0], [8]]) >> VALUES & 1) @ (
    1 << np.arange(KINDS)
)


@compiled
def summable(game: Game, table: Counts) -> Counts:
    """The table cards that can be part of a sum."""
    return table & ~every(JACK) if game.is_tablanette else table


@compiled
def reachable_sums(cards: Counts) -> int:
    """A bit set: bit s says that some of these cards sum to s, up to the highest value."""
    plain = without_suits(cards)
    low = wrapping_product(_SUMS[0, triple_code(plain, 0)], _SUMS[1, triple_code(plain, 1)])
    high = 0  # from the sevens up, cards of two kinds are too much
    for triple in range(2, TRIPLES):
        high |= _SUMS[triple, triple_code(plain, triple)]
    return kind_bits(wrapping_product(one_of_each(low), high))


@implements(family.capturing_kinds, GAME)
def capturing_kinds(game: Game, table: Counts) -> int:
    """Bit k says that a card of kind k has a capture."""
    sums = reachable_sums(summable(game, table))
    kinds = _KINDS_OF_SUMS[sums & 255, 0] | _KINDS_OF_SUMS[(sums >> 8) & 255, 1]
    if is_sweeping_jack(game, JACK):
        kinds = kinds & ~(1 << JACK) | (table != 0) << JACK
    return kinds


@compiled
def groups_held(cards: Counts, block: int) -> int:
    """A bit for each group of the block that `cards` hold."""
    held = -1
    for pair in range(PAIRS):
        held &= _ALLOWED[np.uint64((block * PAIRS + pair) * PAIR_CODES + pair_code(cards, pair))]
    return held


@compiled
def first_group(held: int, block: int) -> Counts:
    return _GROUPS[np.uint64(64 * block + lowest_bit(held))]


@compiled
def all_groups_at_once(cards: Counts, value: int) -> Counts:
    """One of each group of `value`, if that is plainly the one richest capture. Or else 0.

    It is if the groups share no card and leave none of their kinds, or there is room for just one.
    """
    together = in_any = found = 0
    for block in range(FIRST_BLOCK[unsigned(value)], FIRST_BLOCK[unsigned(value) + 1]):
        held = groups_held(cards, block)
        while held:
            together += first_group(held, block)
            in_any |= first_group(held, block)
            found += 1
            held &= held - 1
    is_all = (found <= 3) & (together == cards & kinds_in(in_any))  # more could overflow a count
    return together if is_all | ((found == 1) & ~fits(together, cards - together)) else 0


@compiled
def list_groups(cards: Counts, value: int, groups: Array) -> int:
    """Write the groups of `value` that `cards` hold into `groups`, and return their number."""
    found = 0
    for block in range(FIRST_BLOCK[value], FIRST_BLOCK[value + 1]):
        held = groups_held(cards, block)
        while held:
            groups[found] = first_group(held, block)
            found += 1
            held &= held - 1
    return found
