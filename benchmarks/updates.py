"""Drives a config's algorithm, without the trainer's validation, logs and checkpoints."""

import time
from pathlib import Path
from typing import Any

from agents.nn.devices import choose_device, own_globals
from agents.training.algorithms import find_algorithm
from agents.training.resolve import resolve_config
from agents.training.runs.run_folder import RunFolder


class Updates:
    def __init__(self, config: str, settings: dict[str, Any]) -> None:
        resolved = resolve_config(config, settings | {"total_steps": 10**12}, False)
        self.device = choose_device(resolved.config.device)
        self._threads = resolved.config.thread_count
        with own_globals(self._threads, self.device):
            algorithm = find_algorithm(resolved.config.method)
            self._algorithm = algorithm(resolved, RunFolder(Path("unused")))
            self._algorithm.begin()
            self._algorithm.update()  # compiles

    def __call__(self, seconds: float) -> float:
        """Steps a second of wall time, over at least `seconds`."""
        with own_globals(self._threads, self.device):
            started = time.perf_counter()
            before = self._algorithm.steps
            while (spent := time.perf_counter() - started) < seconds:
                self._algorithm.update()
        return (self._algorithm.steps - before) / spent
