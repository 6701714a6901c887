"""What each use of Numba's internals is worth: compile time and speed with it turned off."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any

import numba
import numba.extending

# What is left out of the options of `njit`, or else of the package
CASES = ("nothing", "pipeline_class", "_nrt", "no_cfunc_wrapper", "without_dispatch")


def measure(case: str) -> dict[str, float]:
    """In CPU time. Noise only adds to that, so the least of many rounds is taken."""

    def without(decorator: Any) -> Any:
        return lambda *a, **options: decorator(
            *a, **{k: options[k] for k in options.keys() - {case}}
        )

    numba.njit = without(numba.njit)
    numba.extending.register_jitable = without(numba.extending.register_jitable)
    import gymnasium

    import agents
    from tablanette_env.envs import episodes

    if case == "without_dispatch":
        vars(episodes)["without_dispatch"] = lambda kernel: kernel
    started = time.process_time()
    single = gymnasium.make("Tablic-v0", opponent="counter")
    single.step(single.reset(seed=0)[1]["action_mask"].argmax())
    results = {"first step, s": time.process_time() - started}
    batch = gymnasium.make_vec("Tablic-v0", 1024, opponent="counter", threads=1)
    results |= {"one game, µs": step_time(single, 1000), "1,024, µs": step_time(batch, 30)}
    timings = (agents.evaluate("search", "counter", deals=1).timing[0] for _ in range(15))
    return results | {"search, ms": 1e3 * min(each.seconds_per_move for each in timings)}


def step_time(env: Any, steps: int) -> float:
    rounds, info = [], env.reset(seed=0)[1]
    for _ in range(40):
        started = time.process_time()
        for _ in range(steps):
            *_, ended, _, info = env.step(45 - info["action_mask"][..., ::-1].argmax(axis=-1))
            if ended is True:
                info = env.reset()[1]
        rounds.append(1e6 * (time.process_time() - started) / steps)
    return min(rounds)


def main() -> None:
    rows: dict[str, dict[str, float]] = {}
    for case in CASES * 2:
        with tempfile.TemporaryDirectory() as cache:
            command, env = [sys.executable, __file__, case], os.environ | {"NUMBA_CACHE_DIR": cache}
            for name in (case, "nothing, cached")[: 1 + (case == "nothing")]:
                row = json.loads(subprocess.check_output(command, env=env))
                rows[name] = {k: min(v, rows.get(name, row)[k]) for k, v in row.items()}
    print(f"{'turned off':18}", *(f"{column:>20}" for column in rows["nothing"]))
    for name, row in rows.items():
        print(f"{name:18}", *(f"{v:12.1f} ({v / rows['nothing'][k]:5.2f})" for k, v in row.items()))


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1]))) if sys.argv[1:] else main()
