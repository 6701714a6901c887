"""The kernels of a search with any agent, for every family: each works on an array of games."""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import NOBODY, Game, RolloutWeights, family, moves_in_batch
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import random_word

from .determinizations import list_cards, shuffle_from
from .rollout_policy import evaluate_leaf, roll_out


@kernel
def make_moves(games: Array, moves: Array) -> None:
    """A legal MOVE record in each game."""
    for index in range(len(games)):
        engine.make_move_of_kinds(games[index], moves[index].kind, moves[index].taken)


@kernel
def finish_rollouts(
    games: Array, side: int, weights: RolloutWeights, margins: Array, work: Array
) -> None:
    """The rollout policy plays what is left of each batch, and the side's margin is estimated."""
    for index in range(len(games)):
        roll_out(games[index], weights, work[0])
        margins[index] = evaluate_leaf(games[index], side, weights, work[0])


@kernel
def count_hands(games: Array, seat: int, hands: Array) -> None:
    """Fill (games,) int64 `hands` with the seat's `Counts`."""
    for index in range(len(games)):
        hands[index] = family.counts_of(games[index], games[index].hands[seat])


@kernel
def shuffle_unseen(games: Array, first_seat: int, key: int, cards: Array) -> None:
    """Deal afresh what the seat to move cannot see, but for the hands of seats below `first_seat`.

    `cards` is (52,) uint8 scratch.
    """
    for index in range(len(games)):
        game = games[index]
        unseen = engine.unseen_cards(game, game.to_move)
        kept = 0
        for seat in range(first_seat):
            kept += list_cards(game.hands[seat] & unseen, cards[kept:])
            unseen &= ~game.hands[seat]
        order = cards[: kept + list_cards(unseen, cards[kept:])]
        shuffle_from(order, kept, random_word(key, index))
        engine.lay_out_unseen(game, game.to_move, order)


@kernel
def take_back_moves(games: Array) -> None:
    """Put the first game's cards where they were before its first move. Its scores stay."""
    game = games[0]
    game.playing = engine.NO_KIND
    game.taking = game.open_sums = game.last_sweep = 0
    while game.moves_made:
        if moves_in_batch(game) == 0:
            _take_back_batch(game)
        game.moves_made -= 1
        game.to_move = (game.to_move - 1) % game.players
        card = engine.only(game.played[game.moves_made] + 0)
        captured = game.captured[game.moves_made]
        game.played[game.moves_made] = 0
        game.captured[game.moves_made] = 0
        game.hands[game.to_move] |= card
        game.table = (game.table | captured) & ~card
        if captured:
            game.seen &= ~(captured | card)
            game.piles[engine.side_of(game, game.to_move)] &= ~(captured | card)
            game.last_capturer = NOBODY


@compiled
def _take_back_batch(game: Game) -> None:
    """The dealer's cards go back first, and of those the buried ones."""
    for turn in range(game.players):
        seat = (game.dealer - turn) % game.players
        _put_on_stock(game, game.hands[seat] & game.buried)
        _put_on_stock(game, game.hands[seat] & ~game.buried)
        game.hands[seat] = 0


@compiled
def _put_on_stock(game: Game, cards: engine.Cards) -> None:
    game.stock_size += count_bits(cards)
    list_cards(cards, game.stock[len(game.stock) - game.stock_size :])


@kernel
def replay_moves(games: Array, positions: Array, moves: Array) -> None:
    """From `positions[0]`, make the first game's moves again, and note each as a MOVE record.

    `positions` gets the position before each move, and then the one after the last.
    """
    game = games[0]
    for number in range(game.moves_made):
        card = game.played[number] + 0
        moves[number].kind = family.kind_of(game, card)
        moves[number].taken = family.counts_of(game, game.captured[number])
        positions[number + 1] = positions[number]
        engine.make_move(positions[number + 1], card, game.captured[number])
        engine.deal_batch_if_due(positions[number + 1])
