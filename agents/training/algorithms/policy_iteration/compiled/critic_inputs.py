"""The inputs of the champion's all-seeing critic, for a critic that runs in torch."""

import numpy as np

from tablanette_env.engine.api import MAX_SIDES, workspace
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.compiler import kernel

from .....nn.compiled.champion import VALUE_INPUTS
from .....nn.compiled.positions import POSITION
from .....nn.compiled.value import baseline_score, encode_position


def encode_with_hidden_cards(games: Array, where: Array) -> tuple[Array, Array]:
    """(m, VALUE_INPUTS) features, and (m, MAX_SIDES) rough estimates of the final scores."""
    inputs = np.zeros((len(where), VALUE_INPUTS), np.float32)
    baselines = np.zeros((len(where), MAX_SIDES), np.float32)
    _encode(games, where, np.zeros(1, POSITION), inputs, baselines, workspace())
    return inputs, baselines


@kernel
def _encode(
    games: Array, where: Array, spare: Array, inputs: Array, baselines: Array, work: Array
) -> None:
    for row in range(len(where)):
        game = games[where[row]]
        spare[0].game = game
        encode_position(spare[0], inputs[row], work[0])
        for side in range(game.sides):
            baselines[row, side] = baseline_score(game, side)
