"""Training speed, as ratios to stock `MaskablePPO` in the same run, and where the time goes.

    python benchmarks/trainer.py [key.path=value ...]

Both train the `quick` config's network with its hyperparameters on our batched environment, with
every core. Times are wall times.
"""

import copy
import cProfile
import pstats
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from driving import ROUNDS, in_rounds, ratio
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from agents.nn.devices import choose_device
from agents.training.algorithms.ppo.algorithm import PLAIN_SETTINGS, PPO
from agents.training.algorithms.ppo.policy import NetworkPolicy
from agents.training.config.overrides import read_overrides
from agents.training.config.resolved_config import ResolvedConfig
from agents.training.envs.vec_env import BatchedVecEnv
from agents.training.resolve import resolve_config
from agents.training.run_setup import make_episodes
from agents.training.runs.run_folder import RunFolder
from tablanette_env.jit.arrays import Array

WARM_UP = 400_000  # steps, after which play is no longer that of an untrained policy
SECONDS = 3.0
STOCK = "stock MaskablePPO"
OURS = "ours"
SELF_PLAY = "ours, self-play"
PARTS = {  # the kernels, by their names in a profile
    "gradients": ("ppo_update.differentiate",),
    "choosing actions": ("scorer.score", "ppo_update.sample"),
    "observations and previews": ("sparse.observe_sparse", "sparse.list_actions"),
    "moves and the opponent's replies": (
        "~.<built-in method tablanette_env.engine.tablic.stepping.run>",
        "stepping.first_illegal",
    ),
    "Adam": ("ppo_update.descend", "ppo_update.transpose_all"),
}


def config_with(**changes: Any) -> ResolvedConfig:
    return resolve_config(
        "quick", read_overrides(sys.argv[1:]) | {"total_steps": 10**12} | changes, False
    )


def warm_learner(resolved: ResolvedConfig) -> PPO:
    learner = PPO(resolved, RunFolder(Path("unused")))
    learner.begin()
    while learner.steps < WARM_UP:
        learner.update()
    return learner


def stock_update(resolved: ResolvedConfig, like: PPO) -> Callable[[], int]:
    """SB3's own loop, buffer and masked distribution, from the weights that ours has reached."""
    config = resolved.config
    stock = MaskablePPO(
        NetworkPolicy,
        BatchedVecEnv(make_episodes(resolved, config.ppo.envs)),
        learning_rate=config.ppo.learning_rate,
        ent_coef=config.ppo.ent_coef,
        policy_kwargs={"network": copy.deepcopy(like.network)},
        device=choose_device(config.device),
        **config.ppo.model_dump(include=PLAIN_SETTINGS),
    )
    stock.set_logger(Logger(None, []))

    def update() -> int:
        stock.learn(config.ppo.rollout, log_interval=10**9, reset_num_timesteps=False)
        return config.ppo.rollout

    update()  # compiles and warms up
    return update


def steps_of(learner: PPO) -> int:
    before = learner.steps
    learner.update()
    return learner.steps - before


def moves_per_second(learners: list[PPO]) -> Array:
    """Those that are learned from. The learners differ little, so they alternate updates."""
    moves, spent = np.zeros((2, len(learners)))
    while spent.min() < SECONDS:
        for number, learner in enumerate(learners):
            started = time.perf_counter()
            learner.update()
            spent[number] += time.perf_counter() - started
            moves[number] += learner._ppo.rollout.moves
    return moves / spent


def per_second(update: Callable[[], int]) -> float:
    started = time.perf_counter()
    done = 0
    while (spent := time.perf_counter() - started) < SECONDS:
        done += update()
    return done / spent


def print_profile(learner: PPO) -> None:
    with cProfile.Profile() as profile:
        speed = per_second(partial(steps_of, learner))
    stats: Any = pstats.Stats(profile)
    print(f"\nWhere a step's {1e6 / speed:.1f} µs go on one core")
    seconds = {f"{Path(file).stem}.{name}": s[2] for (file, _, name), s in stats.stats.items()}
    rest = 1.0
    for part, names in PARTS.items():
        share = sum(seconds[name] for name in names) / stats.total_tt
        rest -= share
        print(f"{part:34}{share:5.0%}{1e6 * share / speed:6.1f} µs")
    print(f"{'the rest':34}{rest:5.0%}{1e6 * rest / speed:6.1f} µs")


def main() -> None:
    resolved = config_with()
    torch.set_num_threads(resolved.config.thread_count)
    torch.distributions.Distribution.set_default_validate_args(False)  # in the peer's favour
    ours = warm_learner(resolved)
    alone = warm_learner(config_with(threads=1))
    self_play = warm_learner(config_with(**{"env.opponent": "self"}))
    updates: dict[str, Callable[[], int]] = {
        STOCK: stock_update(resolved, ours),
        OURS: partial(steps_of, ours),
        "ours, one thread": partial(steps_of, alone),
    }
    steps = in_rounds({name: partial(per_second, update) for name, update in updates.items()})
    both = np.transpose([moves_per_second([ours, self_play]) for _ in range(ROUNDS)])
    moves = dict(zip((OURS, SELF_PLAY), both, strict=True))

    weights = sum(each.numel() for each in ours.network.parameters())
    device = choose_device(resolved.config.device)
    threads = resolved.config.thread_count
    print(f"{weights:,} weights on {device}, {threads} threads; median of {ROUNDS} rounds")
    for unit, speeds, peer in (("steps", steps, STOCK), ("moves", moves, OURS)):
        print(f"\n{'':20}{unit + '/s':>10}   ratio to {peer} (range)")
        for name, rounds in speeds.items():
            print(f"{name:20}{np.median(rounds):10,.0f}   {ratio(rounds, speeds[peer])}")
    if resolved.config.network.kind == "scorer" and device.type == "cpu":
        print_profile(alone)


if __name__ == "__main__":
    main()
