"""The pack, the opening table, and the cards that all know to be at the bottom of the stock."""

from ...jit.arrays import Array
from ...jit.bits import count_bits, lowest_bit, unsigned
from ...jit.compiler import compiled, implements
from .. import family
from ..cards import Cards, only
from ..cardsets import JACK, PACK, Counts, every, kind_of, one
from ..dealing import shuffle_in
from ..seats import Game
from .scoring import is_sweeping_jack
from .state import GAME, LONGEST_DEAL


@implements(family.all_cards, GAME)
def all_cards(game: Game) -> Cards:
    return game.pack


@implements(family.deal_length, GAME)
def deal_length(game: Game) -> int:
    return int(game.deal_length) + 0


@implements(family.undealt, GAME)
def undealt(game: Game) -> int:
    return int(game.undealt) + 0


@implements(family.shuffle_pack, GAME)
def shuffle_pack(game: Game, key: int, deck: Array) -> None:
    pack = game.pack
    shuffled = 0
    for place in range(len(PACK)):
        if pack & only(PACK[place] + 0):
            shuffle_in(key, PACK[place], shuffled, deck)
            shuffled += 1


@implements(family.lay_opening, GAME)
def lay_opening(game: Game, deck: Array) -> None:
    drawn = 0
    while count_bits(game.table) < game.opening_size:
        card = deck[drawn] + 0
        drawn += 1
        if is_sweeping_jack(game, kind_of(card)):
            game.buried |= only(card)
        else:
            game.table |= only(card)
    top = LONGEST_DEAL - game.deal_length
    for position in range(game.deal_length - count_bits(game.buried)):
        game.stock[unsigned(top + position)] = deck[unsigned(drawn + position)]
    # The dealer gets all the buried jacks at once, so their order is of no consequence.
    jacks = game.buried
    game.jacks_due = count_bits(game.buried)
    game.shown_due = 0
    while jacks:
        game.stock[LONGEST_DEAL - count_bits(jacks)] = lowest_bit(jacks)
        jacks &= jacks - 1
    if game.show_bottom and not game.buried:
        bottom = game.stock[LONGEST_DEAL - 1] + 0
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
