"""The champion's Q-values and its critic's predictions, for an array of games."""

from tablanette_env.engine.api import NOBODY, Game
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from ...nn.compiled.belief import update_from_history
from ...nn.compiled.policy import compute_q_values
from ...nn.compiled.positions import Context
from ...nn.compiled.value import predict_scores


@kernel
def list_q_values(
    context: Context, games: Array, beliefs: Array, starts: Array, moves: Array
) -> None:
    """Fill MOVE `moves`, and (games + 1,) `starts` with each game's first entry in them.

    `beliefs` is (seats, BELIEF_SIZE) scratch.
    """
    scratch = context.scratch[0]
    starts[0] = 0
    for index in range(len(games)):
        game = games[index]
        _infer(context, game, beliefs, game.to_move)
        listed = compute_q_values(context.net, game, beliefs, scratch, context.work[0])
        for number in range(listed):
            moves[starts[index] + number] = scratch.moves[number]
        starts[index + 1] = starts[index] + listed


@kernel
def predict_points(context: Context, games: Array, positions: Array, points: Array) -> None:
    """Fill (games, sides) `points`. `positions` is (1,) POSITION scratch."""
    position = positions[0]
    for index in range(len(games)):
        position.game = games[index]
        _infer(context, position.game, position.beliefs, NOBODY)
        predict_scores(context.net, position, context.work[0])
        for side in range(position.game.sides):
            points[index, side] = position.points[side]


@compiled
def _infer(context: Context, game: Game, beliefs: Array, skipped: int) -> None:
    beliefs[:] = 0
    if context.scratch[0].believes and game.to_move != NOBODY:
        update_from_history(context.net, game, beliefs, skipped, context.work[0])
