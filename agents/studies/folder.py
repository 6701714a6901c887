"""A study's folder. Files are named by what went into them, so none is ever out of date."""

import contextlib
import functools
from pathlib import Path
from typing import Any

import yaml

from tablanette_env import TablanetteError

from ..io.files import hash_of, slug, write_atomically
from ..io.folders import is_occupied
from ..io.results import RESULTS_FILE
from ..migrations.studies import settings_then_and_now
from .baselines import Baseline
from .design import HEADING, is_stored
from .plan import Plan, Variant, chosen_in, key_of_settings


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
        return is_stored(self.design)

    def prepare(self, plan: Plan) -> None:
        text = yaml.safe_dump(plan.as_design(), sort_keys=False, allow_unicode=True)
        write_atomically(self.design, HEADING + b"\n" + text.encode())
        for folder in (self._runs, self._games, self._logs):
            folder.mkdir(exist_ok=True)

    def run(self, variant: Variant, seed: int) -> Path:
        """A variant that has been renamed keeps its folder."""
        new = self._runs / f"{slug(variant.name)}-{variant.key}"
        return min(self._folders(variant.key), default=new) / f"seed-{seed}"

    def baseline(self, baseline: Baseline, seed: int) -> Path:
        return self.path / "baselines" / f"{slug(baseline.name)}-{baseline.key}" / f"seed-{seed}"

    def all_runs(self, variant: Variant | None = None) -> list[Path]:
        """With any seed, and with no variant those of any."""
        folders = self._folders(variant.key if variant else "*")
        return sorted({run for folder in folders for run in folder.glob("seed-*[0-9]")})

    def link_runs(self, plan: Plan) -> None:
        """A folder whose name has a key that is spelled otherwise today gets a file of that key."""
        one_of_each = {config.parents[1]: config for config in self._runs.glob("*/*/config.yaml")}
        kinds = {variant.config.method: type(variant.config) for variant in plan.variants}
        for folder, config in one_of_each.items():
            with contextlib.suppress(TablanetteError, LookupError, TypeError):  # it is no variant's
                if found := settings_then_and_now(config, functools.partial(chosen_in, kinds)):
                    for variant in plan.variants:
                        then, now = (key_of_settings(each, variant.hashes) for each in found)
                        if folder.name.endswith(then):
                            (folder / f"{now}.key").touch()

    def _folders(self, key: str) -> list[Path]:
        linked = (file.parent for file in self._runs.glob(f"*/{key}.key"))
        return [*self._runs.glob(f"*-{key}"), *linked]

    def games(self, made_from: Any) -> Path:
        """The file for an evaluation of these agents on these decks."""
        return self._games / f"{hash_of(made_from)[:20]}.json"

    def log(self, of: Path) -> Path:
        """For a run's folder, or a file of games."""
        return self._logs / ("-".join(of.relative_to(self.path).parts[1:]) + ".txt")
