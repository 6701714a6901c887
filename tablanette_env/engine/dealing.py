"""Shuffling, and dealing batches from the stock."""

from ..jit.arrays import Array
from ..jit.compiler import compiled, kernel
from ..jit.streams import below, random_word
from .cards import only
from .seats import NOBODY, Game, next_seat


@compiled
def deal_key(key: int, match_number: int, deal_number: int) -> int:
    """The key of one deal's own stream. How long earlier matches lasted plays no part in it."""
    return random_word(random_word(key, match_number), deal_number)


@compiled
def shuffle(key: int, pack: Array, deck: Array) -> None:
    """Write a shuffled pack into the start of `deck`, by the inside-out Fisher-Yates method."""
    for position in range(len(pack)):
        shuffle_in(key, pack[position], position, deck)


@compiled
def shuffle_in(key: int, card: int, position: int, deck: Array) -> None:
    """One step of a shuffle: add a card to those that `deck` has before `position`."""
    other = below(random_word(key, position), position + 1)
    deck[position] = deck[other]
    deck[other] = card


@compiled
def next_shuffle(key: int) -> int:
    """The key for a redeal. Its word is clear of those for the shuffle and the learner's seat."""
    return random_word(key, 65)


@compiled
def next_batch_size(game: Game) -> int:
    share = game.stock_size // game.players
    return share if share < game.batch_size else game.batch_size


@compiled
def deal_batch(game: Game) -> None:
    """Give every seat a batch from the stock: the leader first, the dealer last."""
    batch = next_batch_size(game)
    seat = game.to_move = next_seat(game, game.dealer)
    for _ in range(game.players):
        hand = 0
        top = len(game.stock) - game.stock_size
        for position in range(top, top + batch):
            hand |= only(game.stock[position] + 0)
        game.hands[seat] |= hand
        game.stock_size -= batch
        seat = next_seat(game, seat)


@compiled
def deal_batch_if_due(game: Game) -> None:
    if game.to_move == NOBODY and game.stock_size:
        deal_batch(game)


@kernel
def deal_batches(games: Array, where: Array) -> None:
    for row in range(len(where)):
        deal_batch_if_due(games[where[row]])
