"""The flags of ended episodes, which tell a saved SB3 model where it last learned.

SB3 saves the observation space of a model's first environment, but the flags of its last step.
"""

from typing import Any

import numpy as np

from tablanette_env.jit.arrays import Array

from ...players.sb3_training import with_marks_of


class MarkedDones(np.ndarray):
    space: Any = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from it is a plain array."""
        return array[()] if return_scalar else array

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A stored file names no class of ours."""
        plain = np.asarray(self)
        marked = plain if self.space is None else with_marks_of(self.space, plain)
        return marked.__reduce_ex__(protocol)


def marked_dones(dones: Array, space: Any) -> Array:
    marked = dones.view(MarkedDones)
    marked.space = space
    return marked
