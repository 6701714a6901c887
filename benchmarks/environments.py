"""Environment speed, as a ratio to OpenSpiel's go_fish in the same run.

    pip install -e ".[benchmark]"
    python benchmarks/environments.py

It counts the learner's whole moves per CPU-second on one core, under random legal actions, with
every observation and mask built. The opponent's replies cost time but are not counted. Drawing the
random actions is left out of the time, for the peer too. The games differ, so this compares
environments as a trainer meets them, and not two implementations of one game.
"""

import argparse
import functools
import platform
import random
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import tablanette_env  # noqa: F401  (registers the environments)

GAMES = 1024
ROUNDS = 5
PEER = "OpenSpiel go_fish, single"


def go_fish(seconds: float) -> float:
    """Games are drawn first, and then replayed under the clock."""
    import pyspiel

    game, rng = pyspiel.load_game("go_fish"), random.Random(0)
    moves, spent = 0, 0.0
    while spent < seconds:
        state, script = game.new_initial_state(), []
        while not state.is_terminal():
            script.append((state.is_chance_node(), rng.choice(state.legal_actions())))
            state.apply_action(script[-1][1])
        started = time.process_time()
        state = game.new_initial_state()
        for is_chance, action in script:
            if not is_chance:
                state.observation_tensor()
                state.legal_actions_mask()
            state.apply_action(action)
        spent += time.process_time() - started
        moves += sum(not is_chance for is_chance, _ in script)
    return moves / spent


def batched(previews: bool, seconds: float) -> float:
    envs = gymnasium.make_vec("Tablic-v0", GAMES, opponent="greedy", previews=previews)
    rng, info = np.random.default_rng(0), envs.reset(seed=0)[1]
    moves, spent, waiting = 0, 0.0, np.zeros(GAMES, dtype=bool)
    while spent < seconds:
        actions = _random_actions(rng, info["action_mask"])
        started = time.process_time()
        observations, _, ended, _, info = envs.step(actions)
        spent += time.process_time() - started
        moves += int((~waiting & ~observations["playing"].any(axis=1)).sum())
        waiting = ended
    return moves / spent


def single(previews: bool, seconds: float) -> float:
    """As for the peer, each episode is drawn first and then replayed."""
    env, scout = (gymnasium.make("Tablic-v0", opponent="greedy", previews=previews) for _ in "12")
    rng = np.random.default_rng(0)
    env.reset(seed=0)
    scout.reset(seed=0)
    moves, spent = 0, 0.0
    while spent < seconds:
        info, ended, script = scout.reset()[1], False, []
        while not ended:
            script.append(int(_random_actions(rng, info["action_mask"])))
            observation, _, ended, _, info = scout.step(script[-1])
            moves += not observation["playing"].any()
        started = time.process_time()
        env.reset()
        for action in script:
            env.step(action)
        spent += time.process_time() - started
    return moves / spent


def _random_actions(rng: np.random.Generator, masks: Any) -> Any:
    return ((rng.random(masks.shape) + 1) * masks).argmax(axis=-1)


CASES: dict[str, Callable[[float], float]] = {
    PEER: go_fish,
    "Tablic-v0, single, cards only": functools.partial(single, False),
    "Tablic-v0, single, previews": functools.partial(single, True),
    f"Tablic-v0, {GAMES:,} games, cards only": functools.partial(batched, False),
    f"Tablic-v0, {GAMES:,} games, previews": functools.partial(batched, True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Environment speed beside OpenSpiel's go_fish.")
    parser.add_argument("--seconds", type=float, default=1.0, help="for each case and round")
    seconds = parser.parse_args().seconds
    try:
        for case in CASES.values():
            case(seconds / 10)  # compiles and warms up
    except ModuleNotFoundError:
        sys.exit('The peer is not installed. Run: pip install -e ".[benchmark]"')
    rounds = [{name: case(seconds) for name, case in CASES.items()} for _ in range(ROUNDS)]

    print(f"Python {platform.python_version()} on {platform.machine()}; median of {ROUNDS} rounds")
    print(f"{'':38}{'moves/s':>10}   ratio to go_fish (range)")
    for name in CASES:
        speed = statistics.median(speeds[name] for speeds in rounds)
        ratios = sorted(speeds[name] / speeds[PEER] for speeds in rounds)
        spread = f"({ratios[0]:.2f} to {ratios[-1]:.2f})"
        print(f"{name:38}{speed:10,.0f}   {statistics.median(ratios):5.2f} {spread}")


if __name__ == "__main__":
    main()
