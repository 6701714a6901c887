"""The opening table, and the cards that all know to be at the bottom of the stock."""

from ...jit.arrays import Array
from ...jit.bits import count_bits, lowest_bit
from ...jit.compiler import compiled, implements
from .. import family
from ..cards import only
from ..cardsets import JACK, PACK_SIZE, Counts, every, kind_of, one
from ..seats import Game
from .scoring import is_sweeping_jack
from .state import DEAL_LENGTH, GAME, OPENING_SIZE


@implements(family.lay_opening, GAME)
def lay_opening(game: Game, deck: Array) -> None:
    drawn = 0
    while count_bits(game.table) < OPENING_SIZE:
        card = deck[drawn] + 0
        drawn += 1
        if is_sweeping_jack(game, kind_of(card)):
            game.buried |= only(card)
        else:
            game.table |= only(card)
    for position in range(drawn, PACK_SIZE):
        game.stock[position - drawn] = deck[position]
    # The dealer gets all the buried jacks at once, so their order is of no consequence.
    jacks = game.buried
    game.jacks_due = count_bits(game.buried)
    game.shown_due = 0
    while jacks:
        game.stock[DEAL_LENGTH - count_bits(jacks)] = lowest_bit(jacks)
        jacks &= jacks - 1
    if game.show_bottom and not game.buried:
        bottom = game.stock[DEAL_LENGTH - 1] + 0
        game.buried = game.shown = only(bottom)
        game.shown_due = one(kind_of(bottom))


@implements(family.note_card, GAME)
def note_card(game: Game, seat: int, card: int) -> None:
    """A card of the same kind stands for one that is due, as actions choose no suits."""
    if game.buried and seat == game.dealer and game.stock_size == 0:
        game.jacks_due -= game.jacks_due > 0 and kind_of(card) == JACK
        game.shown_due &= ~every(kind_of(card))


@compiled
def cards_due(game: Game) -> Counts:
    """Those that the dealer is known to hold in the last batch, and is yet to play."""
    return game.jacks_due * one(JACK) + game.shown_due
