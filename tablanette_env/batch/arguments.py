"""Reads what a caller says of a batch: its size, which games, and a seed or a deck for each."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..errors import TablanetteError, shown, whole_number
from ..game.cards import CardNames
from ..game.record import NO_DECKS
from ..game.rules import Rules, read_deck
from ..jit.arrays import Array
from ..jit.seeds import read_seed
from ..observations.arrays import ObservationOptions
from ..system.memory import require_memory

MAX_GAMES = 1 << 20

Where: TypeAlias = ArrayLike | None  # game numbers, a bool for each game, or None for all
Seeds: TypeAlias = int | Sequence[int | None] | None


def read_where(where: Where, indices: Array) -> Array:
    """The numbers of the picked games, among all the `indices`."""
    if where is None:
        return indices
    picked = np.asarray(where)
    if picked.dtype == np.bool_ and picked.shape == indices.shape:
        return indices[picked]
    if picked.shape == (0,):
        return indices[:0]
    is_list = picked.ndim == 1 and picked.dtype.kind in "iu"
    if is_list and picked.min() >= 0 and picked.max() < len(indices):
        picked = picked.astype(np.int64)
        if (picked[1:] > picked[:-1]).all() or len(np.unique(picked)) == len(picked):
            return picked
    raise TablanetteError(
        f"where must be distinct game numbers from 0 to {len(indices) - 1}, or {len(indices)} "
        f"bools, not {shown(where)}."
    )


def read_size(size: object, bytes_per_game: int) -> int:
    games = whole_number("The number of games", size, 1, MAX_GAMES)
    require_memory(games * bytes_per_game, f"{games:,} games", "Play fewer at once.")
    return games


def spread_seeds(seed: Seeds, picked: Array) -> list[int | None] | None:
    """A checked seed, or None, for each picked game."""
    if seed is None:
        return None
    if isinstance(seed, Sequence | np.ndarray) and not isinstance(seed, str):
        return [s if s is None else read_seed(s) for s in one_each(seed, len(picked), "seed")]
    first = read_seed(seed)
    return [first + index for index in picked.tolist()]


def one_each(items: Any, number: int, what: str) -> Sequence[Any]:
    if isinstance(items, str) or not hasattr(items, "__len__") or len(items) != number:
        raise TablanetteError(f"Give a list with one {what} for each of the {number} games.")
    return list(items)


def read_decks(rules: Rules, decks: Sequence[CardNames] | None, number: int) -> Array:
    if decks is None or number == 0:
        return NO_DECKS
    return np.stack([read_deck(rules, deck) for deck in one_each(decks, number, "deck")])


def with_belief(options: ObservationOptions, model: object, rules: Rules) -> ObservationOptions:
    """Under the belief of a loaded model. That of one with no belief network is uniform."""
    if model is None:
        return options
    if not hasattr(model, "belief_at"):
        raise TablanetteError(
            f'belief must be a model, such as agents.load("champion-net"), not {shown(model)}.'
        )
    if not options.lookahead:
        raise TablanetteError("A belief changes only the lookahead. Add lookahead=True.")
    return options._replace(belief=model.belief_at(rules))
