"""A champion's belief network by itself, for the `lookahead` of any observation or model."""

import functools
from typing import Any

import numpy as np

from tablanette_env.engine.api import MAX_SEATS, workspace
from tablanette_env.game.descriptions import GAMES
from tablanette_env.jit.arrays import Array

from ...io.tensor_file import Tensors
from ...nn.compiled.belief import infer_beliefs
from ...nn.compiled.positions import BELIEF_SIZE
from ...nn.config import BELIEF_LAYERS, Widths, champion_shapes
from ...nn.packed_champion import Packed
from .model import shipped_model, shipped_tables


class LearnedBelief:
    """An `ObservationOptions.belief`. It reads the public moves alone, and never changes."""

    def __init__(self, weights: Tensors) -> None:
        self.weights = {name: weights[name].copy() for name in BELIEF_LAYERS}
        widths = Widths(state=64, move=64, value=64, belief=weights[BELIEF_LAYERS[0]].shape[-1])
        unused = {
            name: np.zeros((n + 1, m), np.float32)
            for name, (n, m) in champion_shapes(widths).items()
        }
        self._packed = Packed(widths, unused | self.weights)

    def __call__(self, games: Array, where: Array) -> Array:
        beliefs = np.zeros((len(where), MAX_SEATS, BELIEF_SIZE), np.float32)
        infer_beliefs(self._packed.net, games, where, beliefs, workspace())
        return beliefs

    def __reduce__(self) -> tuple[Any, ...]:
        return LearnedBelief, (self.weights,)


class ShippedBelief(LearnedBelief):
    """That of the shipped champion for whichever table the games are at."""

    def __init__(self, generation: int) -> None:
        self._generation = generation
        self.weights = {
            f"{game}-{players}/{name}": shipped_model(game, players, generation).weights[name]
            for game, players in shipped_tables(generation)
            if GAMES[game].has_belief
            for name in BELIEF_LAYERS
        }

    def __call__(self, games: Array, where: Array) -> Array:
        game = "tablanette" if games["is_tablanette"][0] else "tablic"
        return _shipped_belief(game, int(games["players"][0]), self._generation)(games, where)

    def __reduce__(self) -> tuple[Any, ...]:
        return ShippedBelief, (self._generation,)


@functools.cache
def _shipped_belief(game: str, players: int, generation: int) -> LearnedBelief:
    return LearnedBelief(shipped_model(game, players, generation).weights)


def belief_in(weights: Tensors) -> LearnedBelief | None:
    """None if they have no belief network, or one that is as it began: uniform."""
    has_one = all(name in weights for name in BELIEF_LAYERS) and weights[BELIEF_LAYERS[-1]].any()
    return LearnedBelief(weights) if has_one else None
