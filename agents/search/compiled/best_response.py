"""The kernels of the best-response search, each on a batch of games."""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import NOBODY, Game, list_moves
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from ...nn.compiled.champion import Net
from ...nn.compiled.positions import CAPTURES_LISTED
from ...nn.compiled.value import margin_of, predict_scores
from .determinizations import list_cards


@kernel
def take_back(games: Array, number: int, earlier: Array, work: Array) -> None:
    """Turn `earlier`, a copy of `games`, into their positions before move `number` of this batch.

    Each deal is played again from its start, so that its scores are as they were too.
    """
    deck = work[0].deck
    for index in range(len(games)):
        game = games[index]
        past = earlier[index]
        laid = list_cards(game.buried & ~game.shown, deck)
        laid += list_cards(game.opening, deck[laid:])
        laid += list_cards(game.pack & ~(game.buried | game.opening), deck[laid:])
        list_cards(game.shown, deck[laid:])
        engine.open_deal(past, deck)
        for move in range(number + 1):
            if past.to_move == NOBODY:
                _deal_as_played(game, past)
            if move < number:
                engine.make_move(past, game.played[move] + 0, game.captured[move])
        for place in range(len(game.stock)):
            past.stock[place] = game.stock[place]


@compiled
def _deal_as_played(game: Game, past: Game) -> None:
    """Give each seat the batch that it played from here in `game`, or still holds there."""
    end = past.moves_made + past.players * engine.next_batch_size(past)
    engine.deal_batch(past)
    for seat in range(past.players):
        past.hands[seat] = game.hands[seat] if end > game.moves_made else 0
    for move in range(past.moves_made, min(end, game.moves_made)):
        past.hands[(past.to_move + move) % past.players] |= engine.only(game.played[move] + 0)


@kernel
def has_made(games: Array, kind: int, taken: int, agrees: Array) -> None:
    """Fill (games,) bool `agrees`: whether the latest move was this one, suits aside."""
    for index in range(len(games)):
        game = games[index]
        card = game.played[game.moves_made - 1] + 0
        captured = game.captured[game.moves_made - 1]
        agrees[index] = engine.kind_of(card) == kind and engine.counts_of(captured) == taken


@kernel
def list_all_moves(games: Array, moves: Array, counts: Array, work: Array) -> None:
    """Put each game's moves into MOVE `moves`, one game's after another's, and count them."""
    filled = 0
    for index in range(len(games)):
        counts[index] = list_moves(games[index], CAPTURES_LISTED, moves[filled:], work[0])[0]
        filled += counts[index]


@kernel
def make_moves(games: Array, moves: Array) -> None:
    for index in range(len(games)):
        engine.make_move_of_kinds(games[index], moves[index].kind, moves[index].taken)


@kernel
def predict_margins(
    net: Net, games: Array, side: int, position: Array, margins: Array, work: Array
) -> None:
    """Of games between two batches, or at their end. `position` is (1,) POSITION scratch."""
    for index in range(len(games)):
        position[0].game = games[index]
        predict_scores(net, position[0], work[0])
        margins[index] = margin_of(games[index], position[0].points, side)
