"""Tells SB3's callbacks and logger of the deals that policy iteration has played."""

import time
from typing import Any

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback

from tablanette_env import TablanetteError

from .settings import Minibatch


class _MissingLocalError(TablanetteError, KeyError):
    pass


class CallbackLocals(dict[str, Any]):
    def __missing__(self, key: str) -> Any:
        raise _MissingLocalError(
            f"PolicyIteration plays whole deals and never steps the environment, so a callback's "
            f"locals have no {key}. They have dones and minibatch, and model.ep_info_buffer has "
            "the returns."
        )


class StepCounter:
    """Callbacks count their calls, so they get one for each `n_envs` steps, as in SB3."""

    def __init__(self, model: BaseAlgorithm, callback: BaseCallback) -> None:
        self._model = model
        self._callback = callback
        self._unreported_deals = 0

    def count(self, minibatch: Minibatch) -> bool:
        """False if a callback has stopped the training."""
        model = self._model
        size = model.n_envs
        end = model.num_timesteps + minibatch.steps
        due = range((model.num_timesteps // size + 1) * size, end + 1, size)
        model._episode_num += minibatch.deals
        self._unreported_deals += minibatch.deals
        episode = {"r": minibatch.margin, "l": minibatch.steps / minibatch.deals}
        model._update_info_buffer([{"episode": episode}])
        for number, steps in enumerate(due):
            model.num_timesteps = steps
            ended = min(size, self._unreported_deals // (len(due) - number))
            self._unreported_deals -= ended
            self._callback.update_locals({"dones": np.arange(size) < ended, "minibatch": minibatch})
            if not self._callback.on_step():
                return False
        model.num_timesteps = end
        return True


def mean_losses(minibatches: list[Minibatch]) -> dict[str, float]:
    names = dict.fromkeys(name for minibatch in minibatches for name in minibatch.losses)
    return {n: float(np.mean([m.losses[n] for m in minibatches if n in m.losses])) for n in names}


def record_training(model: BaseAlgorithm, minibatches: list[Minibatch], rate: float) -> None:
    for name, value in mean_losses(minibatches).items():
        model.logger.record(f"train/{name}", value)
    model.logger.record("train/learning_rate", rate)
    model.logger.record("train/n_updates", model._n_updates, exclude="tensorboard")


def dump_logs(model: BaseAlgorithm) -> None:
    logger = model.logger
    seconds = max((time.time_ns() - model.start_time) / 1e9, 1e-9)
    for name, key in (("ep_rew_mean", "r"), ("ep_len_mean", "l")):
        values = [episode[key] for episode in model.ep_info_buffer or ()]
        logger.record(f"rollout/{name}", float(np.mean(values or np.nan)))
    steps = model.num_timesteps - model._num_timesteps_at_start
    logger.record("time/fps", int(steps / seconds))
    logger.record("time/time_elapsed", int(seconds), exclude="tensorboard")
    logger.record("time/total_timesteps", model.num_timesteps, exclude="tensorboard")
    logger.dump(step=model.num_timesteps)
