"""The `train.py` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ..console import plain_errors, whole
from .recipe import shipped_configs
from .runs import train


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_intermixed_args(arguments)
    config, overrides = options.config, options.overrides
    if config is not None and "=" in config and not Path(config).is_file():
        config, overrides = None, [config, *overrides]
    with plain_errors():
        train(
            config,
            overrides,
            out=options.out,
            seed=options.seed,
            minutes=options.minutes,
            resume=options.resume,
            trust_code=options.trust_code,
        )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Train an agent with MaskablePPO. Ctrl-C saves the run and stops.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "config",
        metavar="CONFIG",
        nargs="?",
        help=f"a YAML file, or {', '.join(shipped_configs())}",
    )
    add("overrides", metavar="key.path=value", nargs="*", default=[], help="a setting to change")
    add("--out", metavar="DIR", help="the run's folder (default: a new one under runs/)")
    add("--seed", metavar="N", type=whole, help="in place of the config's seed")
    add("--minutes", metavar="M", type=float, help="pause after this long")
    add("--resume", metavar="DIR", help="go on with this run; total_steps=N extends it")
    add("--trust-code", action="store_true", help="import a module:attribute that a file names")
    return parser
