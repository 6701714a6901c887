"""The ways in which another seat may play. The search works out which of them it is facing.

A style draws its move from a softmax over four terms, all in units: the policy's rating, the
mimic's, the yardstick bots' gain, and the gain that the next seat can expect in reply.
"""

import math

import numpy as np

from tablanette_env.engine import api as engine
from tablanette_env.engine.api import FIFTHS, Counts, Work
from tablanette_env.jit.compiler import compiled

from ...search.compiled.moves import list_moves
from .network import RATING, Net, output, run_policy
from .policy import put_inputs
from .state import CAPTURES_RATED, TERMS, Position, Scratch, is_open, unit

_POLICY, _MIMIC, _GAIN, _REPLY = range(TERMS)
_TABLE = {  # its chance before any move is seen, and the weights of the terms
    "the network itself": (0.05, 20.0, 0.0, 0.0, 0.0),
    "close to it": (0.12, 5.0, 0.0, 0.0, 0.0),
    "searching": (0.35, 0.0, 4.6, 0.0, 0.0),
    "searching loosely": (0.12, 0.0, 2.7, 0.0, 0.0),
    "loose": (0.08, 2.0, 0.0, 0.5, -0.5),
    "cautious": (0.08, 0.0, 3.0, 1.5, -1.5),
    "mostly counting": (0.06, 0.7, 0.0, 4.0, -3.2),
    "only counting": (0.05, 0.0, 0.0, 30.0, -24.0),
    "greedy": (0.06, 0.0, 0.0, 12.0, 0.0),
    "random": (0.03, 0.0, 0.0, 0.0, 0.0),
}
STYLE_NAMES = tuple(_TABLE)
STYLES = len(_TABLE)
EVERY_STYLE = -1
PRIOR = np.array([row[0] for row in _TABLE.values()])
_WEIGHTS = np.array([row[1:] for row in _TABLE.values()])
_SLIP = 0.02  # the share of moves taken to be arbitrary, so that none rules out a hand or a style


@compiled
def rate_for_style(
    nets: tuple[Net, Net], position: Position, style: int, mind: Scratch, work: Work
) -> int:
    """List the moves, with the `mind.appeals` that this style needs. Returns their number.

    `nets` are the champion's own and its mimic, which share their `units`.
    """
    game, has_inputs = position.game, False
    listed, _ = list_moves(game, CAPTURES_RATED, mind.moves, work)
    table, reply, scale = (
        engine.counts_of(game.table),
        engine.next_hand(game),
        1 / (FIFTHS * unit(game)),
    )
    for number in range(listed):
        kind, taken, appeals = (
            mind.moves[number].kind,
            mind.moves[number].taken,
            mind.appeals[number],
        )
        after = engine.cached_replies(
            game, table - taken if taken else table + engine.one(kind), work
        )
        appeals[_POLICY] = appeals[_MIMIC] = 0.0
        appeals[_GAIN] = scale * engine.gain(game, kind, table, taken)
        appeals[_REPLY] = scale * engine.sum_replies(game, reply, after, work).gain / reply.hands
    for term in range(_GAIN):
        if listed > 1 and (style == EVERY_STYLE or _WEIGHTS[style, term]):
            net = nets[_POLICY if is_open(game) else term]  # where `search` turns to the solver
            if not has_inputs:
                put_inputs(net, game, position.beliefs[0], listed, mind, work)
                has_inputs = True
            run_policy(net, 1, listed)
            for number in range(listed):
                mind.appeals[number, term] = output(net, RATING, number, 0)
    return listed


@compiled
def _logit(style: int, number: int, mind: Scratch) -> float:
    logit = 0.0
    for term in range(TERMS):
        logit += _WEIGHTS[style, term] * mind.appeals[number, term]
    return logit


@compiled
def restyle(style: int, listed: int, mind: Scratch) -> None:
    """Make the moves' ratings the style's logits, for `pick_move` at a temperature of 1."""
    for number in range(listed):
        mind.moves[number].rating = _logit(style, number, mind)


@compiled
def chance_of(style: int, kind: int, taken: Counts, listed: int, mind: Scratch) -> float:
    """That the style makes this move. One that was not listed can only be a slip."""
    highest, whole, own = -math.inf, 0.0, 0.0
    for number in range(listed):
        highest = max(highest, _logit(style, number, mind))
    for number in range(listed):
        weight = math.exp(_logit(style, number, mind) - highest)
        whole += weight
        if mind.moves[number].kind == kind and mind.moves[number].taken == taken:
            own = weight
    return (1 - _SLIP) * own / whole + _SLIP / listed
