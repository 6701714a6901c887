"""Laying the opening table, and laying hidden cards out afresh."""

from ...jit.arrays import Array
from ...jit.bits import count_bits, lowest_bit
from ...jit.compiler import compiled
from ..cards import Cards, only
from ..matches import EVENT_COUNT
from ..seats import MAX_SEATS, MAX_SIDES, NOBODY, Game
from .cardsets import ALL_CARDS, PACK_SIZE, kind_of
from .scoring import is_sweeping_jack
from .state import DEAL_LENGTH, NO_KIND, OPENING_SIZE


@compiled
def clear_capture(game: Game) -> None:
    game.playing = NO_KIND
    game.taking = game.open_sums = 0


@compiled
def open_deal(game: Game, deck: Array) -> None:
    """Begin deal `deal_number` with the opening table. The rest of `deck` becomes the stock."""
    _clear_deal(game)
    game.dealer = (game.deal_number + game.players - 1) % game.players
    drawn = 0
    while count_bits(game.table) < OPENING_SIZE:
        card = deck[drawn] + 0
        drawn += 1
        if is_sweeping_jack(game, kind_of(card)):
            game.buried |= only(card)
        else:
            game.table |= only(card)
    game.opening = game.table
    game.jacks_due = count_bits(game.buried)
    for position in range(drawn, PACK_SIZE):
        game.stock[position - drawn] = deck[position]
    _bury(game)
    game.stock_size = DEAL_LENGTH


@compiled
def _clear_deal(game: Game) -> None:
    for seat in range(MAX_SEATS):
        game.hands[seat] = 0
    for side in range(MAX_SIDES):
        game.piles[side] = 0
        for event in range(EVENT_COUNT):
            game.tally[event, side] = 0
    for move in range(DEAL_LENGTH):
        game.played[move] = 0
        game.captured[move] = 0
    game.table = game.seen = game.buried = game.last_sweep = game.moves_made = 0
    game.to_move = game.last_capturer = NOBODY
    clear_capture(game)


@compiled
def _bury(game: Game) -> None:
    # The dealer gets all the buried jacks at once, so their order is of no consequence.
    jacks = game.buried
    while jacks:
        game.stock[DEAL_LENGTH - count_bits(jacks)] = lowest_bit(jacks)
        jacks &= jacks - 1


@compiled
def unseen_cards(game: Game, seat: int) -> Cards:
    """The cards whose place `seat` does not know."""
    return ALL_CARDS & ~(game.hands[seat] | game.table | game.seen | game.buried)


@compiled
def lay_out_unseen(game: Game, seat: int, cards: Array) -> None:
    """Put the cards unseen by `seat` in the order of `cards`: other hands by seat, then stock.

    Whatever else could give the true cards away is erased.
    """
    laid = 0
    for other in range(game.players):
        if other != seat:
            unknown = count_bits(game.hands[other] & ~game.buried)
            game.hands[other] &= game.buried
            for _ in range(unknown):
                game.hands[other] |= only(cards[laid] + 0)
                laid += 1
    for position in range(DEAL_LENGTH):
        if position < DEAL_LENGTH - game.stock_size:
            game.stock[position] = 0
        elif laid < len(cards):  # what remains after these are the buried jacks
            game.stock[position] = cards[laid]
            laid += 1
    game.deck_key = game.match_number = 0
    clear_capture(game)
