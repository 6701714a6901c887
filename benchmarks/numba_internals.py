"""What each use of Numba's internals is worth: compile time and speed with it turned off."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any

from numba.core.compiler import Compiler
from numba.extending import register_jitable

# An option of `njit` that is left out, or else a part of the package
CASES = ("nothing", "linking", "pipeline", "_nrt", "no_cfunc_wrapper", "without_dispatch")


def turn_off(case: str) -> None:
    """Changes `tablanette_env.jit` before the package that holds it compiles anything."""
    spec: Any = importlib.util.find_spec("tablanette_env")
    package = sys.modules["tablanette_env"] = importlib.util.module_from_spec(spec)
    from tablanette_env.jit import compiler, pipeline

    compiler._OPTIONS.pop(case, None)
    if case == "linking":
        vars(compiler).update(
            WholeCompiler=Compiler,
            register_part=lambda function, options: register_jitable(**options)(function),
        )
    elif case == "pipeline":
        del pipeline.ShortPipeline._compile_core
    elif case == "without_dispatch":
        vars(compiler)["without_dispatch"] = lambda kernel: kernel
    spec.loader.exec_module(package)


def measure(case: str) -> dict[str, float]:
    """In CPU time. Noise only adds to that, so the least of many rounds is taken."""
    turn_off(case)
    import gymnasium

    started = time.process_time()
    single = gymnasium.make("Tablic-v0", opponent="counter")
    single.step(single.reset(seed=0)[1]["action_mask"].argmax())
    results = {"first step, s": time.process_time() - started}
    batch = gymnasium.make_vec("Tablic-v0", 1024, opponent="counter", threads=1)
    return results | {"one game, µs": step_time(single, 1000), "1,024, µs": step_time(batch, 30)}


def step_time(env: Any, steps: int) -> float:
    rounds = []
    info = env.reset(seed=0)[1]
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
            command = [sys.executable, __file__, case]
            env = os.environ | {"NUMBA_CACHE_DIR": cache}
            for name in (case, "nothing, cached")[: 1 + (case == "nothing")]:
                row = json.loads(subprocess.check_output(command, env=env))
                rows[name] = {k: min(v, rows.get(name, row)[k]) for k, v in row.items()}
    print(f"{'turned off':18}", *(f"{column:>20}" for column in rows["nothing"]))
    for name, row in rows.items():
        print(f"{name:18}", *(f"{v:12.1f} ({v / rows['nothing'][k]:5.2f})" for k, v in row.items()))


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1]))) if sys.argv[1:] else main()
