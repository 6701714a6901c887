"""The action space: a move made in small steps, with a mask that is exact and cheap on any table.

A capture takes its cards one group at a time. As an ace is 1 or 11, the unfinished group may have
several sums; `open_sums` holds those that the rest of the table can still complete. Sum 0 means
that no group is unfinished.
"""

from ...jit.arrays import Array
from ...jit.bits import lowest_bit, unsigned, write_bits
from ...jit.compiler import compiled, implements
from .. import family
from ..cardsets import ACE, Counts, counts_of, every, first_kind, kind_bits, one
from ..play import make_move_of_kinds
from ..seats import NOBODY, Game
from ..state import NO_KIND
from ..workspace import Work
from .captures import richest_capture, richest_completion
from .groups import FIRST_BLOCK, capturing_kinds, first_group, groups_held, reachable_sums, summable
from .layout import ACTIONS, CAPTURE, DONE, TAKE, TRAIL
from .scoring import is_sweeping_jack
from .state import GAME
from .values import VALUES


@implements(family.legal_actions, GAME)
def legal_actions(game: Game) -> int:
    if game.to_move == NOBODY:
        return 0
    return _first_actions(game) if game.playing == NO_KIND else _next_actions(game)


@implements(family.is_legal, GAME)
def is_legal(game: Game, action: int) -> bool:
    if 0 <= action < CAPTURE and game.to_move != NOBODY and not game.must_capture:
        return (
            game.playing == NO_KIND
            and game.hands[unsigned(game.to_move)] & every(action - TRAIL) != 0
        )
    return 0 <= action < ACTIONS and (legal_actions(game) >> action) & 1 == 1


@compiled
def _first_actions(game: Game) -> int:
    trails = kind_bits(game.hands[unsigned(game.to_move)])
    captures = trails & capturing_kinds(game, counts_of(game.table))
    if game.must_capture:
        trails &= ~captures
    return trails << TRAIL | captures << CAPTURE


@compiled
def _next_actions(game: Game) -> int:
    in_any, _ = _closings(game)
    return _can_stop(game) << DONE | kind_bits(in_any) << TAKE


@compiled
def _can_stop(game: Game) -> bool:
    return game.taking != 0 and game.open_sums & 1 == 1


@compiled
def untaken(game: Game) -> Counts:
    """The table cards that could still join the capture being built."""
    return summable(game, counts_of(game.table)) - game.taking


@compiled
def _closings(game: Game) -> tuple[int, int]:
    """The bitwise OR and AND of all the ways to finish the open group, or to make the next one.

    The first has the kinds that may be taken. The two are equal when there is just one way.
    """
    rest = untaken(game)
    in_any = 0
    in_all = -1
    open_sums = game.open_sums
    while open_sums:
        missing = VALUES[game.playing] - lowest_bit(open_sums)
        open_sums &= open_sums - 1
        for block in range(FIRST_BLOCK[missing], FIRST_BLOCK[missing + 1]):
            held = groups_held(rest, block)
            while held:
                in_any |= first_group(held, block)
                in_all &= first_group(held, block)
                held &= held - 1
    return in_any, in_all


@compiled
def open_sums_after(game: Game, kind: int) -> int:
    """What `open_sums` becomes when a table card of this kind is taken."""
    value = VALUES[game.playing]
    sums = game.open_sums << VALUES[kind] | (game.open_sums << 1 if kind == ACE else 0)
    reachable = reachable_sums(untaken(game) - one(kind))
    viable = (sums >> value) & 1
    for total in range(1, value):
        viable |= ((sums >> total) & (reachable >> (value - total)) & 1) << total
    return viable


@implements(family.apply_action, GAME)
def apply_action(game: Game, action: int) -> bool:
    kind = game.playing
    taken = game.taking
    if action < CAPTURE:
        kind = action - TRAIL
    elif action < TAKE and is_sweeping_jack(game, action - CAPTURE):
        kind = action - CAPTURE
        taken = counts_of(game.table)
    elif action < DONE:
        if action < TAKE:
            game.playing = action - CAPTURE
            game.open_sums = 1
        else:
            _take(game, action - TAKE)
        if _take_what_is_forced(game):
            return False
        kind = game.playing
        taken = game.taking
    make_move_of_kinds(game, kind, taken)
    return True


@compiled
def _take(game: Game, kind: int) -> None:
    game.open_sums = open_sums_after(game, kind)
    game.taking += one(kind)


@compiled
def _take_what_is_forced(game: Game) -> bool:
    """Build on while there is only one way. True if a choice remains, False if it is complete."""
    while True:
        in_any, in_all = _closings(game)
        if in_any == 0 or _can_stop(game):
            return in_any != 0
        if in_any == in_all:
            game.taking += in_any
            game.open_sums = 1
        elif in_any & ~every(first_kind(in_any)) == 0:
            _take(game, first_kind(in_any))
        else:
            return True


@implements(family.richest_move, GAME)
def richest_move(game: Game, action: int, work: Work) -> tuple[int, Counts]:
    if action < CAPTURE:
        return action - TRAIL, 0
    if action < TAKE:
        kind = action - CAPTURE
        return kind, richest_capture(game, kind, counts_of(game.table), work)
    if action == DONE:
        return game.playing, game.taking
    card = one(action - TAKE)
    open_sums = open_sums_after(game, action - TAKE)
    more = richest_completion(game, untaken(game) - card, VALUES[game.playing], open_sums, work)
    return game.playing, game.taking + card + more


@implements(family.write_mask, GAME)
def write_mask(game: Game, actions: int, mask: Array) -> None:
    write_bits(actions, mask, ACTIONS)
