"""The opponent types: a fixed set of policies, over which the belief sampler infers a posterior."""

import numpy as np

from tablanette_env.jit.arrays import Array

from ..nn.model_file import ModelHeader

# Each type's prior probability. Then the weights, in its logits, of the Q-value, the opponent
# model's Q-value, the move's immediate gain, and the gain expected in reply.
OPPONENT_TYPES: dict[str, tuple[float, ...]] = {
    "the network itself": (0.06, 22.0, 0.0, 0.0, 0.0),
    "close to it": (0.15, 12.0, 0.0, 0.0, 0.0),
    "near it": (0.29, 8.0, 0.0, 0.0, 0.0),
    "loose": (0.17, 5.0, 0.0, 0.0, 0.0),
    "loose and grasping": (0.11, 2.5, 0.0, 0.4, -0.4),
    "cautious": (0.07, 2.5, 0.0, 1.5, -1.5),
    "mostly counting": (0.05, 0.7, 0.0, 4.0, -3.2),
    "only counting": (0.04, 0.0, 0.0, 30.0, -24.0),
    "greedy": (0.03, 0.0, 0.0, 12.0, 0.0),
    "random": (0.03, 0.0, 0.0, 0.0, 0.0),
}


def type_table(header: ModelHeader) -> Array:
    """(types, 1 + terms): the model's own types, or else the usual ones."""
    return np.array(list((header.search.opponent_types or OPPONENT_TYPES).values()))
