"""Seconds from starting Python to the first step, with an empty compile cache and a full one."""

import os
import statistics
import subprocess
import sys
import tempfile
import time

FIRST_STEP = """
import gymnasium
env = gymnasium.make("tablanette_env:Tablic-v0", opponent="counter")
env.step(env.reset(seed=0)[1]["action_mask"].argmax())
"""
# The peer: what any program that uses these libraries pays
IMPORTS = "import gymnasium, numba; numba.njit(lambda: 0)()"


def seconds(code: str, cache: str) -> float:
    started = time.perf_counter()
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
    )
    return time.perf_counter() - started


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        first = seconds(FIRST_STEP, cache)
        later = statistics.median(seconds(FIRST_STEP, cache) for _ in range(5))
        peer = statistics.median(seconds(IMPORTS, cache) for _ in range(5))
    print(f"Gymnasium and Numba alone  {peer:5.2f} s")
    print(f"First start, compiling     {first:5.2f} s  ({first / peer:.1f} times that)")
    print(f"Later starts               {later:5.2f} s  ({later / peer:.1f} times that)")


if __name__ == "__main__":
    main()
