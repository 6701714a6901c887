"""Gives every seat of every game its own instance of an agent, so that none shares a memory.

The object that the user passed plays one seat, where they can look at it afterwards. A
`SyncVectorEnv` passes it to each of its environments, so they take turns through a `SharedAgent`.
"""

import copy
import weakref
from typing import Any, Protocol

from ..errors import TablanetteError
from .agent import Agent


def separate_instance(agent: Agent) -> Agent:
    try:
        return copy.deepcopy(agent)
    except Exception as error:
        raise TablanetteError(
            f"{type(agent).__name__} sits at several seats or games, each of which needs its own "
            f"copy, but it cannot be copied ({error}). Give it a __deepcopy__ method that "
            "shares that part, and copies whatever it remembers."
        ) from error


class Holder(Protocol):
    @property
    def is_playing(self) -> bool: ...


class SharedAgent:
    """Who has an agent object. It lives for as long as anybody who was given that object."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._holder: weakref.ref[Holder] | None = None
        self._unused: Agent | None = None

    def keep_a_copy(self) -> None:
        """A second game has been given the object, as a rule before either has begun."""
        try:
            self._unused = separate_instance(self.agent)
        except TablanetteError:
            self._unused = None

    def take(self, lineup: Holder) -> Agent:
        """The object itself, or a copy if it is in the middle of somebody else's game."""
        holder = None if self._holder is None else self._holder()
        if holder is not None and holder is not lineup and holder.is_playing:
            return separate_instance(self.agent if self._unused is None else self._unused)
        self._holder = weakref.ref(lineup)
        return self.agent

    def __reduce__(self) -> tuple[Any, ...]:
        return share, (self.agent,)


_SHARED: "weakref.WeakValueDictionary[int, SharedAgent]" = weakref.WeakValueDictionary()


def share(agent: Agent) -> SharedAgent:
    if (shared := _SHARED.get(id(agent))) is None:
        shared = _SHARED[id(agent)] = SharedAgent(agent)
    else:
        shared.keep_a_copy()
    return shared
