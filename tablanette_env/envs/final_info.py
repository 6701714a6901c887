"""The `info` of an episode's last step, which stops SB3's `VecNormalize` on integer observations.

`VecNormalize` hands on fractions but keeps our integer spaces, and a rollout buffer stores by the
space's dtype, so a policy would act on -0.55 and learn from 0. The one thing of ours that the
wrapper writes to is this `info`, in which it replaces the terminal observation. It does so in the
learner's process, whichever `VecEnv` is under it.
"""

from typing import Any

import numpy as np

from ..errors import TablanetteError

TERMINAL_OBSERVATION = "terminal_observation"  # SB3's key


class FinalInfo(dict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        if key == TERMINAL_OBSERVATION and _turns_integers_to_fractions(self.get(key), value):
            raise TablanetteError(
                "VecNormalize, or a wrapper like it, turns these observations into fractions, and "
                "SB3's rollout buffer would cut them back to the integers that the spaces declare. "
                'Make the environment with dtype="float32", or give VecNormalize norm_obs=False.'
            )
        super().__setitem__(key, value)


def _turns_integers_to_fractions(old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_turns_integers_to_fractions(old.get(key), new[key]) for key in new)
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return old.dtype.kind in "iu" and bool((new % 1).any())
    return False
