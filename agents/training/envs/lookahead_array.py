"""An observation's lookahead that knows its belief, so that no model misreads it under another."""

from typing import Any, NamedTuple

import numpy as np

from tablanette_env import TablanetteError
from tablanette_env.envs.episodes import Episodes
from tablanette_env.game.descriptions import GameDescription
from tablanette_env.game.rules import copy_of
from tablanette_env.jit.arrays import Array
from tablanette_env.observations.arrays import ObservationOptions
from tablanette_env.observations.dense import Observed, observe_dense

from ...nn.belief import LearnedBelief

_ONE_AXIS = (int, np.integer, slice, list, np.ndarray)


class _Source(NamedTuple):
    game: GameDescription
    records: Array
    seats: Array  # of the observer in each record
    where: Array  # the record of each row


class LookaheadArray(np.ndarray):
    """It knows its games too, and so do rows that are picked from it. A copy knows the belief."""

    belief: Any = None
    _source: _Source | None = None

    def __array_finalize__(self, parent: Any) -> None:
        self.belief = getattr(parent, "belief", None)

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        is_along_one_axis = isinstance(index, _ONE_AXIS) and getattr(index, "ndim", 1) <= 1
        if self._source is not None and self.ndim == 3 and is_along_one_axis:
            part._source = self._source._replace(where=np.atleast_1d(self._source.where[index]))
        return part

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from it is a plain array."""
        return array[()] if return_scalar else array

    def __reduce_ex__(self, protocol: Any) -> Any:
        """SB3 saves its last observation, and a stored file names no class of ours."""
        return np.asarray(self).__reduce_ex__(protocol)


def with_source(observations: Observed, episodes: Episodes) -> Observed:
    """No game may have moved since they were observed."""
    options = episodes.options
    if options.lookahead and not options.flat and episodes.game.has_belief:
        lookahead = observations["lookahead"].view(LookaheadArray)
        lookahead.belief = options.belief
        records = copy_of(episodes.games.state_with_hidden_cards)
        lookahead._source = _Source(episodes.game, records, episodes.seats, episodes.all)
        observations["lookahead"] = lookahead
    return observations


def under_belief(lookahead: Array, belief: LearnedBelief | None) -> Array:
    """What an environment with this belief would have given. Other arrays have no belief."""
    if is_same_belief(getattr(lookahead, "belief", None), belief):
        return np.asarray(lookahead)
    source = getattr(lookahead, "_source", None)
    if source is None:
        own = "without a belief" if belief is None else "under a belief"
        option = "lookahead=True" if belief is None else "belief=model"
        raise TablanetteError(
            f"This model learned {own}, and this lookahead was not observed so, or has been "
            "rebuilt. Give predict the observations of agents.make_vec_env as they come, or "
            f"copies from one with {option}. Anywhere else, play agents.load(model)."
        )
    options = ObservationOptions(previews=False, lookahead=True, belief=belief)
    where = np.ascontiguousarray(source.where)
    seen, _ = observe_dense(source.game, source.records, where, source.seats[where], options)
    return np.asarray(seen["lookahead"]).reshape(lookahead.shape)


def is_same_belief(one: Any, other: LearnedBelief | None) -> bool:
    if one is None or other is None:
        return one is other
    return all(np.array_equal(layer, other.weights[name]) for name, layer in one.weights.items())
