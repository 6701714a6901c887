"""The kernels of `search`: moves' heuristic values, and their rollouts in each determinization."""

from tablanette_env.engine.api import (
    Game,
    RolloutWeights,
    Work,
    family,
    list_moves,
    make_move_of_kinds,
    next_hand,
)
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import compiled, kernel

from .rollout_policy import evaluate_leaf, heuristic_value, roll_out


@kernel
def score_moves(
    games: Array, per_card: int, weights: RolloutWeights, moves: Array, work: Array
) -> int:
    return list_scored_moves(games[0], per_card, weights, moves, work[0])


@compiled
def list_scored_moves(
    game: Game, per_card: int, weights: RolloutWeights, moves: Array, work: Work
) -> int:
    """List the moves with their heuristic values, and return their number."""
    table = family.table_now(game)
    hand = family.counts_of(game, game.hands[game.to_move])
    reply = next_hand(game)
    listed, _ = list_moves(game, per_card, moves, work)
    for index in range(listed):
        kind = moves[index].kind
        taken = moves[index].taken
        rest = hand - family.one(game, kind)
        moves[index].value = heuristic_value(game, rest, table, kind, taken, reply, weights, work)
    return listed


@kernel
def evaluate_moves(
    samples: Array, moves: Array, weights: RolloutWeights, values: Array, spare: Array, work: Array
) -> None:
    """Fill (samples, moves) `values` with the mover's margins. `spare` is a (1,) record."""
    for number in range(len(samples)):
        side = samples[number].to_move % samples[number].sides
        for index in range(len(moves)):
            spare[0] = samples[number]
            make_move_of_kinds(spare[0], moves[index].kind, moves[index].taken)
            roll_out(spare[0], weights, work[0])
            values[number, index] = evaluate_leaf(spare[0], side, weights, work[0])
