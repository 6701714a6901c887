"""Replays the deal's public history, to find the likelihood of each seat's moves.

The hands of earlier batches are known by now, so those moves are evidence of a seat's opponent
type alone. The moves of this batch are evidence of its type and its hand together.
"""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import CARDS, MAX_SEATS, NOBODY, Cards, Counts, Game, moves_in_batch
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled, kernel

from ...nn.compiled.champion import copy_into
from ...nn.compiled.policy import advance
from ...nn.compiled.positions import TYPES, Context, Position
from .opponent_types import ALL_TYPES, compute_terms, move_probability

LIKELIHOOD_EXPONENT = 0.75  # tempers each move's likelihood, as no opponent type is exact
_SWITCH = 0.03  # the probability that a seat changes its type between batches
_LARGEST_TABLE = 12  # on which a move counts as evidence. A larger one would take too long.


@kernel
def replay(context: Context, games: Array, history: Array, type_probs: Array) -> None:
    """Fill `history` with the position before each move, and then the present one.

    It needs one more POSITION as scratch. (seats, TYPES) `type_probs` goes from the prior to the
    posterior at the start of this batch.
    """
    game = games[0]
    _rewind(game, history)
    _play_forwards(context, game, history)
    for number in range(game.moves_made - moves_in_batch(game)):
        seat = history[number].game.to_move
        if seat != game.to_move:
            _weigh_move(context, game, history[number], type_probs[seat])
        if history[number + 1].game.stock_size != history[number].game.stock_size:
            for each in range(game.players):
                _allow_for_switch(type_probs[each], context.scratch[0].type_prior)


@compiled
def _rewind(game: Game, history: Array) -> None:
    """Only what the policy reads is taken back: the scores stay as they are now."""
    history[game.moves_made].game = game
    for number in range(game.moves_made - 1, -1, -1):
        history[number].game = history[number + 1].game
        past = history[number].game
        if moves_in_batch(past) == 0:
            for seat in range(past.players):
                past.stock_size += count_bits(past.hands[seat])
                past.hands[seat] = 0
        card = engine.only(game.played[number] + 0)
        captured = game.captured[number]
        past.moves_made, past.to_move = number, (past.to_move - 1) % past.players
        past.hands[past.to_move] |= card
        past.table = (past.table | captured) & ~card
        if captured:
            past.seen &= ~(captured | card)
            past.last_capturer = NOBODY
            past.tally[CARDS, engine.side_of(past, past.to_move)] -= count_bits(captured) + 1


@compiled
def _logged_move(game: Game, number: int) -> tuple[int, Counts]:
    return engine.kind_of(game.played[number] + 0), engine.counts_of(game.captured[number])


@compiled
def _play_forwards(context: Context, game: Game, history: Array) -> None:
    """Fill in what cannot be found backwards."""
    first = history[0]
    spare = history[len(history) - 1]
    first.game.last_sweep = 0
    first.game.jacks_due = count_bits(game.buried & ~game.shown)
    first.game.shown_due = engine.counts_of(game.shown)
    first.beliefs[:] = 0
    for number in range(game.moves_made):
        history[len(history) - 1] = history[number]
        kind, taken = _logged_move(game, number)
        advance(context, spare, kind, taken)
        later = history[number + 1]
        later.game.last_capturer = spare.game.last_capturer
        later.game.last_sweep = spare.game.last_sweep
        later.game.jacks_due = spare.game.jacks_due
        later.game.shown_due = spare.game.shown_due
        for seat in range(MAX_SEATS):
            copy_into(later.beliefs[seat], spare.beliefs[seat])


@compiled
def _allow_for_switch(probs: Array, prior: Array) -> None:
    total = 0.0
    for index in range(TYPES):
        total += probs[index]
    for index in range(TYPES):
        probs[index] = (1 - _SWITCH) * probs[index] / total + _SWITCH * prior[index]


@compiled
def _weigh_move(context: Context, game: Game, past: Position, weights: Array) -> None:
    """Scale each type's weight by the likelihood of the move that `game` logs for `past`."""
    if count_bits(past.game.table) <= _LARGEST_TABLE:
        listed = compute_terms(context, past, ALL_TYPES)
        kind, taken = _logged_move(game, past.game.moves_made)
        for opponent_type in range(TYPES):
            likelihood = move_probability(opponent_type, kind, taken, listed, context.scratch[0])
            weights[opponent_type] *= likelihood**LIKELIHOOD_EXPONENT


@compiled
def weigh_batch(
    context: Context, game: Game, history: Array, seat: int, hand: Cards, weights: Array
) -> int:
    """Scale `weights` by the seat's moves in this batch, had it `hand` now. Returns how many."""
    first = game.moves_made - moves_in_batch(game)
    evaluated = 0
    for number in range(game.moves_made - 1, first - 1, -1):
        if history[number].game.to_move == seat:
            hand |= engine.only(game.played[number] + 0)
            history[number].game.hands[seat] = hand
            _weigh_move(context, game, history[number], weights)
            evaluated += 1
    return evaluated
