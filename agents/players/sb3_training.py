"""What an SB3 model shows of the environment that it learned in: its table, and its belief.

A model saves its observation space, so our environments mark theirs with both. That space is its
first environment's, so a batch marks the flags of ended episodes too, which are of its last. It
also saves its last observation, which is the only evidence in a file without marks.
"""

import copy
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tablanette_env import Rules, TablanetteError
from tablanette_env.envs import spaces
from tablanette_env.game.descriptions import DESCRIPTIONS, GameDescription, describe
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import Observation, ObservationOptions, row_of
from tablanette_env.observations.dense import Observed
from tablanette_env.observations.flat import flat_layout

from ..nn.belief import LearnedBelief

_HAS_BELIEF = "has_belief"
_BELIEF_WEIGHTS = "tablanette_belief"
_MARKS = (spaces.RULES_MARK, _HAS_BELIEF, _BELIEF_WEIGHTS)
_SHAPE_RULES = ("show_bottom", "batch")  # the house rules that have a description of their own


class Tables(NamedTuple):
    """Where a model may have learned."""

    candidates: list[Rules]
    knows_house_rules: bool

    @property
    def rules(self) -> Rules | None:
        return self.candidates[0] if len(self.candidates) == 1 else None


def mark_belief(space: Any, belief: Any) -> None:
    if belief is not None:
        setattr(space, _HAS_BELIEF, True)
        setattr(space, _BELIEF_WEIGHTS, belief.weights)


def with_marks_of(space: Any, flags: Array) -> Array:
    """A dtype's metadata is plain data, which a pickle keeps."""
    marks = {name: value for name, value in vars(space).items() if name in _MARKS}
    return flags.view(np.dtype(flags.dtype, metadata=marks))


def belief_of(model: Any, name: str, given: LearnedBelief | None) -> LearnedBelief | None:
    """The one that the model learned under. `given` is what the user says that it was."""
    space = _latest_space(model)
    weights = getattr(space, _BELIEF_WEIGHTS, None)
    if given is not None:
        is_certain = spaces.marked_rules(space) is not None and not _may_have_moved(model)
        if is_certain and not (weights and _has_all(given, weights)):
            raise TablanetteError(f"{name} did not learn under that belief. Drop that option.")
        return given
    if weights is not None:
        return LearnedBelief(weights)
    if not hasattr(space, _HAS_BELIEF):
        return None
    weights = model.env and getattr(model.env.observation_space, _BELIEF_WEIGHTS, None)
    if weights is None:
        raise TablanetteError(
            f"{name} learned under a belief, which it does not store. Add the option that its "
            "environment had, such as belief=champion-net."
        )
    return LearnedBelief(weights)


def _has_all(belief: LearnedBelief, weights: Mapping[str, Any]) -> bool:
    """A shipped belief has the layers of several tables, under longer names."""
    own = belief.weights.values()
    return all(any(np.array_equal(layer, each) for each in own) for layer in weights.values())


def tables_of(model: Any, options: ObservationOptions, last: Observed | None) -> Tables:
    """`last` is the last observation that an environment gave the model, before any wrapper.

    It overrules the marks, which go stale in the file of a model that moved to another table.
    """
    space = _latest_space(model)
    games = [game for game in DESCRIPTIONS if fits(space, game, options)]
    tables = [_usual_rules(game, players) for game in games for players in game.batch_sizes]
    marked = spaces.marked_rules(space)
    is_short = marked is not None and marked.is_short  # so it has batches of its own
    own = marked if marked is None or is_short else without_house_rules(marked)
    tried = [*tables, own] if own and is_short else tables
    by_row = [] if last is None else _tables_by_row(tried, _fields(games[0], options, last))
    if marked is not None and all(own in row for row in by_row):
        return Tables([marked], knows_house_rules=True)
    in_all = [table for table in tables if all(table in row for row in by_row)]
    in_any = [table for table in tables if any(table in row for row in by_row)]
    return Tables(in_all or in_any, knows_house_rules=False)


def fits(space: Any, game: GameDescription, options: ObservationOptions) -> bool:
    return space in (spaces.observation_space(game, options, floats) for floats in (False, True))


def without_house_rules(rules: Rules) -> Rules:
    """But for those that an observation shows."""
    return _usual_rules(describe(rules), rules.players)


def _usual_rules(game: GameDescription, players: int) -> Rules:
    shape = {name: value for name, value in game.house_rules.items() if name in _SHAPE_RULES}
    return Rules.preset(game.name, players, **shape)


def _latest_space(model: Any) -> Any:
    """SB3 keeps the first environment's, and forgets its last observation when it gets another."""
    if marks := _marks_of_last_step(model):
        space = copy.copy(model.observation_space)
        space.__dict__ = {k: v for k, v in vars(space).items() if k not in _MARKS} | marks
        return space
    has_learned_there = model.env is not None and model._last_obs is not None
    return model.env.observation_space if has_learned_there else model.observation_space


def _marks_of_last_step(model: Any) -> dict[str, Any]:
    if (flags := model._last_episode_starts) is None:
        return {}
    if (space := getattr(flags, "space", None)) is not None:  # it has not been through a file
        flags = with_marks_of(space, flags)
    return dict(flags.dtype.metadata or {})


def _may_have_moved(model: Any) -> bool:
    """Whether it has learned, and only its first environment's space says where."""
    is_of_first = _latest_space(model) is model.observation_space
    return is_of_first and model._last_episode_starts is not None


def _fields(game: GameDescription, options: ObservationOptions, seen: Observed) -> Observation:
    """By key. Of a flat observation, those of the fields that are not written in unary."""
    if not options.flat:
        return seen
    layout = flat_layout(game, options)
    ends = np.cumsum([math.prod(shape) for shape in layout.values()])
    parts = dict(zip(layout, np.split(seen, ends[:-1], axis=1), strict=True))
    scaled = (field for field in game.fields if len(layout[field.name]) == 1)
    return {field.name: np.rint(parts[field.name] * field.high) for field in scaled}


def _tables_by_row(tables: list[Rules], seen: Observation) -> list[list[Rules]]:
    """A row that fits no table has been changed by a wrapper, and shows nothing."""
    rows = (row_of(seen, row) for row in range(len(seen["seat"])))
    found = ([table for table in tables if _could_show(table, row)] for row in rows)
    return [each for each in found if each]


def _could_show(rules: Rules, seen: Observation) -> bool:
    """Whether the seat to move at this table can have this observation."""
    hand, *other_hands = seen["hand_sizes"].astype(int).tolist()
    earlier_seats = int(seen["seat"].argmax())
    later_seats = other_hands.count(hand)  # the earlier ones have played a card more
    if rules.players != earlier_seats + 1 + later_seats:
        return False
    if "buried_jacks" in seen:
        if rules.game == "tablic" and seen["buried_jacks"].any():
            return False
        if rules.game == "tablanette" and (seen["sweeps"] == 1).any():  # its sweeps pay more
            return False
    batches = rules.batch_sizes
    return any(
        hand <= size and seen["stock"][0] == rules.players * sum(batches[number + 1 :])
        for number, size in enumerate(batches)
    )
