"""Whole moves: whether one is legal, what it does, and how the deal ends."""

from ..jit.bits import unsigned
from ..jit.compiler import compiled
from . import family
from .cards import Cards, only
from .cardsets import Counts
from .matches import SWEEP_POINTS, SWEEPS, award, score
from .opening import clear_capture
from .scoring import add_to_pile, award_final_points, sweep_bonus
from .seats import NOBODY, Game, next_seat, side_of
from .state import LAST_CAPTURE_VOID, LAST_CARD_VOID
from .workspace import Work

LEGAL, NO_TURN, NOT_IN_HAND, NOT_ON_TABLE, MUST_CAPTURE, NOT_A_CAPTURE = range(6)


@compiled
def judge_move(game: Game, card: int, captured: Cards, work: Work) -> int:
    """LEGAL, or what is wrong with the move."""
    if game.to_move == NOBODY:
        return NO_TURN
    if game.hands[game.to_move] & only(card) == 0:
        return NOT_IN_HAND
    if captured & ~game.table:
        return NOT_ON_TABLE
    kind = family.kind_of(game, card)
    table = family.table_now(game)
    if captured:
        taken = family.counts_of(game, captured)
        return LEGAL if family.is_capture(game, kind, table, taken, work) else NOT_A_CAPTURE
    is_bound = game.must_capture and (family.capturing_kinds(game, table) >> kind) & 1
    return MUST_CAPTURE if is_bound else LEGAL


@compiled
def make_move(game: Game, card: int, captured: Cards) -> None:
    """Make a legal move. If it ends a batch, nobody is to move until the next one is dealt."""
    seat = unsigned(game.to_move)
    number = unsigned(game.moves_made)
    game.played[number] = card
    game.captured[number] = captured
    game.hands[seat] &= ~only(card)
    clear_capture(game)
    family.note_card(game, seat, card)
    if captured:
        _capture(game, seat, card, captured)
    else:
        game.table |= only(card)
    game.moves_made = number + 1
    game.to_move = seat = next_seat(game, seat)
    if game.hands[seat] == 0:
        game.to_move = NOBODY
        if game.stock_size == 0:
            _end_deal(game, captured != 0)


@compiled
def make_move_of_kinds(game: Game, kind: int, taken: Counts) -> None:
    """Make a legal move with the lowest suits of these kinds."""
    card = family.lowest_card(game, game.hands[unsigned(game.to_move)], kind)
    make_move(game, card, family.lowest_cards(game, game.table, taken) if taken else 0)


@compiled
def _capture(game: Game, seat: int, card: int, captured: Cards) -> None:
    side = unsigned(side_of(game, seat))
    game.last_capturer = seat
    game.last_sweep = 0
    if captured == game.table:
        game.last_sweep = sweep_bonus(game, family.kind_of(game, card), family.table_now(game))
    game.table &= ~captured
    add_to_pile(game, side, captured | only(card))
    if game.last_sweep:
        award(game, SWEEPS, side, 1)
        award(game, SWEEP_POINTS, side, game.last_sweep)


@compiled
def _voids_last_sweep(game: Game, by_last_card: bool) -> bool:
    """Whether the deal's last capture scores no bonus."""
    if game.last_tabla == LAST_CARD_VOID:
        return by_last_card
    return game.last_tabla == LAST_CAPTURE_VOID


@compiled
def is_sweep_void(game: Game, cards_left: int) -> bool:
    """Whether a sweep by the first of these cards is sure to be void, as no capture can follow."""
    return 0 < cards_left <= 2 and _voids_last_sweep(game, cards_left == 1)


@compiled
def _end_deal(game: Game, last_card_captured: bool) -> None:
    if game.last_sweep and _voids_last_sweep(game, last_card_captured):
        award(game, SWEEPS, game.last_capturer % game.sides, -1)
        award(game, SWEEP_POINTS, game.last_capturer % game.sides, -game.last_sweep)
    game.last_sweep = 0

    heir = game.dealer if game.leftovers_to_dealer else game.last_capturer
    if heir != NOBODY:
        add_to_pile(game, heir % game.sides, game.table)
        game.table = 0
    award_final_points(game)
    for side in range(game.sides):
        game.totals[side] += score(game.tally, side)
