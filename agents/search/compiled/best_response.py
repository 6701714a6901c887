"""The heuristic's part in the search probe: each kernel works on an array of games."""

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import Game, RolloutWeights, Work, family
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from .rollout_policy import evaluate_leaf
from .rollouts import list_scored_moves


@kernel
def score_all_moves(
    games: Array, per_card: int, weights: RolloutWeights, moves: Array, counts: Array, work: Array
) -> None:
    """Put each game's moves into MOVE `moves`, one game's after another's, and count them."""
    filled = 0
    for index in range(len(games)):
        counts[index] = list_scored_moves(games[index], per_card, weights, moves[filled:], work[0])
        filled += counts[index]


@kernel
def estimate_margins(
    games: Array,
    side: int,
    without_tempo: RolloutWeights,
    tempo: float,
    margins: Array,
    work: Array,
) -> None:
    """Of games between two batches, or at their end.

    The next leader's gain is averaged over its hands, as a plan must not depend on the stock.
    """
    for index in range(len(games)):
        game = games[index]
        margins[index] = evaluate_leaf(game, side, without_tempo, work[0])
        if not engine.deal_is_over(game):
            leader = engine.next_seat(game, game.dealer)
            sign = 1.0 if engine.side_of(game, leader) == side else -1.0 / (game.sides - 1)
            margins[index] += sign * tempo * _expected_gain(game, work[0])


@compiled
def _expected_gain(game: Game, work: Work) -> float:
    """In points, of the best first move of the next batch."""
    unseen = family.counts_of(game, engine.unseen_cards(game, game.dealer))
    hand = engine.drawn_from(game, unseen, engine.next_batch_size(game))
    row = engine.cached_replies(game, family.table_now(game), work)
    return engine.sum_replies(game, hand, row, work).gain / (engine.gain_unit(game) * hand.hands)
