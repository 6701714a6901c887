"""Finds the run that a model file belongs to."""

from pathlib import Path
from typing import Any

from tablanette_env import TablanetteError

from .plain_yaml import read_yaml_file

MODEL_FILE = "model.safetensors"


def folder_of_run(model: Path) -> Path:
    return model.parent.parent if model.parent.name in ("best", "kept", "pool") else model.parent


def config_of_run(model: Path) -> dict[str, Any]:
    """As plain data. It is empty for a model file that lies in no run's folder."""
    try:
        config = read_yaml_file(folder_of_run(model) / "config.yaml")
    except (OSError, TablanetteError):
        return {}
    return config if isinstance(config, dict) else {}
