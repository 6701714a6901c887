"""Finds the run that a model file belongs to."""

from pathlib import Path
from typing import Any

from tablanette_env import TablanetteError

from .plain_yaml import read_yaml_file

MODEL_FILE = "model.safetensors"


def config_of_run(model: Path) -> dict[str, Any]:
    """As plain data. It is empty for a model file that lies in no run's folder."""
    folder = model.parent.parent if model.parent.name in ("best", "kept", "pool") else model.parent
    try:
        config = read_yaml_file(folder / "config.yaml")
    except (OSError, TablanetteError):
        return {}
    return config if isinstance(config, dict) else {}
