"""What a game says of itself, so that networks, training and the arena need none of its rules."""

import dataclasses
import functools
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..jit.compiler import EntryPoints, kernel
from . import history, lookahead, review, sparse, stepping
from .bots import BOT_NAMES
from .layout import LOOKAHEAD_SIZES, Column, Field, history_columns, observation_type, row_type
from .seats import MAX_SEATS


class Kernels(NamedTuple):
    """A game's entry points. Two of them serve it alone, so they may skip Numba's dispatch."""

    workspace: Callable[..., Any]
    run_episodes: Callable[..., Any]
    run_one_episode: Callable[..., Any]
    direct: EntryPoints  # for shared kernels that are called for a single move
    first_illegal: Callable[..., Any] = stepping.first_illegal
    list_actions: Callable[..., Any] = sparse.list_actions
    observe_sparse: Callable[..., Any] = sparse.observe_sparse
    observe_lookahead: Callable[..., Any] = lookahead.observe_lookahead
    observe_history: Callable[..., Any] = history.observe_history
    reveal_hidden_hands: Callable[..., Any] = sparse.reveal_hidden_hands
    review_deals: Callable[..., Any] = review.review_deals

    @classmethod
    def using(cls, workspace: Callable[..., Any]) -> "Kernels":
        run = kernel(stepping.run)
        run_alone = kernel(stepping.run_alone)
        return cls(workspace, run, run_alone, EntryPoints())


class RolloutWeights(NamedTuple):
    """What a heuristic rollout and the evaluation of its leaf count, beside a move's own gain."""

    reply: float = 0.9  # of the next seat's expected best gain
    follow_up: float = 0.3  # of the mover's own best gain on the table that it leaves
    spent: float = 0.5  # of the played card's own points, which a later capture could win as well
    jack: float = 0.0  # points for keeping a jack that takes any table, for each other card held
    tempo: float = 0.5  # of the expected best gain of the seat to move, where a rollout stops
    temperature: float = 1.0  # points by which another seat is thought to miss its best move


class SearchTuning(NamedTuple):
    """How the searches suit a game. The defaults play any, and a game's own are tuned."""

    weights: RolloutWeights = RolloutWeights()
    exploration_unit: float = 4.0  # points, by which the UCB term of ISMCTS is multiplied
    prior_samples: int = 192  # heuristic rollouts that a network's Q-values count as


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class GameDescription:
    """A house rule that changes a shape, as `show_bottom` and `batch` do, has one of its own.

    So has each short game, whose pack and batches are its own, and all else its full game's.
    """

    name: str
    title: str
    path: str  # "module:attribute"
    house_rules: Mapping[str, Any]  # with their defaults
    fixed_rules: Mapping[str, Any]  # the other fields of `Rules`
    pack: tuple[str, ...]
    kinds: tuple[str, ...]  # cards that play alike are of one kind
    values: Mapping[str, tuple[int, ...]]  # by rank: what it can count as in a sum
    batch_sizes: Mapping[int, tuple[int, ...]]  # by the number of players: the cards each is dealt
    deal_length: int  # in moves
    history_length: int  # the moves that an observation's history has room for
    actions: tuple[str, ...]
    max_legal_actions: int
    fields: tuple[Field, ...]
    preview_columns: tuple[Column, ...]  # the first is 1 + the kind played
    highest_score: int  # a bound on a side's score in one deal, and so on any margin
    forfeit_penalty: int  # a round number above that
    reward_scale: float  # it brings a deal's margin near 1
    record: np.dtype  # of one game's state
    own_rules: Mapping[str, Any]  # the record's fields that say which of its family it is
    kernels: Kernels
    # Why a card cannot take some cards of a table, or none. It is given the record too.
    objection: Callable[[Any, str, Sequence[str], Sequence[str]], str]
    undealt: int = 0  # how many cards are never dealt
    # In a short game: the arguments with which the function at `path` makes this description
    made_from: tuple[Any, ...] = ()
    redeal: str = ""  # the openings that need one
    has_pile: bool = False  # the table's cards lie in the record's "opening_order", then as played
    most_repeats: int = 52  # of the table's cards, those of a rank that it has already
    # From a finished record and a side: the parts of its card points, if they have names
    card_point_parts: Callable[[Any, int], Mapping[str, tuple[int | None, int]]] | None = None
    has_belief: bool = False  # and so the compiled champion, whose features have one that is signed
    lookahead_sizes: tuple[int, int] = LOOKAHEAD_SIZES
    score_parts: tuple[str, ...] = ("card_points", "sweep_points", "cards_bonus")  # of a score
    bots: tuple[str, ...] = BOT_NAMES
    search: SearchTuning = SearchTuning()  # noqa: RUF009

    def __reduce__(self) -> tuple[Any, ...]:
        """There is one of each, so copies and other processes find it by its name."""
        if self.made_from:
            return pkgutil.resolve_name(self.path), self.made_from
        return pkgutil.resolve_name, (self.path,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "GameDescription":
        return self

    @functools.cached_property
    def kind_of(self) -> Mapping[str, int]:
        """By the card's name."""
        return {c: self.kinds.index(c if c in self.kinds else c[:-1]) for c in self.pack}

    @functools.cached_property
    def observation_type(self) -> np.dtype:
        return observation_type(self.fields)

    @functools.cached_property
    def preview_type(self) -> np.dtype:
        return row_type(self.preview_columns)

    @functools.cached_property
    def history_columns(self) -> tuple[Column, ...]:
        return history_columns(len(self.kinds))

    @property
    def q_unit(self) -> float:
        """The points that a Q-value of 1 stands for."""
        return self.reward_scale / 5

    @property
    def opening_size(self) -> int:
        return len(self.pack) - self.deal_length - self.undealt

    @property
    def input_size(self) -> int:
        """Of all the fields together."""
        return sum(field.length for field in self.fields)

    @property
    def preview_size(self) -> int:
        return sum(column.length for column in self.preview_columns)

    @property
    def history_shape(self) -> tuple[int, int]:
        return self.history_length, sum(column.length for column in self.history_columns)

    @property
    def hidden_size(self) -> int:
        """Of the other seats' hands, as an all-seeing critic takes them."""
        return (MAX_SEATS - 1) * len(self.kinds)
