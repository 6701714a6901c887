"""Which makes the champion strong, its features or its method? Every pairing gets the same time.

    python benchmarks/features_and_methods.py [--seconds 60] [--seeds 3] [--out DIR]

Each run is self-play in two-player Tablić, from nothing, on one core, and time is the processor's.
Pilot runs find the number of steps that fills it. Started again, it trains only what is missing.
"""

import argparse
import functools
import json
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

import agents
from agents.stats.intervals import student_interval

Settings = dict[str, Any]

COMMON = {"threads": 1, "env.opponent": "self", "validation.every": 10**9, "validation.deals": 10}
NARROW = {"state": 64, "move": 128, "belief": 64, "value": 128}
LOOKAHEAD = {
    "env.previews": False,
    "env.lookahead": True,
    "network.kind": "champion",
    "network.options": NARROW,
}
FEATURES: dict[str, Settings] = {  # each with the network that suits it
    "cards": {"env.previews": False, "network.kind": "mlp", "network.width": 256},
    "previews": {"network.kind": "scorer"},
    "lookahead": LOOKAHEAD,
    "lookahead, belief": LOOKAHEAD | {"env.belief": "champion-1-net"},
}
ITERATION = {
    "method": "policy_iteration",
    "network.temperature": 0.1,
    "policy_iteration.learning_rate": 6e-3,
    "policy_iteration.warm_up": 10,
    "policy_iteration.alternative_temperature": 0.3,
    "policy_iteration.horizon": 2,
}
METHODS: dict[str, Settings] = {
    "PPO": {},
    "PPO, SOAP, critic": {"ppo.optimizer": "soap", "critic.all_seeing": True},
    "iteration, torch": ITERATION | {"policy_iteration.compiled": False},
    "iteration, compiled": ITERATION,
}
PAIRINGS = {
    "cards": ("PPO", "iteration, torch"),
    "previews": ("PPO", "PPO, SOAP, critic", "iteration, torch"),
    "lookahead": tuple(METHODS),
    "lookahead, belief": ("PPO, SOAP, critic", "iteration, compiled"),
}
FIRST_PILOT = 100_000
MOST_PILOTS = 6
TOLERANCE = 0.1
DEALS = 4000

train = functools.partial(agents.train, progress=False)


def measure(settings: Settings, steps: int, seed: int, folder: Path) -> dict[str, float]:
    out = folder / f"{steps}-steps-seed-{seed}"
    if not (result := out.with_suffix(".json")).exists():
        shutil.rmtree(out, ignore_errors=True)  # a run in two parts has no one time
        started = time.process_time()
        run = train(settings, {"total_steps": steps, "seed": seed}, out=out)
        seconds = time.process_time() - started
        margin = agents.evaluate(run, "counter", deals=DEALS).results[0].margin
        result.write_text(json.dumps({"margin": margin, "seconds": seconds}), encoding="utf-8")
    return dict(json.loads(result.read_text(encoding="utf-8")))


def steps_in(seconds: float, settings: Settings, folder: Path) -> int:
    """The pilots are whole runs, as a policy plays faster once it has learned to capture."""
    with tempfile.TemporaryDirectory() as compiling:
        train(settings, {"total_steps": 1}, out=compiling)
    steps = FIRST_PILOT
    before = (0, 0.0)
    for _ in range(MOST_PILOTS):
        taken = measure(settings, steps, 0, folder)["seconds"]
        if abs(taken / seconds - 1) < TOLERANCE:
            break
        speed = max(steps / taken, (steps - before[0]) / (taken - before[1]))
        wanted = steps + speed * (seconds - taken)
        before = (steps, taken)
        steps = round(np.clip(wanted, steps / 2, 5 * steps))
    return steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60, help="of training, for each run")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs/features-and-methods"))
    arguments = parser.parse_args()
    print(
        f"{'features':19}{'method':21}{'steps':>10}{'seconds':>9}  margin over counter", flush=True
    )
    for features, methods in PAIRINGS.items():
        for method in methods:
            settings = COMMON | FEATURES[features] | METHODS[method]
            folder = arguments.out / f"{features}, {method}".replace(", ", "-")
            steps = steps_in(arguments.seconds, settings, folder)
            runs = [measure(settings, steps, s, folder) for s in range(arguments.seeds)]
            margins = np.array([run["margin"] for run in runs])
            low, high = student_interval(margins) or (np.nan, np.nan)
            seconds = np.mean([run["seconds"] for run in runs])
            print(
                f"{features:19}{method:21}{steps:10,}{seconds:9.0f}  "
                f"{margins.mean():+.2f} ± {(high - low) / 2:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
