"""A run's folder: what lies where, and its checkpoint."""

import contextlib
import importlib.metadata
import json
import platform
from pathlib import Path
from typing import Any

import pydantic
import yaml

import tablanette_env
from tablanette_env import TablanetteError

from ...arena.checkpoints import checkpoints_in
from ...io.files import stamp, write_atomically
from ...io.fingerprint import Fingerprint
from ...io.folders import is_occupied
from ...io.run_files import MODEL_FILE
from ...io.tensor_file import Tensors, damaged, read_tensors, write_tensors
from ...migrations.runs import convert_checkpoint
from ..config.run_config import Length, RunConfig, check_config

CHECKPOINT_VERSION = 2
_LIBRARIES = ("numpy", "numba", "gymnasium", "torch", "stable-baselines3", "sb3-contrib")


class Validated(pydantic.BaseModel):
    """What validation found after some steps."""

    steps: int
    margin: float
    exploitability: float | None = None  # if that is the run's objective
    wins: float | None = None  # net, if those are

    def is_better_than(self, other: "Validated") -> bool:
        if self.wins is not None:
            return other.wins is None or (self.wins, self.margin) > (other.wins, other.margin)
        if self.exploitability is None:
            return self.margin > other.margin
        return other.exploitability is None or self.exploitability < other.exploitability


class CheckpointHeader(pydantic.BaseModel):
    config: dict[str, Any]
    fingerprint: Fingerprint
    has_whole_fingerprint: bool = pydantic.Field(True, exclude=True)  # or only its models
    steps: int
    moves: int = 0
    deals: int = 0
    seconds: float
    cpu_seconds: float = 0.0
    latest: Validated
    best: Validated
    pool: list[tuple[int, str]] = []  # each snapshot's steps and the hash of its weights

    def config_like(self, expected: RunConfig) -> RunConfig:
        """Only its common keys, if it is of another algorithm, so that none is imported."""
        if self.config.get("method", "ppo") == expected.method:
            return check_config(type(expected), self.config, "The checkpoint's config")
        return self.common_config()

    def common_config(self) -> RunConfig:
        common = {key: v for key, v in self.config.items() if key in RunConfig.model_fields}
        return check_config(RunConfig, common, "The checkpoint's config")

    def has_reached(self, length: Length) -> bool:
        return getattr(self, length.unit) >= length.amount


class RunFolder:
    """The checkpoint is the record. The models and the logs can be brought in line with it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.versions = path / "versions.json"
        self.checkpoint = path / "checkpoint.safetensors"
        self.latest_model = path / MODEL_FILE
        self.best_model = path / "best" / MODEL_FILE
        self.progress = path / "progress.csv"
        self.tensorboard = path / "tensorboard"
        self.curve = path / "curve.png"
        self.sb3_logs = path / "sb3"
        self.kept = path / "kept"
        self.pool = path / "pool"
        self.ratings = path / "ratings.json"
        self.ratings_picture = path / "ratings.png"

    def require_empty(self) -> None:
        if self.config.exists():
            raise TablanetteError(
                f"{self.path} already holds a run, which is never overwritten. Go on with it by "
                f"--resume {self.path}, or choose another --out."
            )
        if is_occupied(self.path):
            raise TablanetteError(f"{self.path} is not an empty folder. Choose another --out.")

    def require_run(self) -> None:
        if not self.config.is_file():
            raise TablanetteError(
                f"{self.path} holds no run to resume: it has no {self.config.name}. Name the "
                "folder that --out made, or start a run."
            )

    def kept_models(self) -> dict[int, Path]:
        """By their steps, the oldest first."""
        return checkpoints_in(self.kept)

    def write_config(self, config: RunConfig) -> None:
        text = yaml.safe_dump(config.model_dump(), sort_keys=False, allow_unicode=True)
        write_atomically(self.config, text.encode())

    def record_versions(
        self, steps: int, config: RunConfig, device: str, code: Fingerprint
    ) -> None:
        """Note what the run has from this step on, if any of it has changed."""
        versions = {"tablanette": tablanette_env.__version__, "python": platform.python_version()}
        versions |= {name: importlib.metadata.version(name) for name in _LIBRARIES}
        versions["platform"] = platform.platform()
        used = self._used()
        now: dict[str, Any] = {
            f"total_{config.length.unit}": config.length.amount,
            "threads": config.thread_count,
        }
        now |= {"device": device, "versions": versions}
        now |= {"code": code} if code else {}
        if not used or any(used[-1].get(key) != value for key, value in now.items()):
            used.append({"from_step": steps} | now)
            text = json.dumps(stamp("versions", 1) | {"used": used}, indent=2) + "\n"
            write_atomically(self.versions, text.encode())

    def lengths(self, unit: str) -> list[int]:
        """In this unit: each length that the run has been given."""
        return [n for entry in self._used() if type(n := entry.get(f"total_{unit}")) is int]

    def _used(self) -> list[dict[str, Any]]:
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            return [dict(entry) for entry in json.loads(self.versions.read_bytes())["used"]]
        return []

    def write_checkpoint(self, header: CheckpointHeader, tensors: Tensors) -> None:
        write_tensors(self.checkpoint, "checkpoint", CHECKPOINT_VERSION, header, tensors)

    def read_checkpoint(self) -> tuple[CheckpointHeader, Tensors] | None:
        """None if the run was killed before its first checkpoint."""
        if self.checkpoint.exists():
            return _read_checkpoint(self.checkpoint)
        if self.latest_model.exists():
            raise TablanetteError(
                f"{self.path} has a model but no {self.checkpoint.name}, so it cannot go on. Put "
                "that file back, or start a new run."
            )
        return None


def _read_checkpoint(file: Path) -> tuple[CheckpointHeader, Tensors]:
    stored, tensors = read_tensors(file, "checkpoint", CHECKPOINT_VERSION, pydantic.RootModel[dict])
    try:
        header, tensors = convert_checkpoint(stored.root, tensors)
        return CheckpointHeader.model_validate(header), tensors
    except (ValueError, LookupError, AttributeError):
        raise damaged(file, "checkpoint") from None
