"""Scopa's actions and observation. They belong to version 0 of the environments.

An action is a card. The first of a turn is the one to play. If that has several captures, each
further action is a table card to take, until one capture is left.
"""

from typing import Any

import numpy as np

from ...jit.arrays import Array
from ...jit.bits import count_bits, unsigned, write_bits
from ...jit.compiler import compiled, implements
from .. import family
from ..cardsets import Counts
from ..layout import BYTE_LIMIT, Column, Field, preview_columns, seat_fields, side_fields
from ..observation import write_sides_and_seats
from ..play import make_move_of_kinds
from ..seats import MAX_SIDES, NOBODY, Game, next_seat, side_of
from ..state import MAX_HAND, NO_KIND
from ..workspace import Work
from .cardsets import KIND_NAMES, counts_of, write_counts
from .rules import next_capture, richest_with
from .scoring import COINS, SUIT_COUNT, TWENTIETHS, best_of_suit, worth
from .state import GAME, PACK_SIZE

ACTION_NAMES = KIND_NAMES
FIELDS = (
    Field("hand", PACK_SIZE, np.uint8, 1, "Own cards, less the card being played"),
    Field("table", PACK_SIZE, np.uint8, 1, "Table cards, less those being taken"),
    Field("seen", PACK_SIZE, np.uint8, 1, "Cards in any pile"),
    Field("playing", PACK_SIZE, np.uint8, 1, "The card whose capture is being built"),
    Field("taking", PACK_SIZE, np.uint8, 1, "The cards that it has taken so far"),
    Field("coins", MAX_SIDES, np.uint8, 10, "Diamonds in the pile, by side", 5),
    Field("primiera", MAX_SIDES * SUIT_COUNT, np.uint8, 21, "The best card, by side and suit", 21),
    *side_fields(PACK_SIZE, 3, (20, 2)),
    *seat_fields(MAX_HAND, PACK_SIZE),
)
PREVIEW_COLUMNS = preview_columns(
    PACK_SIZE,
    TWENTIETHS,
    (
        Column("worth", 1, TWENTIETHS, "The move's gain, less a scopa's point", 10),
        Column("coins", 1, 1, "Diamonds that go to the pile", 1),
        Column("primiera", 1, 1, "What the capture adds to the pile's primiera", 10),
    ),
)


@compiled
def _completions(kind: int, table: Counts, part: Counts) -> tuple[Counts, Counts]:
    """The cards in any of the captures that hold `part`, and those in all of them."""
    in_any = 0
    in_all = -1
    capture = next_capture(kind, table, 0)
    while capture:
        if capture & part == part:
            in_any = in_any | capture
            in_all = in_all & capture
        capture = next_capture(kind, table, capture)
    return in_any, in_all & in_any


@implements(family.legal_actions, GAME)
def legal_actions(game: Game) -> int:
    if game.to_move == NOBODY:
        return 0
    if game.playing == NO_KIND:
        return counts_of(game, game.hands[unsigned(game.to_move)])
    return _completions(game.playing, counts_of(game, game.table), game.taking)[0] & ~game.taking


@compiled
def _after_action(game: Game, action: int) -> tuple[int, Counts]:
    """The card being played, and those that it is then known to take."""
    if game.playing == NO_KIND:
        return action, 0
    return game.playing, game.taking | 1 << action


@implements(family.apply_action, GAME)
def apply_action(game: Game, action: int) -> bool:
    kind, part = _after_action(game, action)
    in_any, in_all = _completions(kind, counts_of(game, game.table), part)
    if in_any != in_all:
        game.playing = kind
        game.taking = in_all
        return False
    make_move_of_kinds(game, kind, in_all)
    return True


@implements(family.richest_move, GAME)
def richest_move(game: Game, action: int, work: Work) -> tuple[int, Counts]:
    kind, part = _after_action(game, action)
    return kind, richest_with(game, kind, counts_of(game, game.table), part)


@implements(family.write_mask, GAME)
def write_mask(game: Game, actions: int, mask: Array) -> None:
    write_bits(actions, mask, PACK_SIZE)


@implements(family.write_observation, GAME)
def write_observation(game: Game, seat: int, out: Any, row: int) -> None:
    hand = counts_of(game, game.hands[unsigned(seat)])
    table = counts_of(game, game.table)
    if game.playing != NO_KIND and seat == game.to_move:
        hand = hand & ~(1 << game.playing)
        table = table & ~game.taking
        out.playing[row, game.playing] = 1
        write_counts(game, game.taking, out.taking[row])
    write_counts(game, hand, out.hand[row])
    write_counts(game, table, out.table[row])
    write_counts(game, counts_of(game, game.seen), out.seen[row])
    write_sides_and_seats(game, seat, out, row)
    for place in range(unsigned(game.sides)):
        pile = counts_of(game, game.piles[unsigned(side_of(game, seat))])
        out.coins[row, place] = count_bits(pile & COINS)
        for suit in range(SUIT_COUNT):
            out.primiera[row, SUIT_COUNT * place + suit] = best_of_suit(pile, suit)
        seat = next_seat(game, seat)


@implements(family.write_own_preview, GAME)
def write_own_preview(game: Game, kind: int, taken: Counts, row: Any) -> None:
    if taken:
        won = taken | 1 << kind
        pile = counts_of(game, game.piles[side_of(game, game.to_move)])
        row.worth = min(worth(game, won), BYTE_LIMIT)
        row.coins = count_bits(won & COINS)
        for suit in range(SUIT_COUNT):
            row.primiera += best_of_suit(pile | won, suit) - best_of_suit(pile, suit)
