"""Two things that an environment must know of the library that calls it, and is never told.

Both are found by looking up the call stack.
"""

import inspect
import sys
import warnings
from collections.abc import Iterator
from types import FrameType

from ..errors import TablanetteError

_SB3_WORKER = "stable_baselines3.common.vec_env.subproc_vec_env"


def refuse_normalized_integers() -> None:
    """Stop an SB3 model that would store normalised observations as integers.

    `VecNormalize` hands on floats but keeps our integer spaces, and a rollout buffer stores by the
    space's dtype. The policy would act on -0.55 and learn from 0.
    """
    if (sb3 := sys.modules.get("stable_baselines3.common.on_policy_algorithm")) is None:
        return
    model = next((f.f_locals.get("self") for f in _callers() if f.f_code.co_name == "learn"), None)
    wrapper = model.get_vec_normalize_env() if isinstance(model, sb3.OnPolicyAlgorithm) else None
    if model is None or wrapper is None or not wrapper.norm_obs:
        return
    space, keys = model.observation_space, wrapper.norm_obs_keys
    boxes = [space[key] for key in keys] if hasattr(space, "spaces") else [space]
    if any(box.dtype.kind in "iu" for box in boxes):
        raise TablanetteError(
            "VecNormalize turns these observations into fractions, and SB3's rollout buffer would "
            "cut them back to the integers that the spaces declare. Make the environment with "
            'dtype="float32", or give VecNormalize norm_obs=False.'
        )


def warn_of_integers_in_a_worker() -> None:
    """Under `SubprocVecEnv` the model is in another process, so it cannot be asked."""
    if any(f.f_globals.get("__name__") == _SB3_WORKER for f in _callers()):
        warnings.warn(
            "These observations are integers. If you add VecNormalize, make the environment with "
            'dtype="float32", or SB3 cuts the normalised values back to integers. That option '
            "also turns this warning off.",
            stacklevel=1,
        )


def is_being_checked() -> bool:
    """Gymnasium's and SB3's `check_env` ignore the mask on purpose."""
    return any(frame.f_code.co_name == "check_env" for frame in _callers())


def _callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        yield frame
