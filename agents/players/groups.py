"""Agents made of others: a team, with one for each seat, and a mix, from which one is drawn."""

import copy
import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tablanette_env import Agent, Move, TablanetteError, View
from tablanette_env.errors import shown

MAX_MEMBERS = 256


class Group:
    """The arena and the trainer seat its members themselves, so each plays at its own speed."""

    def __init__(self, members: Sequence[Agent], name: str) -> None:
        self.members = list(members)
        self.name = name

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"


class Team(Group):
    """Two partners, in the order in which they play; or at a table of three, the two opponents."""

    def reset(self, seed: int) -> None:
        for member in self.members:
            if hasattr(member, "reset"):
                member.reset(seed)

    def choose(self, view: View) -> Move:
        if view.rules.players != 4:
            raise TablanetteError(
                f"{self.name} is not a partnership here, as only four players have partners. For "
                "an environment of three, give opponent a list with an agent for each seat."
            )
        return self.partner_at(view).choose(view)

    def partner_at(self, view: View) -> Agent:
        """The member whose seat this is, at a table of four."""
        return self.member_at(view.seat, view.dealer)

    def member_at(self, seat: int, dealer: int) -> Agent:
        return self.members[(seat - dealer - 1) % 4 // 2]


class Mix(Group):
    """One member is drawn for each seat and deal, with a chance in proportion to its weight."""

    def __init__(self, members: Sequence[Agent], name: str, shares: Sequence[float]) -> None:
        super().__init__(members, name)
        self.shares = list(shares)
        self._drawn = int(np.argmax(shares))

    def reset(self, seed: int) -> None:
        self._drawn = int(np.random.default_rng(seed).choice(len(self.members), p=self.shares))
        if reset := getattr(self.members[self._drawn], "reset", None):
            reset(seed)

    def choose(self, view: View) -> Move:
        return self.members[self._drawn].choose(view)


def read_shares(weights: Sequence[Any]) -> list[float]:
    """A mix's weights, scaled to a sum of 1."""
    are_numbers = all(isinstance(w, numbers.Real) and not isinstance(w, bool) for w in weights)
    if not (are_numbers and 0 < sum(weights) < math.inf and min(weights) >= 0):
        raise TablanetteError(
            "A mix needs weights of 0 or more, not all 0, with a space after each colon, as in "
            f"{{greedy: 1, counter: 3}}. It got {shown(list(weights))}."
        )
    if len(weights) > MAX_MEMBERS:
        raise TablanetteError(f"A mix can have {MAX_MEMBERS} agents, not {len(weights):,}.")
    return [float(weight / sum(weights)) for weight in weights]


def players_in(agent: Agent) -> list[Agent]:
    """Everybody in a group, or else the agent itself."""
    if isinstance(agent, Group):
        return [player for member in agent.members for player in players_in(member)]
    return [agent]


def map_players(function: Callable[[Agent], Agent], agent: Agent) -> Agent:
    """The agent or its group anew, with `function` applied to each of `players_in`."""
    if not isinstance(agent, Group):
        return function(agent)
    changed = copy.copy(agent)
    changed.members = [map_players(function, member) for member in agent.members]
    return changed


def as_opponent_option(agent: Agent) -> Any:
    """As the environments take it: a team as a list by seat, and a mix as pairs."""
    if isinstance(agent, Team):
        return [as_opponent_option(member) for member in agent.members]
    if isinstance(agent, Mix):
        return list(zip(agent.members, agent.shares, strict=True))
    return agent
