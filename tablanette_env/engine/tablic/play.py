"""Whole moves: whether one is legal, what it does, and how the deal ends."""

from ...jit.bits import unsigned
from ...jit.compiler import compiled
from ..cards import Cards, only
from ..matches import SWEEP_POINTS, SWEEPS, award, score
from ..seats import NOBODY, Game, next_seat, side_of
from .captures import is_capture
from .cardsets import Counts, counts_of, kind_of, lowest_card, lowest_cards
from .dealing import clear_capture
from .groups import capturing_kinds
from .scoring import add_to_pile, award_points_for_cards, is_sweeping_jack, sweep_bonus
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
    kind, table = kind_of(card), counts_of(game.table)
    if captured:
        return LEGAL if is_capture(game, kind, table, counts_of(captured), work) else NOT_A_CAPTURE
    is_bound = game.must_capture and (capturing_kinds(game, table) >> kind) & 1
    return MUST_CAPTURE if is_bound else LEGAL


@compiled
def make_move(game: Game, card: int, captured: Cards) -> None:
    """Make a legal move. If it ends a batch, nobody is to move until the next one is dealt."""
    seat, number = unsigned(game.to_move), unsigned(game.moves_made)
    game.played[number], game.captured[number], game.moves_made = card, captured, number + 1
    game.hands[seat] &= ~only(card)
    clear_capture(game)
    from_last_batch = seat == game.dealer and game.stock_size == 0
    if game.jacks_due and from_last_batch and is_sweeping_jack(game, kind_of(card)):
        game.jacks_due -= 1

    if captured:
        _capture(game, seat, card, captured)
    else:
        game.table |= only(card)

    game.to_move = seat = next_seat(game, seat)
    if game.hands[seat] == 0:
        game.to_move = NOBODY
        if game.stock_size == 0:
            _end_deal(game, captured != 0)


@compiled
def make_move_of_kinds(game: Game, kind: int, taken: Counts) -> None:
    """Make a legal move with the lowest suits of these kinds."""
    card = lowest_card(game.hands[unsigned(game.to_move)], kind)
    make_move(game, card, lowest_cards(game.table, taken) if taken else 0)


@compiled
def _capture(game: Game, seat: int, card: int, captured: Cards) -> None:
    side = unsigned(side_of(game, seat))
    game.table &= ~captured
    add_to_pile(game, side, captured | only(card))
    game.last_capturer = seat
    game.last_sweep = 0 if game.table else sweep_bonus(game, kind_of(card), counts_of(captured))
    if game.last_sweep:
        award(game, SWEEPS, side, 1)
        award(game, SWEEP_POINTS, side, game.last_sweep)


@compiled
def _end_deal(game: Game, last_card_captured: bool) -> None:
    is_void = game.last_tabla == LAST_CAPTURE_VOID or (
        game.last_tabla == LAST_CARD_VOID and last_card_captured
    )
    if game.last_sweep and is_void:
        award(game, SWEEPS, game.last_capturer % game.sides, -1)
        award(game, SWEEP_POINTS, game.last_capturer % game.sides, -game.last_sweep)
    game.last_sweep = 0

    heir = game.dealer if game.leftovers_to_dealer else game.last_capturer
    if heir != NOBODY:
        add_to_pile(game, heir % game.sides, game.table)
        game.table = 0
    award_points_for_cards(game)
    for side in range(game.sides):
        game.totals[side] += score(game.tally, side)
