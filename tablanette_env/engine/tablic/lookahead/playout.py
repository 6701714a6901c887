"""Encodes how a two-player deal would end if both seats played the last batch out greedily.

The unseen cards are then the other hand, so this reads nothing that the mover does not know. Where
some cards are never dealt that is not so, and the columns stay 0.
"""

from ....jit.arrays import Array
from ....jit.bits import count_bits
from ....jit.compiler import compiled
from ...cardsets import Counts, counts_of, every, first_kind, table_after
from ...matches import CARD_POINTS, CARDS_BONUS, SWEEP_POINTS
from ...opening import is_fully_observed
from ...play import make_move_of_kinds
from ...scoring import cards_lead
from ...seats import NOBODY, Game
from ...workspace import Work
from ..captures import richest_capture
from ..replies import best_gain, cached_replies
from .features import OUTCOME_FEATURES, PLAYOUT
from .inputs import bonus_unit, replies_to

LARGEST_TABLE = 12  # cards. Above that a playout can take milliseconds, and play seldom gets there.


@compiled
def encode_playout(game: Game, kind: int, taken: Counts, row: Array, work: Work) -> None:
    if not is_fully_observed(game) or count_bits(game.table) > LARGEST_TABLE:
        return
    work.one_game[0] = game
    end = work.one_game[0]
    seat = game.to_move
    make_move_of_kinds(end, kind, taken)
    while end.to_move != NOBODY:
        kind, taken = _greedy_move(end, work)
        make_move_of_kinds(end, kind, taken)
    _encode_outcome(game, end, seat, row[PLAYOUT:])
    _encode_outcome(game, end, 1 - seat, row[PLAYOUT + OUTCOME_FEATURES :])


@compiled
def _encode_outcome(game: Game, end: Game, seat: int, row: Array) -> None:
    row[0] = 0.25 * (end.tally[CARD_POINTS, seat] - game.tally[CARD_POINTS, seat])
    sweeps = (end.tally[SWEEP_POINTS, seat] + 0) - (game.tally[SWEEP_POINTS, seat] + 0)
    row[1] = max(0, sweeps) / bonus_unit(game)  # the end may void an earlier sweep
    row[2] = end.tally[CARDS_BONUS, seat] > 0
    row[3] = max(0, min(8, cards_lead(end, seat))) / 8
    row[4] = 0.5 * (end.last_capturer == seat)


@compiled
def _greedy_move(game: Game, work: Work) -> tuple[int, Counts]:
    """The most gain less that of the best reply. A card makes its richest capture if it has one."""
    table = counts_of(game.table)
    kinds = game.hands[game.to_move]
    other = counts_of(game.hands[1 - game.to_move])
    highest = -(1 << 16)
    best_kind = 0
    best_taken = 0
    while kinds:
        kind = first_kind(kinds)
        kinds &= ~every(kind)
        value = replies_to(game, table, work).gains[kind] + 0
        taken = richest_capture(game, kind, table, work) if value else 0
        after = table_after(table, kind, taken)
        if other and after:
            value -= best_gain(game, other, cached_replies(game, after, work), work)
        if value > highest:
            highest = value
            best_kind = kind
            best_taken = taken
    return best_kind, best_taken
