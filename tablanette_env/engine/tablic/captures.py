"""The capture rule: whether cards can be taken together, all captures, and the richest one."""

import numpy as np

from ...jit.arrays import Array
from ...jit.bits import lowest_bit
from ...jit.compiler import compiled, implements
from ...jit.streams import scatter
from .. import family
from ..cardsets import TWO, TWO_OF_CLUBS, Counts, count, fits, kinds_in, one
from ..scoring import worth
from ..seats import Game
from ..workspace import Work
from .groups import FIRST_BLOCK, all_groups_at_once, first_group, groups_held, list_groups, summable
from .scoring import NO_READING, is_sweeping_jack, sum_as_groups
from .state import GAME
from .values import HIGHEST_VALUE, VALUES, without_suits

SEARCH_STEPS = 512  # after these, a search for the richest capture settles for its best so far
_NO_LIMIT = 1 << 62

# (HIGHEST_VALUE + 1,) int64: the plain kind of each value from 2 up
_KIND_OF_VALUE = np.array(
    [list(VALUES).index(value) if value > 1 else 0 for value in range(HIGHEST_VALUE + 1)],
    dtype=np.int64,
)


@implements(family.is_capture, GAME)
def is_capture(game: Game, kind: int, table: Counts, taken: Counts, work: Work) -> bool:
    """Whether a card of this kind may take `taken`, a part of `table`. Exact on any table."""
    if taken == 0:
        return False
    if is_sweeping_jack(game, kind):
        return taken == table
    return summable(game, taken) == taken and _splits(game, taken, VALUES[kind], work)


@compiled
def _splits(game: Game, cards: Counts, value: int, work: Work) -> bool:
    """Whether all of `cards` divide into groups of `value`."""
    if sum_as_groups(cards, value) == NO_READING:
        return False
    rest = _without_pairs(cards, value)
    steps = work.steps
    whole = _pack(game, rest, value, worth(game, rest) - 1, _NO_LIMIT, work) == rest
    work.steps = steps
    return whole


@compiled
def _without_pairs(cards: Counts, value: int) -> Counts:
    """Set aside pairs that sum to `value`, which leaves few enough kinds for a full search.

    That loses nothing: if a division parts such a pair, swapping one of them with the other's
    companions gives a division that joins it. Aces, with their two readings, are left in.
    """
    cards = without_suits(cards)
    for low in range(2, value // 2 + 1):
        if value - low != 11:
            pair = one(_KIND_OF_VALUE[low]) + one(_KIND_OF_VALUE[value - low])
            while fits(pair, cards):
                cards -= pair
    if count(cards, TWO) == 4:  # no group has four plain twos, as the pack has only three
        cards += one(TWO_OF_CLUBS) - one(TWO)
    return cards


@compiled
def _pack(game: Game, cards: Counts, value: int, to_beat: int, limit: int, work: Work) -> Counts:
    """The disjoint groups of most worth among `cards`, if that is above `to_beat`, or else 0.

    A depth-first branch and bound. Past `limit` steps it finishes its descent and stops.
    """
    groups = list_groups(cards, value, work.groups)
    kinds = 0
    for index in range(groups - 1, -1, -1):
        kinds |= kinds_in(work.groups[index])
        work.kinds_from[index] = kinds

    best = taken = depth = index = 0
    while True:
        work.steps += 1
        rest = cards - taken
        while index < groups and not fits(work.groups[index], rest):
            index += 1
        if index < groups and worth(game, taken + (rest & work.kinds_from[index])) > to_beat:
            work.chosen[depth] = index
            depth += 1
            taken += work.groups[index]
            if worth(game, taken) > to_beat:
                best = taken
                to_beat = worth(game, taken)
        elif depth == 0 or work.steps > limit:
            return best
        else:
            depth -= 1
            taken -= work.groups[work.chosen[depth]]
            index = work.chosen[depth] + 1


@compiled
def _richest_groups(game: Game, cards: Counts, value: int, work: Work) -> Counts:
    # Asking first whether everything can be taken keeps sweeps exact when the search is cut short.
    if _splits(game, cards, value, work):
        return cards
    return _pack(game, cards, value, 0, SEARCH_STEPS, work)


@implements(family.richest_capture, GAME)
def richest_capture(game: Game, kind: int, table: Counts, work: Work) -> Counts:
    """The capture of highest gain for a card of this kind, or 0 if it has none."""
    if is_sweeping_jack(game, kind):
        return table
    cards = summable(game, table)
    taken = all_groups_at_once(cards, VALUES[kind])
    if taken:  # as most often
        return taken
    groups = list_groups(cards, VALUES[kind], work.groups)
    if groups <= 2:  # and then there is nothing to search
        first = work.groups[0] if groups else 0
        second = work.groups[1] if groups == 2 else 0
        return _richest_of_two(game, cards, first, second)
    work.steps = 0
    return _richest_groups(game, cards, VALUES[kind], work)


@compiled
def _richest_of_two(game: Game, cards: Counts, first: Counts, second: Counts) -> Counts:
    """Of equally rich captures, the one with more copies of `first`, as `_pack` would have it."""
    best = firsts = 0
    while True:
        taken = firsts
        while second and fits(second, cards - taken):
            taken += second
        if worth(game, taken) >= worth(game, best):
            best = taken
        if first == 0 or not fits(first, cards - firsts):
            return best
        firsts += first


@compiled
def richest_completion(game: Game, rest: Counts, value: int, open_sums: int, work: Work) -> Counts:
    """The cards of most worth in `rest` that close the unfinished group and add whole ones."""
    work.steps = 0
    best = _richest_groups(game, rest, value, work) if open_sums & 1 else 0
    open_sums &= ~1
    while open_sums:
        missing = value - lowest_bit(open_sums)
        open_sums &= open_sums - 1
        for block in range(FIRST_BLOCK[missing], FIRST_BLOCK[missing + 1]):
            held = groups_held(rest, block)
            while held:
                closing = first_group(held, block)
                held &= held - 1
                taken = closing + _richest_groups(game, rest - closing, value, work)
                if worth(game, taken) > worth(game, best):
                    best = taken
                if best == rest or work.steps > SEARCH_STEPS:
                    return best
    return best


@implements(family.list_captures, GAME)
def list_captures(
    game: Game, kind: int, table: Counts, captures: Array, slots: Array, work: Work
) -> int:
    """Write distinct captures into `captures` until it is full, and return their number.

    The order does not depend on the room, so a longer list starts with a shorter one. `slots` is
    zeroed scratch whose length is a power of two above that of `captures`.
    """
    if is_sweeping_jack(game, kind):
        captures[0] = table
        return 1 if table else 0
    cards = summable(game, table)
    groups = list_groups(cards, VALUES[kind], work.groups)
    found = 0
    if groups == 1 and not fits(work.groups[0], cards - work.groups[0]):  # the usual case
        captures[0] = work.groups[0]
        return 1
    for group_index in range(groups):
        group = work.groups[group_index]
        # The group alone, then added to each capture so far, those that this loop finds included
        index = -1
        while index < found < len(captures):
            capture = group + captures[index] if index >= 0 else group
            index += 1
            if fits(capture, cards):
                slot = _slot(capture, slots)
                if slots[slot] == 0:
                    slots[slot] = captures[found] = capture
                    found += 1
    # In reverse, so that each capture is still found where it was put
    for index in range(found - 1, -1, -1):
        slots[_slot(captures[index], slots)] = 0
    return found


@compiled
def _slot(capture: Counts, slots: Array) -> int:
    slot = scatter(capture, len(slots))
    while slots[slot] != 0 and slots[slot] != capture:
        slot = (slot + 1) & (len(slots) - 1)
    return slot
