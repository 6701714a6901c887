"""The `train.py` command."""

import argparse
from collections.abc import Sequence

from tablanette_env import TablanetteError

from ..io.console import plain_errors, whole
from ..io.files import user_path
from ..studies.folder import StudyFolder
from ..studies.plan import is_study
from ..studies.psro import psro
from ..studies.psro_design import is_psro
from ..studies.psro_folder import DESIGN_FILE, holds_psro, read_stored_design
from ..studies.study import study
from ..training.resolve import shipped_configs
from ..training.runs.run_folder import RunFolder
from ..training.train import train


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_intermixed_args(arguments)
    config = options.config
    overrides = options.overrides
    if config is not None and "=" in config and not user_path(config).is_file():
        config, overrides = None, [config, *overrides]
    shared = {"minutes": options.minutes, "trust_code": options.trust_code}
    with plain_errors():
        out = options.out
        folder = StudyFolder(user_path(options.resume or ""))
        is_resumed = options.resume is not None and config is None and out is None
        if options.allow_changed_code and not (
            is_resumed and (RunFolder(folder.path).config.exists() or holds_psro(folder.path))
        ):
            raise TablanetteError("--allow-changed-code is for --resume with one run, or PSRO.")
        if is_resumed and holds_psro(folder.path):
            read_stored_design(folder.path)  # which raises if it is cut off
            config = str(folder.path / DESIGN_FILE)
            out = folder.path
        if config is not None and (is_resumed or options.resume is None) and is_psro(config):
            if options.cluster is not None:
                raise TablanetteError("--cluster is for a study. PSRO uses one machine.")
            overrides += [] if options.seed is None else [f"seed={options.seed}"]
            shared["allow_changed_code"] = options.allow_changed_code
            psro(config, overrides, out=out, jobs=options.jobs, **shared)
            return
        if is_resumed and folder.is_in_use:
            config = str(folder.design)
            out = folder.path
        elif config is None or options.resume is not None or not is_study(config):
            if options.jobs is not None:
                raise TablanetteError("--jobs is for a study. One run takes threads=N.")
            if options.cluster is not None:
                raise TablanetteError("--cluster is for a study. One run uses one machine.")
            shared |= {"resume": options.resume, "allow_changed_code": options.allow_changed_code}
            train(config, overrides, out=out, seed=options.seed, **shared)
            return
        overrides += [] if options.seed is None else [f"seed={options.seed}"]
        result = study(
            config, overrides, out=out, jobs=options.jobs, cluster=options.cluster, **shared
        )
        if all(run.error for run in result.runs):
            raise TablanetteError("Every run of the study failed.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Train an agent, or run a study or PSRO. Ctrl-C saves and stops.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    configs = f"a config or a study: a YAML file, or {', '.join(shipped_configs())}"
    add("config", metavar="CONFIG", nargs="?", help=configs)
    add("overrides", metavar="key.path=value", nargs="*", default=[], help="a setting to change")
    add("--out", metavar="DIR", help="the folder (default: a new one under runs/, or runs/STUDY)")
    jobs = "a study's runs at once (default: one for each core)"
    add("--jobs", metavar="N", type=whole, help=jobs)
    add("--cluster", metavar="ADDRESS", help="run a study on this Dask scheduler's workers")
    add("--seed", metavar="N", type=whole, help="in place of the config's seed")
    add("--minutes", metavar="M", type=float, help="pause after this long")
    add("--resume", metavar="DIR", help="go on with this run; total_steps=N extends it")
    add("--trust-code", action="store_true", help="import a module:attribute that a file names")
    add("--allow-changed-code", action="store_true", help="resume though your code has changed")
    return parser
