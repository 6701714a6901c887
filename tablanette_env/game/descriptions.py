"""The games by name. Code that serves every game asks `describe`, and imports no engine."""

import functools
from typing import Protocol

import numpy as np

from ..engine.description import GameDescription, Kernels
from ..engine.scopa import description as scopa
from ..engine.tablic import description as tablic
from ..engine.xeri import description as xeri
from ..jit.arrays import Array
from .short_games import batch_sizes

DESCRIPTIONS = (*tablic.DESCRIPTIONS, *xeri.DESCRIPTIONS, *scopa.DESCRIPTIONS)
GAMES: dict[str, GameDescription] = {}  # under their usual rules
_BY_RECORD: dict[object, GameDescription] = {}
_BY_RULES: dict[object, GameDescription] = {}
for _game in DESCRIPTIONS:
    _rules = {**_game.house_rules, **_game.fixed_rules}
    GAMES.setdefault(_game.name, _game)
    _BY_RECORD.setdefault(_game.record.names, _game)
    _BY_RULES[_game.name, _rules["show_bottom"], _rules["batch"]] = _game


class _Rules(Protocol):
    @property
    def game(self) -> str: ...
    @property
    def show_bottom(self) -> bool: ...
    @property
    def batch(self) -> int | None: ...
    @property
    def batches(self) -> int | None: ...
    @property
    def opening(self) -> int | None: ...
    @property
    def pack(self) -> tuple[str, ...]: ...
    @property
    def is_short(self) -> bool: ...


def describe(rules: _Rules) -> GameDescription:
    if not rules.is_short:
        return _BY_RULES[rules.game, rules.show_bottom, rules.batch]
    full = _BY_RULES[rules.game, rules.show_bottom, None]
    opening = rules.opening or 0
    sizes = batch_sizes(len(rules.pack) - opening, rules.batch, rules.batches)
    return tablic.shortened(full, rules.pack, opening, sizes)


def family_of(records: Array) -> GameDescription:
    """The first game of their family. Its kinds, actions and workspace serve them all."""
    return _family_of(records.dtype)


@functools.lru_cache(maxsize=64)
def _family_of(record: np.dtype) -> GameDescription:
    return _BY_RECORD[record.names]


def kernels_of(records: Array) -> Kernels:
    return _family_of(records.dtype).kernels


def workspace_of(records: Array) -> Array:
    return _family_of(records.dtype).kernels.workspace()
