"""The moves of the opponent types, and their probabilities.

A type's logits are a weighted sum of terms, in scaled points: the policy's Q-value, the move's
immediate gain, the gain that the next seat can expect in reply, and the Q-value of the model's
opponent model, if it has one.
"""

import math

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import FIFTHS, Counts, list_moves, table_after
from tablanette_env.jit.compiler import compiled

from ...nn.compiled import positions as state
from ...nn.compiled.champion import Q_VALUE, output, run_policy
from ...nn.compiled.policy import encode_inputs
from ...nn.compiled.positions import (
    TERMS,
    TYPES,
    Context,
    Position,
    Scratch,
    value_scale,
)

_POLICY, _OPPONENT_MODEL, _GAIN, _REPLY = range(TERMS)
ALL_TYPES = -1
_EPSILON = 0.02  # the share of moves taken to be random, so that none rules out a hand or a type


@compiled
def _needs(term: int, opponent_type: int, scratch: Scratch) -> bool:
    if opponent_type != ALL_TYPES:
        return bool(scratch.type_weights[opponent_type, term])
    needed = False
    for each in range(TYPES):
        needed |= scratch.type_weights[each, term] != 0
    return needed


@compiled
def compute_terms(context: Context, position: Position, opponent_type: int) -> int:
    """List the moves, with the `logit_terms` that this type needs. Returns their number.

    The nets are the champion's own and its opponent model, which share their `units`.
    """
    game = position.game
    scratch = context.scratch[0]
    work = context.work[0]
    has_inputs = False
    listed, _ = list_moves(game, state.CAPTURES_LISTED, scratch.moves, work)
    table = engine.counts_of(game.table)
    reply = engine.next_hand(game)
    scale = 1 / (FIFTHS * value_scale(game))
    has_gains = _needs(_GAIN, opponent_type, scratch)
    for number in range(listed):
        move = scratch.moves[number]
        terms = scratch.logit_terms[number]
        terms[_POLICY] = terms[_OPPONENT_MODEL] = terms[_GAIN] = terms[_REPLY] = 0.0
        if has_gains:
            after = engine.cached_replies(game, table_after(table, move.kind, move.taken), work)
            terms[_GAIN] = scale * engine.gain(game, move.kind, table, move.taken)
            terms[_REPLY] = scale * engine.sum_replies(game, reply, after, work).gain / reply.hands
    for term in range(_GAIN):
        if listed > 1 and _needs(term, opponent_type, scratch):
            # With nothing hidden, `search` turns to the solver, which the model has not learned
            is_own = term == _POLICY or engine.is_fully_observed(game)
            net = context.net if is_own else context.opponent_model
            if not has_inputs:
                encode_inputs(net, game, position.beliefs, listed, scratch, work)
                has_inputs = True
            run_policy(net, 1, listed)
            for number in range(listed):
                scratch.logit_terms[number, term] = output(net, Q_VALUE, number, 0)
    return listed


@compiled
def _logit(opponent_type: int, number: int, scratch: Scratch) -> float:
    logit = 0.0
    for term in range(TERMS):
        logit += scratch.type_weights[opponent_type, term] * scratch.logit_terms[number, term]
    return logit


@compiled
def compute_logits(context: Context, position: Position, opponent_type: int) -> int:
    """List the moves with this type's logits as values, for `pick_move` at a temperature of 1."""
    listed = compute_terms(context, position, opponent_type)
    scratch = context.scratch[0]
    for number in range(listed):
        scratch.moves[number].value = _logit(opponent_type, number, scratch)
    return listed


@compiled
def move_probability(
    opponent_type: int, kind: int, taken: Counts, listed: int, scratch: Scratch
) -> float:
    """The probability that the type makes this move. An unlisted one can only be random."""
    highest = -math.inf
    total = 0.0
    own = 0.0
    for number in range(listed):
        highest = max(highest, _logit(opponent_type, number, scratch))
    for number in range(listed):
        weight = math.exp(_logit(opponent_type, number, scratch) - highest)
        total += weight
        if scratch.moves[number].kind == kind and scratch.moves[number].taken == taken:
            own = weight
    return (1 - _EPSILON) * own / total + _EPSILON / listed
