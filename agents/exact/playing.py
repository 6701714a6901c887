"""Plays the engine's games by a strategy of the tree."""

import numpy as np

from tablanette_env.engine.api import draw_uniforms
from tablanette_env.jit.arrays import Array

from ..search.distribution import Distribution
from .compiled import lookup


def make_drawn_moves(
    games: Array, where: Array, found: Distribution, rng: Array, auto_batch: bool
) -> None:
    """In each of these game records, a move from `found`. `rng` has each seat's stream."""
    uniforms = np.empty(len(where))
    draw_uniforms(games, where, rng, uniforms)
    lookup.make_drawn_moves(games, where, *found, uniforms, auto_batch)
