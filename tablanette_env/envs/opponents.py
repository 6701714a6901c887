"""Reads the `opponent` and `partner` options into the chances of who sits where."""

import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..batch.agent import Agent
from ..batch.bots import read_agent
from ..batch.lineup import engine_bot
from ..engine.episodes import OPPONENT
from ..errors import TablanetteError, shown
from ..game.rules import Rules

PARTNER_PLACE = 2


class Opponents:
    """For each place after the learner's, a weighted choice among `agents`."""

    def __init__(self, rules: Rules, opponent: Any, partner: Any) -> None:
        if partner is not None and rules.players != 4:
            raise TablanetteError(
                "Only four players have partners. Drop partner, or set players=4."
            )
        opposing = 1 if rules.players == 2 else 2
        places = list(opponent) if _is_one_per_seat(opponent) else [opponent] * opposing
        if len(places) != opposing:
            raise TablanetteError(
                f"{rules.players} players have {opposing} opposing seat{'s' * (opposing > 1)}, but "
                f"opponent lists {len(places)}. For a mix, give a dict of agent to weight."
            )
        choices = [_read_mix("opponent", place) for place in places]
        if rules.players == 4:
            partners = choices[0] if partner is None else _read_mix("partner", partner)
            choices.insert(PARTNER_PLACE - 1, partners)

        distinct = {_identity(agent): (role, agent) for mix in choices for role, agent, _ in mix}
        self.agents: list[Agent] = [read_agent(role, agent) for role, agent in distinct.values()]
        weights = np.zeros((len(choices), len(distinct)))
        for place, mix in enumerate(choices):
            for _, agent, weight in mix:
                weights[place, list(distinct).index(_identity(agent))] += weight
        self.most_seats = np.count_nonzero(weights, axis=0)  # of each agent, in one game
        running = np.cumsum(weights, axis=1)
        self.seating = np.zeros(len(self.agents), OPPONENT)
        self.seating["bot"] = [engine_bot(agent) for agent in self.agents]
        self.seating["seated_as"] = range(len(self.agents))
        self.seating["below"][:, : len(choices)] = (running / running[:, -1:]).T


def map_agents(function: Callable[[Any], Any], option: Any) -> Any:
    """An `opponent` or `partner` option, with `function` applied to each agent in it."""
    if isinstance(option, Mapping) or is_pairs(option):
        pairs = option.items() if isinstance(option, Mapping) else option
        return [(function(agent), weight) for agent, weight in pairs]
    if _is_one_per_seat(option):
        return [map_agents(function, place) for place in option]
    return function(option)


def is_pairs(option: Any) -> bool:
    """Whether this is a mix written as [(agent, weight), ...], as unhashable agents must be."""
    return isinstance(option, list | tuple) and all(
        isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[1], numbers.Real)
        for pair in option
    )


def _is_one_per_seat(option: Any) -> bool:
    return isinstance(option, list | tuple) and not is_pairs(option)


def _identity(agent: object) -> object:
    return agent if isinstance(agent, str) else id(agent)


def _read_mix(role: str, option: Any) -> list[tuple[str, object, float]]:
    if not isinstance(option, Mapping) and not is_pairs(option):
        return [(role, option, 1.0)]
    pairs = list(option.items() if isinstance(option, Mapping) else option)
    weights = [weight for _, weight in pairs]
    are_numbers = all(isinstance(weight, numbers.Real) for weight in weights)
    if not (are_numbers and 0 < sum(weights) < math.inf and min(weights) >= 0):
        raise TablanetteError(
            f"A mix of {role}s needs weights of 0 or more, not all 0, as in "
            f'{{"greedy": 1, "counter": 3}}. It got {shown(weights)}.'
        )
    return [(role, agent, float(weight)) for agent, weight in pairs]
