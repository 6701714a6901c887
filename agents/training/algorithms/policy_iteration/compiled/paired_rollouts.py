"""Plays self-play deals, and collects training samples for the policy, belief and value networks.

At each decision the learner also rolls out close alternative actions, with the same cards and
random key (common random numbers). The noise of the cards then largely cancels in the difference
between the two returns, and that advantage is the target for the difference in Q-values.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import DEAL_LENGTH, LONGEST_DEAL, NOBODY, Game
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.bits import count_bits
from tablanette_env.jit.compiler import compiled, kernel
from tablanette_env.jit.streams import below, random_word

from .....nn.compiled import champion as network
from .....nn.compiled import value
from .....nn.compiled.belief import needs_update
from .....nn.compiled.champion import Net, copy_into, inputs_at
from .....nn.compiled.policy import advance, choose_move
from .....nn.compiled.positions import POSITION, Context, Position, value_scale
from .....nn.compiled.value import margin_of, predict_scores
from .exact_values import Solver, begin_batch, make_exact

MAX_ALTERNATIVES = 4  # rolled out beside one move

POLICY_SAMPLE = np.dtype(
    [
        ("state", np.float32, (network.STATE_INPUTS,)),
        ("moves", np.float32, (2, network.MOVE_INPUTS)),  # the one made, and an alternative
        ("advantage", np.float64),  # the first move's margin less the second's, in scaled points
        ("turn", np.int64),  # in the batch
        ("kind", np.int64),  # of the alternative
        ("taken", np.int64),
    ]
)
BELIEF_SAMPLE = np.dtype(
    [
        ("inputs", np.float32, (network.BELIEF_INPUTS,)),
        ("pool", np.int64),  # `Counts`
        ("hand", np.int64),  # `Counts`
    ],
    align=True,
)
VALUE_SAMPLE = np.dtype(
    [("inputs", np.float32, (network.VALUE_INPUTS,)), ("targets", np.float64, (engine.MAX_SIDES,))]
)
STATS = np.dtype(
    [(name, np.int64) for name in ("policy", "belief", "value", "moves")] + [("margin", np.float64)]
)


class Samples(NamedTuple):
    policy: Array
    belief: Array
    value: Array
    stats: Array  # (1,): how many of each there are, and sums over the deals
    trajectory: Array  # the batch's positions, and one to roll alternatives out in
    deals: int  # that it has room for
    solver: Solver | None  # with None, no kernel is compiled for it


def blank_samples(deals: int, endings: int = 0, solver: Solver | None = None) -> Samples:
    moves = deals * (LONGEST_DEAL + endings * engine.MAX_SEATS * engine.LARGEST_HAND)
    return Samples(
        np.zeros(moves * MAX_ALTERNATIVES, POLICY_SAMPLE),
        np.zeros(moves, BELIEF_SAMPLE),
        np.zeros(2 * moves, VALUE_SAMPLE),
        np.zeros(1, STATS),
        np.zeros(engine.MAX_SEATS * engine.LARGEST_HAND + 3, POSITION),
        deals,
        solver,
    )


class RolloutParams(NamedTuple):
    temperature: float  # of the learner's own play, in scaled points
    alternative_temperature: float  # one whose Q-value is this far behind is tried 1/e as often
    min_probability: float  # of trying any alternative
    horizon: int  # moves after which a rollout bootstraps from the all-seeing critic
    td_lambda: float
    endings: int = 0  # further times that each deal's last batch is played, dealt afresh


@kernel
def collect_samples(
    context: Context, rules: Array, key: int, params: RolloutParams, samples: Samples
) -> None:
    """Add to `samples`, whose `stats` start at 0. `rules` is a blank (1,) GAME."""
    start = samples.trajectory[0]
    context.scratch[0].temperature[:] = params.temperature
    for deal in range(samples.deals):
        word = random_word(key, deal)
        start.game = rules[0]
        _start_deal(context, start.game, word)
        endings = params.endings
        while start.game.stock_size:
            is_extra = endings > 0 and _is_last_batch(start.game)
            batch_key = random_word(word, 4 + endings if is_extra else 1)
            end = _play_batch(context, batch_key, params, samples)
            if is_extra:
                _shuffle_stock(start.game, random_word(batch_key, DEAL_LENGTH))
                endings -= 1
            else:
                samples.trajectory[0] = samples.trajectory[end]
        side = below(random_word(word, 2), start.game.sides)
        samples.stats[0].margin += margin_of(start.game, start.points, side)


@compiled
def _is_last_batch(game: Game) -> bool:
    return game.stock_size == game.players * engine.next_batch_size(game)


@compiled
def _shuffle_stock(game: Game, key: int) -> None:
    """Buried jacks stay at the bottom."""
    first = LONGEST_DEAL - game.stock_size
    for place in range(first + 1, LONGEST_DEAL - count_bits(game.buried)):
        other = first + below(random_word(key, place), place - first + 1)
        game.stock[place], game.stock[other] = game.stock[other], game.stock[place]


@compiled
def _start_deal(context: Context, game: Game, word: int) -> None:
    deck = context.work[0].deck
    engine.family.shuffle_pack(game, random_word(word, 0), deck)
    engine.open_deal(game, deck)


@compiled
def _uniform(key: int, index: int) -> float:
    return below(random_word(key, index), 1 << 15) / (1 << 15)


@compiled
def _play_batch(context: Context, key: int, params: RolloutParams, samples: Samples) -> int:
    """From `trajectory[0]`, which waits for its cards. Returns where the batch's end is left."""
    learner = context.net
    scratch = context.scratch[0]
    work = context.work[0]
    trajectory = samples.trajectory
    stats = samples.stats[0]
    first_pair = stats.policy
    turn = 1
    trajectory[1] = trajectory[0]
    engine.deal_batch(trajectory[1].game)
    begin_batch(samples.solver, random_word(key, -1))
    while trajectory[turn].game.to_move != NOBODY:
        position = trajectory[turn]
        game = position.game
        seat = position.game.to_move
        listed, chosen = choose_move(context, position, key)
        stats.moves += 1
        first = stats.policy
        _add_pairs(context, listed, chosen, key + 1 + game.moves_made, params, samples)
        for number in range(first, stats.policy):
            samples.policy[number].turn = turn
        predict_scores(learner, position, work)
        make_exact(position, samples.solver, work)
        trajectory[turn + 1] = position
        turn += 1
        advance(context, trajectory[turn], scratch.moves[chosen].kind, scratch.moves[chosen].taken)
        if scratch.believes:
            _add_belief_sample(learner, trajectory[turn].game, seat, samples)

    predict_scores(learner, trajectory[turn], work)
    for number in range(first_pair, stats.policy):
        _estimate_advantage(context, samples.policy[number], key, params, samples)
    for earlier in range(turn - 1, -1, -1):
        later = trajectory[earlier + 1]
        _add_value_sample(trajectory[earlier], later, params.td_lambda, samples, work)
    return turn


@compiled
def _add_pairs(
    context: Context, listed: int, chosen: int, key: int, params: RolloutParams, samples: Samples
) -> None:
    """Pair the chosen move with some alternatives. The caller fills in the rest."""
    net = context.net
    moves = context.scratch[0].moves
    stats = samples.stats[0]
    end = stats.policy + MAX_ALTERNATIVES
    first = below(random_word(key, listed), listed)  # so that the limit favours no move
    for step in range(listed):
        number = (first + step) % listed
        behind = min(0.0, moves[number].value - moves[chosen].value)
        probability = max(math.exp(behind / params.alternative_temperature), params.min_probability)
        if number != chosen and _uniform(key, number) < probability and stats.policy < end:
            pair = samples.policy[stats.policy]
            copy_into(pair.state, net.units[inputs_at(net, network.STATE, 0) :])
            copy_into(pair.moves[0], net.units[inputs_at(net, network.MOVE, chosen) :])
            copy_into(pair.moves[1], net.units[inputs_at(net, network.MOVE, number) :])
            pair.kind = moves[number].kind
            pair.taken = moves[number].taken
            stats.policy += 1


@compiled
def _estimate_advantage(
    context: Context, pair: Any, key: int, params: RolloutParams, samples: Samples
) -> None:
    """Roll the alternative out beside the trajectory, for the difference in lambda-returns."""
    trajectory = samples.trajectory
    game = trajectory[pair.turn].game
    other = trajectory[len(trajectory) - 1]
    turn = pair.turn + 1
    side = engine.side_of(game, game.to_move)
    moves = context.scratch[0].moves
    trajectory[len(trajectory) - 1] = trajectory[pair.turn]
    advance(context, other, pair.kind, pair.taken)
    pair.advantage = 0.0
    weight = 1 / value_scale(game)
    while True:
        is_last = other.game.to_move == NOBODY or turn - pair.turn == params.horizon
        predict_scores(context.net, other, context.work[0])
        is_last |= make_exact(other, samples.solver, context.work[0])
        share = weight if is_last else weight * (1 - params.td_lambda)
        margin = margin_of(game, trajectory[turn].points, side)
        pair.advantage += (margin - margin_of(game, other.points, side)) * share
        weight *= params.td_lambda
        if is_last:
            return
        _, chosen = choose_move(context, other, key)
        advance(context, other, moves[chosen].kind, moves[chosen].taken)
        turn += 1


@compiled
def _add_belief_sample(net: Net, game: Game, seat: int, samples: Samples) -> None:
    """Of the belief that `advance` has just updated, as the next seat would use it."""
    if needs_update(game, count_bits(game.hands[seat])):
        sample = samples.belief[samples.stats[0].belief]
        samples.stats[0].belief += 1
        copy_into(sample.inputs, net.units[inputs_at(net, network.BELIEF, 0) :])
        sample.pool = engine.counts_of(engine.unseen_cards(game, engine.next_seat(game, seat)))
        sample.hand = engine.counts_of(game.hands[seat] & ~game.buried)


@compiled
def _add_value_sample(
    position: Position, later: Position, td_lambda: float, samples: Samples, work: engine.Work
) -> None:
    """The target is `later.points`. It is then blended into this position's, for the one before."""
    game = position.game
    sample = samples.value[samples.stats[0].value]
    samples.stats[0].value += 1
    sample.inputs[:] = 0
    value.encode_position(position, sample.inputs, work)
    for side in range(game.sides):
        residual = later.points[side] - value.baseline_score(game, side)
        sample.targets[value.output_of(game, side)] = residual / value_scale(game)
        position.points[side] += td_lambda * (later.points[side] - position.points[side])
