"""A deal's events as bytes, two for each: who, and the kind dealt or the action taken.

Bytes are cheap to copy, and OpenSpiel copies states all the time.
"""

import functools
import itertools
import random
from collections import Counter
from collections.abc import Iterator

from ...engine.seats import MAX_SEATS
from ...game.descriptions import GameDescription

# Who: a seat's number if it acts, DEALT_TO plus that number if it gets a card, or else OPENING
DEALT_TO = MAX_SEATS
OPENING = 2 * MAX_SEATS


@functools.cache
def _names(game: GameDescription) -> list[list[str]]:
    return [
        *([f"p{seat} {name}" for name in game.actions] for seat in range(MAX_SEATS)),
        *([f"p{seat} gets {name}" for name in game.kinds] for seat in range(MAX_SEATS)),
        [f"open {name}" for name in game.kinds],
    ]


def events(log: bytes) -> Iterator[tuple[int, int]]:
    return zip(log[::2], log[1::2], strict=True)


def spell(game: GameDescription, log: bytes, viewer: int | None) -> str:
    """Without a viewer, every card is shown."""
    is_shown = [viewer is None or not DEALT_TO <= who < OPENING for who in range(OPENING + 1)]
    if viewer is not None:
        is_shown[DEALT_TO + viewer] = True
    names = _names(game)
    return ", ".join([names[who][what] if is_shown[who] else "?" for who, what in events(log)])


def in_any_order(log: bytes, has_bottom: bool) -> bytes:
    """With the cards that were dealt together sorted. A shown bottom card ends the opening ones."""
    ordered: list[tuple[int, int]] = []
    for who, run in itertools.groupby(events(log), key=lambda event: event[0]):
        is_a_set = who >= DEALT_TO and not (who == OPENING and has_bottom)
        cards = list(run)
        ordered += sorted(cards) if is_a_set else cards
    return bytes(itertools.chain.from_iterable(ordered))


def redraw(
    game: GameDescription,
    log: bytes,
    viewer: int,
    buried_for: int | None,
    buried: list[int],
    rng: random.Random,
) -> list[int]:
    """The actions of a history that `viewer` cannot tell from this one.

    `buried_for` is the seat that has been handed the `buried` kinds, if that has happened.
    """
    history = list(log[1::2])
    unseen = Counter(game.kind_of.values())
    places: dict[tuple[int, int], list[int]] = {}  # by batch and seat: where its cards were dealt
    shown: dict[tuple[int, int], list[int]] = {}  # the kinds that it has begun to play from them
    runs = itertools.groupby(enumerate(events(log)), key=lambda event: event[1][0] >= DEALT_TO)
    batch = 0
    for is_dealing, run in runs:
        batch += is_dealing
        for place, (who, what) in run:
            if who in (OPENING, DEALT_TO + viewer):
                unseen[what] -= 1
            elif is_dealing:
                places.setdefault((batch, who - DEALT_TO), []).append(place)
            elif who not in (viewer, log[2 * place - 2]):  # the first action of its turn
                shown.setdefault((batch, who), []).append(what % len(game.kinds))
    if buried_for is not None:  # those cards came by no chance, and are taken to be played first
        last = shown.get((batch, buried_for), [])
        for kind in buried:
            if kind in last:
                last.remove(kind)

    unseen.subtract(kind for kinds in shown.values() for kind in kinds)
    pool = list(unseen.elements())
    rng.shuffle(pool)
    for hand, own_places in places.items():
        kinds = shown.get(hand, [])
        kinds += [pool.pop() for _ in range(len(own_places) - len(kinds))]
        rng.shuffle(kinds)
        for place, kind in zip(own_places, kinds, strict=True):
            history[place] = kind
    return history
