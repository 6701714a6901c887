"""An `info` and an observation that stop SB3's `VecNormalize` on integer observations.

`VecNormalize` hands on fractions but keeps our integer spaces, and a rollout buffer stores by the
space's dtype, so a policy would act on -0.55 and learn from 0. The wrapper asks nothing of an
environment, and writes to two things of ours, both in the learner's process: an episode's last
`info`, and a deep copy of its last observation. Another wrapper may rebuild either, so both watch.
"""

import sys
from typing import Any

import numpy as np

from ..errors import TablanetteError

TERMINAL_OBSERVATION = "terminal_observation"  # SB3's key
# A VecEnv copies or pickles the last observation, and VecNormalize copies that. Whoever changes an
# earlier copy is a Gymnasium wrapper, which declares a space of its own.
_COPIES_BY_SB3 = 2


class FinalInfo(dict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        if key == TERMINAL_OBSERVATION:
            _require_no_fractions(self.get(key), value)
        super().__setitem__(key, value)

    def copy(self) -> "FinalInfo":
        return FinalInfo(self)


class FinalObservation(dict[str, Any]):
    copies = 0  # that led to this one

    def __setitem__(self, key: str, value: Any) -> None:
        if self.copies >= _COPIES_BY_SB3:
            _require_no_fractions(self.get(key), value)
        super().__setitem__(key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return FinalObservation, (dict(self),), {"copies": self.copies + 1}


def watched_step(observation: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Any step may be the last, under a `TimeLimit`. Without SB3, both stay plain dicts."""
    if "stable_baselines3" not in sys.modules or not isinstance(observation, dict):
        return observation, info
    return FinalObservation(observation), FinalInfo(info)


def with_terminal_observation(info: dict[str, Any], observation: Any) -> FinalInfo:
    """As a `VecEnv` hands it on."""
    if isinstance(observation, dict):
        observation = FinalObservation(observation)
        observation.copies = _COPIES_BY_SB3 - 1
    return FinalInfo(info | {TERMINAL_OBSERVATION: observation})


def _require_no_fractions(old: object, new: object) -> None:
    if _turns_integers_to_fractions(old, new):
        raise TablanetteError(
            "VecNormalize, or a wrapper like it, turns these observations into fractions, and "
            "SB3's rollout buffer would cut them back to the integers that the spaces declare. "
            'Make the environment with dtype="float32", or give VecNormalize norm_obs=False.'
        )


def _turns_integers_to_fractions(old: object, new: object) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return any(_turns_integers_to_fractions(old.get(key), new[key]) for key in new)
    if isinstance(old, np.ndarray) and isinstance(new, np.ndarray):
        return old.dtype.kind in "iu" and bool((new % 1).any())
    return False
