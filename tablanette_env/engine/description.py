"""What a game says of itself, so that networks, training and the arena need none of its rules."""

import dataclasses
import pkgutil
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from .seats import MAX_SEATS


class Field(NamedTuple):
    """One key of an observation."""

    name: str
    length: int
    dtype: type
    high: float
    meaning: str
    scale: float = 1  # a typical large value, by which a network divides it


class Column(NamedTuple):
    """One part of an action's preview, or of a move in the history."""

    name: str
    length: int
    per_unit: int  # the stored byte is the quantity times this, rounded, and at most 255
    meaning: str
    scale: float = 1  # as for a field


class Kernels(NamedTuple):
    """The entry points of a family of rules that code outside it calls."""

    workspace: Callable[..., Any]
    run_episodes: Callable[..., Any]
    run_one_episode: Callable[..., Any]
    first_illegal: Callable[..., Any]
    list_actions: Callable[..., Any]
    observe_sparse: Callable[..., Any]
    observe_lookahead: Callable[..., Any]
    observe_history: Callable[..., Any]
    reveal_hidden_hands: Callable[..., Any]
    review_deals: Callable[..., Any]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class GameDescription:
    name: str
    title: str
    house_rules: Mapping[str, Any]  # with their defaults
    pack: tuple[str, ...]
    kinds: tuple[str, ...]  # cards that play alike are of one kind
    batch_sizes: Mapping[int, tuple[int, ...]]  # by the number of players: the cards each is dealt
    deal_length: int  # in moves
    actions: tuple[str, ...]
    max_legal_actions: int
    fields: tuple[Field, ...]
    preview_columns: tuple[Column, ...]  # the first is 1 + the kind played
    history_columns: tuple[Column, ...]
    lookahead_sizes: tuple[int, int]  # the features of an action, and those of the position
    score_parts: tuple[str, ...]  # the tallies that add up to a score
    highest_score: int  # a bound on a side's score in one deal, and so on any margin
    forfeit_penalty: int  # a round number above that
    reward_scale: float  # it brings a deal's margin near 1
    bots: tuple[str, ...]
    record: np.dtype  # of one game's state
    kernels: Kernels

    def __reduce__(self) -> tuple[Any, ...]:
        """There is one of each, so copies and other processes find it by its name."""
        module = self.kernels.run_episodes.__module__.rpartition(".")[0]
        return pkgutil.resolve_name, (f"{module}.description:{self.name.upper()}",)

    @property
    def input_size(self) -> int:
        """Of all the fields together."""
        return sum(field.length for field in self.fields)

    @property
    def preview_size(self) -> int:
        return sum(column.length for column in self.preview_columns)

    @property
    def history_shape(self) -> tuple[int, int]:
        return self.deal_length, sum(column.length for column in self.history_columns)

    @property
    def hidden_size(self) -> int:
        """Of the other seats' hands, as an all-seeing critic takes them."""
        return (MAX_SEATS - 1) * len(self.kinds)
