"""How the batched environment holds up: more threads, more games, huge tables, and a long run.

    python benchmarks/scaling.py [threads] [torch_too] [games] [tables] [endurance]

It needs `pip install -e ".[benchmark]"`. Every figure is a ratio within this run.
"""

import argparse
import itertools
import time
import tracemalloc
from functools import partial

import gymnasium
import numpy as np
import psutil
from driving import GAMES, Batch, in_rounds, random_actions, ratio

import tablanette_env as te
from tablanette_env.engine.tablic.workspace import workspace
from tablanette_env.jit.arrays import Array
from tablanette_env.jit.threads import usable_cores

MANY = 16_384
TRAILING_DEALS = 100  # for each game and number of players
ENDURANCE = 100_000_000  # steps


def threads() -> None:
    counts = sorted({1, 2, usable_cores()})
    for previews in (True, False):
        cases = {str(count): Batch(previews, threads=count) for count in counts}
        for case in cases.values():
            case(0.2)
        speeds = in_rounds({n: partial(case, 1.0, time.perf_counter) for n, case in cases.items()})
        for count in map(str, counts[1:]):
            print(f"{count} threads / 1, {previews=}: {ratio(speeds[count], speeds['1'])}")


def torch_too() -> None:
    """A loop that takes turns between the games and a network, as a user's trainer does."""
    import torch

    layers = [torch.nn.Linear(256, 256) for _ in range(2)]
    network = torch.nn.Sequential(*layers)
    inputs = torch.ones(GAMES, 256)

    def spent(env_threads: int, torch_threads: int) -> Array:
        torch.set_num_threads(torch_threads)
        envs = gymnasium.make_vec("Tablic-v0", GAMES, threads=env_threads)
        rng = np.random.default_rng()
        info = envs.reset()[1]
        times = np.zeros(2)
        for _ in range(300):
            actions = random_actions(rng, info["action_mask"])
            marks = [time.perf_counter()]
            with torch.no_grad():
                network(inputs)
            marks.append(time.perf_counter())
            info = envs.step(actions)[4]
            times += np.diff([*marks, time.perf_counter()])
        return times

    cores = usable_cores()
    counts = {"both": (cores, cores), "torch": (1, cores), "games": (cores, 1), "neither": (1, 1)}
    times = in_rounds({name: partial(spent, *count) for name, count in counts.items()})
    print("Taking turns with torch. Speed against one thread each, if every core goes to:")
    for name in ("both", "torch", "games"):
        in_torch, in_games = (ratio(times["neither"][n], times[name][n]) for n in range(2))
        print(f"{name:6} torch {in_torch}, games {in_games}")


def games() -> None:
    for previews in (True, False):
        cases = {str(size): Batch(previews, size) for size in (GAMES, MANY)}
        for case in cases.values():
            case(0.2)
        few, many = in_rounds({n: partial(case, 1.0) for n, case in cases.items()}).values()
        print(f"Time per move, {MANY:,} games / {GAMES:,}, {previews=}: {ratio(few, many)}")
    for mode, size in itertools.product(("next_step", "same_step"), (GAMES, MANY, 4 * MANY)):
        tracemalloc.start()
        envs = gymnasium.make_vec("Tablic-v0", size, threads=1, autoreset_mode=mode)
        results: tuple = envs.reset(seed=0)
        for _ in range(30):
            results = envs.step(results[-1]["action_mask"].argmax(axis=1))
        peak = tracemalloc.get_traced_memory()[1]
        print(f"Peak memory for {size:,} games, {mode}: {peak / size:,.0f} bytes each")
        tracemalloc.stop()


def tables() -> None:
    """Each position is timed alone, uncached. The least of three tries drops the noise."""
    print("Everybody trails. One game's step and observation, with previews:")
    for game, players in itertools.product(("tablic", "tablanette"), (2, 3, 4)):
        rules = te.Rules.preset(game, players)
        ordinary = min(_ordinary_step(rules) for _ in range(2))  # the first may compile
        steps = np.min([_trailing_steps(rules) for _ in range(3)], axis=0)
        print(
            f"{rules!s:24} ordinary play {ordinary * 1e6:.2f} µs; the slowest of {len(steps):,} "
            f"steps {steps.max() * 1e6:.0f} µs, {steps.max() / ordinary:.0f} times that"
        )


def _ordinary_step(rules: te.Rules) -> float:
    """In a batch of random play, so that Python's share is next to nothing."""
    batch = te.Games(rules, GAMES, 0, threads=1)
    rng = np.random.default_rng(0)
    spent = 0.0
    steps = 0
    for _ in range(300):
        batch.reset(where=batch.deal_over)
        actions = random_actions(rng, batch.observe(previews=False)[1])
        started = time.perf_counter()
        batch.step(actions)
        batch.observe()
        spent = spent + time.perf_counter() - started
        steps = steps + GAMES
    return spent / steps


def _trailing_steps(rules: te.Rules) -> list[float]:
    """These include the calls from Python, which the ordinary step is spared."""
    rng = np.random.default_rng(0)
    times = []
    workspace()["memo"]["key"] = 0
    for seed in range(TRAILING_DEALS):
        one = te.Games(rules, 1, seed, threads=1)
        masks = one.observe()[1]
        while not one.deal_over[0]:
            actions = random_actions(rng, masks[:, : len(te.KINDS)])
            started = time.perf_counter()
            one.step(actions)
            masks = one.observe()[1]
            times.append(time.perf_counter() - started)
    return times


def endurance() -> None:
    envs = gymnasium.make_vec("Tablic-v0", GAMES, opponent={"counter": 1, "random": 1})
    rng = np.random.default_rng(0)
    info = envs.reset(seed=0)[1]
    sizes = []
    for _ in range(10):
        for _ in range(-(-ENDURANCE // (10 * GAMES))):
            info = envs.step(random_actions(rng, info["action_mask"]))[4]
            if "forfeit" in info:
                raise AssertionError(f"A legal action was refused: {info['forfeit']}")
        sizes.append(psutil.Process().memory_info().rss / 1e6)
    print(f"Memory after each tenth of {ENDURANCE:,} steps, MB:", *(f"{s:.1f}" for s in sizes))


def main() -> None:
    parts = {part.__name__: part for part in (threads, torch_too, games, tables, endurance)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)} (default: all)")
    chosen = parser.parse_args().parts or list(parts)
    if not set(chosen) <= parts.keys():
        parser.error(f"choose from {', '.join(parts)}")
    for name in chosen:
        parts[name]()


if __name__ == "__main__":
    main()
