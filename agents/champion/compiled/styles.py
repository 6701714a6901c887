"""The ways in which another seat may play. The search works out which of them it is facing.

A style draws its move from a softmax over three terms, all in units: the policy's rating, the
yardstick bots' gain, and the gain that the next seat can expect in reply.
"""

import math

import numpy as np

from tablanette_env.engine.cardsets import Counts, counts_of, one
from tablanette_env.engine.compiler import compiled
from tablanette_env.engine.replies import gain, next_hand, outlook, recall
from tablanette_env.engine.scoring import FIFTHS
from tablanette_env.engine.state import Game
from tablanette_env.engine.workspace import Work

from .network import Net
from .policy import rate_moves
from .state import Mind, Position, unit

_TABLE = {  # its chance before any move is seen, and the weights of the three terms
    "the network itself": (0.05, 20.0, 0.0, 0.0),
    "close to it": (0.15, 6.0, 0.3, -0.3),
    "strong, with other ideas": (0.40, 3.4, 0.6, -0.6),
    "loose": (0.10, 1.8, 0.4, -0.4),
    "cautious": (0.10, 2.6, 1.8, -1.8),
    "mostly counting": (0.06, 0.7, 4.0, -3.2),
    "only counting": (0.05, 0.0, 30.0, -24.0),
    "greedy": (0.06, 0.0, 12.0, 0.0),
    "random": (0.03, 0.0, 0.0, 0.0),
}
STYLE_NAMES = tuple(_TABLE)
STYLES = len(_TABLE)
PRIOR = np.array([row[0] for row in _TABLE.values()])
_WEIGHTS = np.array([row[1:] for row in _TABLE.values()])
_SLIP = 0.02  # the share of moves taken to be arbitrary, so that none rules out a hand or a style


@compiled
def rate_for_styles(net: Net, position: Position, mind: Mind, work: Work) -> int:
    """As `rate_moves`, and fill `mind.gains` and `mind.reply_gains` too."""
    game = position.game
    listed = rate_moves(net, game, position.beliefs[0], mind, work)
    table, reply, scale = counts_of(game.table), next_hand(game), 1 / (FIFTHS * unit(game))
    for number in range(listed):
        kind, taken = mind.moves[number].kind, mind.moves[number].taken
        after = recall(game, table - taken if taken else table + one(kind), work)
        mind.gains[number] = scale * gain(game, kind, table, taken)
        mind.reply_gains[number] = scale * outlook(game, reply, after, work).gain / reply.hands
    return listed


@compiled
def _logit(style: int, number: int, mind: Mind) -> float:
    return (
        _WEIGHTS[style, 0] * mind.moves[number].rating
        + _WEIGHTS[style, 1] * mind.gains[number]
        + _WEIGHTS[style, 2] * mind.reply_gains[number]
    )


@compiled
def restyle(style: int, listed: int, mind: Mind) -> None:
    """Turn the ratings into the style's logits, for `pick_move` at a temperature of 1."""
    for number in range(listed):
        mind.moves[number].rating = _logit(style, number, mind)


@compiled
def chance_of(style: int, kind: int, taken: Counts, listed: int, mind: Mind) -> float:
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
