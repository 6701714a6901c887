"""What an agent's own network makes of a view: each move's probability, and its values.

A value head's output is the return that the agent expects from here on, as it was trained. A
judge's value also counts the points already won.
"""

import dataclasses
import math

import numpy as np

from tablanette_env import Agent, Games, Move, View
from tablanette_env.jit.arrays import Array

from ..search.distribution import softmax_in
from ..search.policy_search import without_search
from ..search.rollout_guide import whole_move_values
from .groups import Team
from .models import ModelAgent
from .policy import NoValueHeadError, PolicyAgent
from .whole_moves import WholeMoveAgent

_BEAM_WIDTH = 256  # orders of unfinished captures whose Q-values are followed


@dataclasses.dataclass(frozen=True)
class MoveProbabilities:
    """On a crowded table the least likely moves are left out, so they sum to less than 1."""

    probabilities: dict[Move, float]  # as it would draw them with sample=true
    advantages: dict[Move, float] | None  # of a Q-network: a move's Q-value, less the best one's
    value: float | None  # of a value head: the return that it expects from here on
    in_points: bool  # whether those two are in points of margin, or in the network's own unit


def move_probabilities(agent: Agent, view: View) -> MoveProbabilities | None:
    """None for an agent that is no network. A search's are those of the network under it."""
    core = without_search(agent)
    if isinstance(core, Team) and view.rules.players == 4:
        return move_probabilities(core.partner_at(view), view)
    if isinstance(core, WholeMoveAgent):
        (advantages,) = core.move_values([view])
        return MoveProbabilities(softmax_in(core.network(), view), advantages, None, True)
    if not isinstance(core, PolicyAgent):
        return None
    in_points = isinstance(core, ModelAgent) and core.outputs.points is not None
    probabilities = softmax_in(core, view)
    return MoveProbabilities(probabilities, _advantages(core, view), _value(core, view), in_points)


def _advantages(agent: PolicyAgent, view: View) -> dict[Move, float] | None:
    if not (isinstance(agent, ModelAgent) and agent.outputs.has_q_values):
        return None

    def action_values(games: Games) -> tuple[Array, Array, Array]:
        values = agent.q_values(games)
        owners, actions = np.nonzero(np.isfinite(values))
        return owners, actions, values[owners, actions]

    return whole_move_values(action_values, view, _BEAM_WIDTH)


def _value(agent: PolicyAgent, view: View) -> float | None:
    try:
        value = float(agent.values(Games.from_state(view.rules, view.state))[0])
    except NoValueHeadError:
        return None
    return value if math.isfinite(value) else None
