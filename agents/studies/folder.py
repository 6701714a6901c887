"""A study's folder. Files are named by what went into them, so none is ever out of date."""

from pathlib import Path
from typing import Any

import yaml

from tablanette_env import TablanetteError

from ..io.files import hash_of, slug, write_atomically
from ..io.folders import is_occupied
from ..io.plain_yaml import read_yaml_file
from ..io.results import RESULTS_FILE
from .design import check_design
from .plan import Plan, Variant


class StudyFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.design = path / "study.yaml"
        self.results = path / RESULTS_FILE
        self.report = path / "report.html"
        self._runs, self._games, self._logs = (path / name for name in ("runs", "games", "logs"))

    def require_free(self) -> None:
        """It may be new, empty, or a study's already."""
        if is_occupied(self.path) and not self.is_in_use:
            raise TablanetteError(
                f"{self.path} is neither empty nor a study's folder. Choose another --out."
            )

    @property
    def is_in_use(self) -> bool:
        """A user's own file may be called study.yaml too, and must not be written over."""
        return _is_stored(self.design)

    def prepare(self, plan: Plan) -> None:
        text = yaml.safe_dump(plan.as_design(), sort_keys=False, allow_unicode=True)
        write_atomically(self.design, _HEADING + b"\n" + text.encode())
        for folder in (self._runs, self._games, self._logs):
            folder.mkdir(exist_ok=True)

    def run(self, variant: Variant, seed: int) -> Path:
        """A variant that has been renamed keeps its folder."""
        new = self._runs / f"{slug(variant.name)}-{variant.key}"
        return min(self._runs.glob(f"*-{variant.key}"), default=new) / f"seed-{seed}"

    def all_runs(self, variant: Variant | None = None) -> list[Path]:
        """With any seed, and with no variant those of any."""
        return sorted(self._runs.glob(f"*-{variant.key if variant else '*'}/seed-*[0-9]"))

    def games(self, made_from: Any) -> Path:
        """The file for an evaluation of these agents on these decks."""
        return self._games / f"{hash_of(made_from)[:20]}.json"

    def log(self, of: Path) -> Path:
        """For a run's folder, or a file of games."""
        return self._logs / ("-".join(of.relative_to(self.path).parts[1:]) + ".txt")


_HEADING = b"# Written by the study in this folder, with every setting spelled out."


def _is_stored(design: Path) -> bool:
    return design.is_file() and design.read_bytes().startswith(_HEADING)


def stored_generation(design: Path) -> int | None:
    """The `champion_generation` of a study's own copy of its design. None for any other file."""
    if not _is_stored(design):
        return None
    base = check_design(read_yaml_file(design), str(design)).base
    return base.get("champion_generation", 1) if isinstance(base, dict) else None
