"""Short training runs and whole commands, for the tests."""

import csv
import subprocess
import sys
from pathlib import Path

import agents

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "tests" / "samples"
TINY = {
    "total_steps": 512,
    "threads": 1,
    "ppo.envs": 8,
    "ppo.n_steps": 16,
    "ppo.batch_size": 64,
    "network.width": 8,
    "network.action_width": 8,
    "validation.every": 256,
    "validation.deals": 4,
}
POOLED = {"env.opponent": {"self": 1, "pool": 2, "greedy": 1}, "pool.size": 2, "pool.every": 128}
POOLED["pool.deals"] = 4
ONE_UPDATE = 1e-9  # as `minutes`


def train_tiny(out, settings=None, **options):
    return agents.train("quick", TINY | (settings or {}), out=out, progress=False, **options)


def tiny_arguments(**changes):
    return [f"{key}={value}" for key, value in (TINY | changes).items()]


def start(script, *arguments, **options):
    command = [sys.executable, str(ROOT / script), *map(str, arguments)]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdout=pipe, stderr=pipe, encoding="utf-8", **options)


def run(script, *arguments, **options):
    """(exit status, stdout, stderr)"""
    process = start(script, *arguments, **options)
    out, errors = process.communicate(timeout=300)
    return process.returncode, out, errors


def rows_of(folder):
    with (folder / "progress.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def outcome(folder):
    """All that must not depend on whether a run was broken off."""
    rows = [{k: v for k, v in row.items() if "second" not in k} for row in rows_of(folder)]
    files = [
        *(folder / name / "model.safetensors" for name in ("", "best")),
        *sorted(folder.glob("pool/*")),
    ]
    return [path.read_bytes() for path in (*files, *folder.glob("ratings.json"))], rows


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder): path.read_bytes() for path in files}
