"""Lets a user's agent that remembers its deal be asked about any position."""

import io
import pickle
import random
from typing import Any

import numpy as np

from tablanette_env import Agent, Deal, Move, Rules, View
from tablanette_env.batch.agent import SeededAgent
from tablanette_env.batch.instances import separate_instance
from tablanette_env.jit.seeds import derive_seed

from .distribution import ask
from .endgame import WithEndgame, without_endgame
from .history import History

_RANDOM_STREAMS = random.Random, np.random.Generator, np.random.RandomState, SeededAgent


def may_remember(agent: Agent) -> bool:
    """A user's agent that is told when a deal begins. Ours take only their seed from that."""
    core = without_endgame(agent)
    return hasattr(core, "reset") and not isinstance(core, SeededAgent)


def for_any_position(agent: Agent, rules: Rules) -> Agent:
    """Most that have `reset` only seed a generator in it, and are spared the cost of replaying."""
    if isinstance(agent, WithEndgame):
        return WithEndgame(for_any_position(agent.inner, rules))
    if not may_remember(agent) or not _changes_in_play(agent, rules):
        return agent
    offers = callable(getattr(agent, "probabilities", None))
    return (RemindedPolicy if offers else Reminded)(agent)


class Reminded(SeededAgent):
    """Shows `inner` its earlier turns of the deal, before each position that it is asked about."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner
        super().__init__(0)

    def choose(self, view: View) -> Move:
        self._remind(view)
        return self._inner.choose(view)

    def _remind(self, view: View) -> None:
        self._inner.reset(derive_seed(self._key(), "agents") % (1 << 32))
        positions = History(view).positions
        for number in np.flatnonzero(positions.to_move[:-1] == view.seat).tolist():
            self._inner.choose(positions.view(number, view.seat))


class RemindedPolicy(Reminded):
    def probabilities(self, view: View) -> dict[Move, float]:
        self._remind(view)
        return self._inner.probabilities(view)


def _changes_in_play(agent: Agent, rules: Rules) -> bool:
    """Whether one deal at the leader's seat changes anything in it but its random streams."""
    copy: Any = separate_instance(agent)
    copy.reset(0)
    if (fresh := _state_of(copy)) is None:
        return True
    deal = Deal(rules, seed=0)
    while (seat := deal.to_move) is not None:
        if seat == 0:
            _choose(copy, deal.view(seat))
            if _state_of(copy) != fresh:
                return True
        deal.play(deal.random_move(0))
    return False


def _choose(agent: Agent, view: View) -> None:
    """`ask` names the position if the agent fails, but it prefers `probabilities`."""
    ask(agent, view)
    if hasattr(agent, "probabilities"):
        agent.choose(view)


class _StatePickler(pickle.Pickler):
    def persistent_id(self, part: object) -> str | None:
        return "random" if isinstance(part, _RANDOM_STREAMS) else None


def _state_of(agent: Agent) -> bytes | None:
    """None if it cannot be told."""
    written = io.BytesIO()
    try:
        _StatePickler(written).dump(vars(agent))
    except Exception:
        return None
    return written.getvalue()
