"""How long a newcomer waits, with an empty compile cache and a full one, beside another version.

    git worktree add ../earlier COMMIT
    python benchmarks/start_up.py ../earlier

Both checkouts run with this Python and its packages. Times are wall times of new processes.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
from driving import ROUNDS, in_rounds, ratio

ROOT = Path(__file__).parents[1]
FIRST_STEP = """
import gymnasium
env = gymnasium.make("tablanette_env:Tablic-v0", opponent="counter")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
"""
CASES = (
    "First step, empty cache",
    "First step, full cache",
    "make run, empty cache",
    "make run after make setup",
    "Tournament, full cache",
)


def seconds(checkout: Path, cache: str | None, *commands: list[str]) -> float:
    """A `cache` of None is the usual one."""
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    if cache:
        variables["NUMBA_CACHE_DIR"] = cache
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    started = time.perf_counter()
    for command in commands:
        subprocess.run(
            [sys.executable, *command], cwd=checkout, env=variables, check=True, capture_output=True
        )
    return time.perf_counter() - started


def make_run(checkout: Path, cache: str) -> float:
    with tempfile.TemporaryDirectory() as run:
        config = re.findall(r"train\.py (\w+)", makefile(checkout))[0]
        commands = ["train.py", config, "--out", run], ["evaluate.py", run]
        return seconds(checkout, cache, *commands)


def tournament(checkout: Path, cache: str, decks: int) -> float:
    with tempfile.TemporaryDirectory() as out:
        arguments = f"--tournament champion-net counter --deals {decks} --out".split()
        return seconds(checkout, cache, ["evaluate.py", *arguments, out])


def makefile(checkout: Path) -> str:
    return (checkout / "Makefile").read_text(encoding="utf-8")


def compiles_in_setup(checkout: Path) -> bool:
    return "tablanette-compile" in makefile(checkout)


def compile_command(checkout: Path) -> list[str]:
    project = tomllib.loads((checkout / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    module, function = project["scripts"]["tablanette-compile"].split(":")
    return ["-c", f"import {module}; {module}.{function}()"]


def one_round(checkout: Path, full_cache: str, decks: int) -> list[float]:
    """The seconds of `CASES`."""
    with tempfile.TemporaryDirectory() as cache:
        first, later = (seconds(checkout, cache, ["-c", FIRST_STEP]) for _ in range(2))
    with tempfile.TemporaryDirectory() as cache:
        cold = make_run(checkout, cache)
    after_setup = make_run(checkout, full_cache) if compiles_in_setup(checkout) else cold
    return [first, later, cold, after_setup, tournament(checkout, full_cache, decks)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path, help="a checkout of the version to compare with")
    parser.add_argument("--deals", type=int, default=4000, help="decks of the tournament")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="each takes minutes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        versions = {"this": (ROOT, ours), "other": (options.other.resolve(), theirs)}
        for name, (checkout, cache) in versions.items():
            if compiles_in_setup(checkout):
                spent = seconds(checkout, cache, compile_command(checkout))
                print(f"In {name} version, make setup compiles for {spent:.0f} s")
            tournament(checkout, cache, 2)
        rounds = {n: partial(one_round, *each, options.deals) for n, each in versions.items()}
        times = in_rounds(dict(rounds), options.rounds)
    print(f"{f'Median of {options.rounds} rounds':28}{'this':>7}{'other':>7}   ratio (range)")
    for case, this, other in zip(CASES, times["this"], times["other"], strict=True):
        print(f"{case:28}{np.median(this):6.1f}s{np.median(other):6.1f}s   {ratio(this, other)}")


if __name__ == "__main__":
    main()
