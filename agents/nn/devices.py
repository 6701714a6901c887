"""Chooses torch's device, and keeps a run's use of the global random generators to itself."""

import contextlib
import random
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from tablanette_env import TablanetteError
from tablanette_env.jit.threads import default_threads

from ..io.tensor_file import Tensors

CPU = torch.device("cpu")


def choose_device(name: str) -> torch.device:
    found = torch.cuda.device_count() if name != "cpu" and torch.cuda.is_available() else 0
    device = torch.device(name if name != "auto" else "cuda" if found else "cpu")
    if device.type == "cuda" and (device.index or 0) >= found:
        raise TablanetteError(
            f"device is {name}, but torch {torch.__version__} finds {found} CUDA GPUs. Set "
            "device=auto, or install a build of torch with CUDA."
        )
    return device


@contextlib.contextmanager
def own_globals(threads: int, device: torch.device = CPU) -> Iterator[None]:
    """SB3 uses the global generators. Give them back, and torch's settings, as they were found."""
    python_state = random.getstate()
    numpy_state = np.random.get_state()
    cudnn = torch.backends.cudnn
    states = [(generator, generator.get_state()) for generator in _generators(device).values()]
    before = torch.get_num_threads(), cudnn.deterministic, cudnn.benchmark
    torch.set_num_threads(threads)
    cudnn.deterministic = True
    cudnn.benchmark = False
    try:
        with default_threads(threads):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
        for generator, state in states:
            generator.set_state(state)
        torch.set_num_threads(before[0])
        cudnn.deterministic, cudnn.benchmark = before[1:]


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """For small matrices, whose results would depend on the number of threads.

    OpenMP's threads also spin as they wait for each other. On a busy machine, that makes a QR
    decomposition a hundred times slower.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def seed_globals(seed: int, device: torch.device) -> None:
    """`torch.manual_seed` would seed every GPU too, also those that the run never uses."""
    random.seed(seed)
    np.random.seed(seed)
    for generator in _generators(device).values():
        generator.manual_seed(seed)


@contextlib.contextmanager
def seeded_torch(seed: int, device: torch.device) -> Iterator[None]:
    """For new weights and dropout, which can draw only from torch's global generators."""
    states = [(generator, generator.get_state()) for generator in _generators(device).values()]
    try:
        for generator, _ in states:
            generator.manual_seed(seed)
        yield
    finally:
        for generator, state in states:
            generator.set_state(state)


def generator_states(device: torch.device) -> Tensors:
    numpy: Any = np.random.get_state()
    states = {name: each.get_state().numpy() for name, each in _generators(device).items()}
    return states | {"numpy_generator": np.append(numpy[1], numpy[2]).astype(np.uint32)}


def restore_generators(states: Tensors, device: torch.device) -> None:
    """A run that has moved to a GPU has no state for it yet, and keeps the seeded one."""
    for name, generator in _generators(device).items():
        if name in states:
            generator.set_state(torch.from_numpy(states[name]))
    numpy = states["numpy_generator"]
    np.random.set_state(("MT19937", numpy[:-1], int(numpy[-1]), 0, 0.0))


def _generators(device: torch.device) -> dict[str, torch.Generator]:
    """Those of torch that a run on this device draws from, by their names in a checkpoint."""
    generators = {"torch_generator": torch.default_generator}
    if device.type == "cuda":
        torch.cuda.init()
        index = torch.cuda.current_device() if device.index is None else device.index
        generators["cuda_generator"] = torch.cuda.default_generators[index]
    return generators
