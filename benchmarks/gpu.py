"""Training speed on a GPU beside the CPU's, and the share of the time for which the GPU waits.

    python benchmarks/gpu.py [CONFIG] [key.path=value ...]

The GPU waits whenever torch's profiler sees no kernel or copy on it. Profiling slows the host, so
the GPU's time for a step comes from the profile, and the wall time from a run without one.
"""

import sys
import time
from collections.abc import Iterable
from functools import partial

import numpy as np
import torch
from driving import ROUNDS, in_rounds, ratio
from torch.profiler import ProfilerActivity, profile
from updates import Updates

from agents.training.config.overrides import read_overrides

SECONDS = 3.0


def covered(intervals: Iterable[tuple[float, float]]) -> float:
    """The length of their union, as kernels on several streams overlap."""
    total = 0.0
    reached = -np.inf
    for start, end in sorted(intervals):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def busy_seconds_a_step(updates: Updates) -> float:
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        started = time.perf_counter()
        steps = updates(SECONDS) * (time.perf_counter() - started)
        torch.cuda.synchronize(updates.device)
    on_gpu = [each.time_range for each in profiler.events() if each.device_type.name == "CUDA"]
    if not on_gpu:
        sys.exit(
            "torch's profiler saw nothing on the GPU. It needs CUPTI, and permission to use it."
        )
    return covered((each.start, each.end) for each in on_gpu) / 1e6 / steps


def main() -> None:
    if not torch.cuda.is_available():
        sys.exit("torch finds no CUDA GPU. Install a build with CUDA, on a machine that has one.")
    arguments = sys.argv[1:]
    config = arguments.pop(0) if arguments and "=" not in arguments[0] else "cards"
    settings = read_overrides(arguments)
    gpu = Updates(config, {"device": "cuda"} | settings)
    cpu = Updates(config, settings | {"device": "cpu"})
    speeds = in_rounds({"gpu": partial(gpu, SECONDS), "cpu": partial(cpu, SECONDS)})
    speed = np.median(speeds["gpu"])
    print(f"{config} on {torch.cuda.get_device_name(gpu.device)}, median of {ROUNDS} rounds")
    print(f"{speed:,.0f} steps a second, {ratio(speeds['gpu'], speeds['cpu'])} times the CPU's")
    print(f"The GPU waits for {1 - speed * busy_seconds_a_step(gpu):.0%} of the time")


if __name__ == "__main__":
    main()
