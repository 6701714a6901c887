"""Beginning a deal, and laying hidden cards out afresh."""

from ..jit.arrays import Array
from ..jit.bits import count_bits
from ..jit.compiler import compiled
from . import family
from .cards import Cards, only
from .matches import EVENT_COUNT
from .seats import MAX_SEATS, MAX_SIDES, NOBODY, Game
from .state import NO_KIND


@compiled
def clear_capture(game: Game) -> None:
    game.playing = NO_KIND
    game.taking = game.open_sums = 0


@compiled
def open_deal(game: Game, deck: Array) -> None:
    """Begin deal `deal_number` with the opening table. The next of `deck` become the stock."""
    for seat in range(MAX_SEATS):
        game.hands[seat] = 0
    for side in range(MAX_SIDES):
        game.piles[side] = 0
        for event in range(EVENT_COUNT):
            game.tally[event, side] = 0
    for move in range(len(game.stock)):
        game.played[move] = 0
        game.captured[move] = 0
    game.table = game.seen = game.buried = game.shown = game.last_sweep = game.moves_made = 0
    game.to_move = game.last_capturer = NOBODY
    clear_capture(game)
    game.dealer = (game.deal_number + game.players - 1) % game.players
    family.lay_opening(game, deck)
    game.opening, game.stock_size = game.table, family.deal_length(game)


@compiled
def unseen_cards(game: Game, seat: int) -> Cards:
    """The cards whose place `seat` does not know."""
    return family.all_cards(game) & ~(game.hands[seat] | game.table | game.seen | game.buried)


@compiled
def is_fully_observed(game: Game) -> bool:
    """Whether nothing is hidden any more: two players are in the last batch of the whole pack."""
    return game.players == 2 and game.stock_size == 0 and family.undealt(game) == 0


@compiled
def lay_out_unseen(game: Game, seat: int, cards: Array) -> None:
    """Put the cards unseen by `seat` in the order of `cards`: other hands by seat, then stock.

    Any that are left are never dealt. Whatever else could give the true cards away is erased.
    """
    laid = 0
    for other in range(game.players):
        if other != seat:
            unknown = count_bits(game.hands[other] & ~game.buried)
            game.hands[other] &= game.buried
            for _ in range(unknown):
                game.hands[other] |= only(cards[laid] + 0)
                laid += 1
    for position in range(len(game.stock)):
        if position < len(game.stock) - game.stock_size:
            game.stock[position] = 0
        elif laid < len(cards):  # what remains after these are the buried cards
            game.stock[position] = cards[laid]
            laid += 1
    game.deck_key = game.match_number = 0
    clear_capture(game)


@compiled
def moves_in_batch(game: Game) -> int:
    whole_batch = game.players * game.batch_size
    moves = (family.deal_length(game) - game.stock_size - 1) % whole_batch + 1
    for seat in range(game.players):
        moves -= count_bits(game.hands[seat])
    return moves if moves < game.moves_made else game.moves_made
