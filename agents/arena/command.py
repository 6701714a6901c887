"""The `evaluate.py` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from tablanette_env import TablanetteError

from ..console import plain_errors, whole
from ..learning.overrides import read_overrides
from .evaluation import DEFAULT_DEALS, evaluate

DEFAULT_MATCHES = 200


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_intermixed_args(arguments)
    with plain_errors():
        if options.json and (options.json.is_dir() or not options.json.parent.is_dir()):
            raise TablanetteError(f"--json needs a file in an existing folder, not {options.json}.")
        evaluation = evaluate(
            options.agent,
            options.opponents or None,
            game=options.game,
            players=options.players,
            rules=read_overrides(options.rule),
            deals=options.deals,
            matches=options.matches,
            seed=options.seed,
            decks=options.decks,
            progress=True,
        )
        print(evaluation)
        if options.json:
            evaluation.save(options.json)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Measure an agent against others, on decks played once from each side.",
        epilog="An agent is random, greedy or counter; a run folder, its best folder or a model "
        "file; or module:Class. Options follow after commas: runs/quick,sample=true",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("agent", metavar="AGENT")
    add("opponents", metavar="OPPONENT", nargs="*", default=[], help="default: the three bots")
    add("--game", metavar="G", help="tablic or tablanette (default: the model's own, or tablic)")
    add("--players", metavar="N", type=whole, help="2, 3 or 4 (default: the model's own, or 2)")
    add("--rule", metavar="KEY=VALUE", action="append", default=[], help="a house rule; may repeat")
    add(
        "--deals",
        metavar="N",
        type=whole,
        default=DEFAULT_DEALS,
        help="decks, each played once from each side (default: %(default)s)",
    )
    add(
        "--matches",
        metavar="N",
        type=whole,
        nargs="?",
        const=DEFAULT_MATCHES,
        default=0,
        help="also play N whole matches from each side (default N: %(const)s)",
    )
    add("--seed", metavar="N", type=whole, default=0, help="picks the decks (default: 0)")
    add("--decks", metavar="SET", default="test", help="test (default), or validation for tuning")
    add("--json", metavar="FILE", type=Path, help="also write the results here")
    return parser
