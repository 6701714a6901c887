"""Which makes the champion strong, its features or its method? Every pairing gets the same time.

    python benchmarks/features_and_methods.py [--seconds 60] [--seeds 3] [--out DIR]

Each run is self-play in two-player Tablić, from nothing, on one core. A pilot run measures a
pairing's speed, which sets its number of steps. Started again, it trains only what is missing.
"""

import argparse
import csv
import functools
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import agents
from agents.stats.intervals import mean_interval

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
    "lookahead, belief": LOOKAHEAD | {"env.belief": "champion-net"},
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
PILOT_SECONDS = 6
DEALS = 4000

train = functools.partial(agents.train, progress=False)


def updates_of(run: Path) -> list[dict[str, str]]:
    with (run / "progress.csv").open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if row["steps_per_second"]]


def steps_per_second(settings: Settings, out: Path) -> float:
    """Of a pilot's later half, as an untrained policy plays at another speed."""
    if not out.exists():
        with tempfile.TemporaryDirectory() as compiling:
            train(settings, {"total_steps": 1}, out=compiling)
        train(settings, {"total_steps": 10**9}, out=out, minutes=PILOT_SECONDS / 60)
    speeds = [float(row["steps_per_second"]) for row in updates_of(out)]
    return float(np.median(speeds[len(speeds) // 2 :]))


def measure(settings: Settings, steps: int, seed: int, out: Path) -> dict[str, float]:
    if not (result := out.with_suffix(".json")).exists():
        if out.exists():
            run = train(resume=out)
        else:
            run = train(settings, {"total_steps": steps, "seed": seed}, out=out)
        margin = agents.evaluate(run, "counter", deals=DEALS).results[0].margin
        found = {"margin": margin, "seconds": float(updates_of(out)[-1]["seconds"])}
        result.write_text(json.dumps(found), encoding="utf-8")
    return dict(json.loads(result.read_text(encoding="utf-8")))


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
            steps = round(arguments.seconds * steps_per_second(settings, folder / "pilot"))
            runs = [measure(settings, steps, s, folder / str(s)) for s in range(arguments.seeds)]
            margins = np.array([run["margin"] for run in runs])
            low, high = mean_interval(margins) or (np.nan, np.nan)
            seconds = np.mean([run["seconds"] for run in runs])
            print(
                f"{features:19}{method:21}{steps:10,}{seconds:9.0f}  "
                f"{margins.mean():+.2f} ± {(high - low) / 2:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
