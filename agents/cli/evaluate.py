"""The `evaluate.py` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tablanette_env import TablanetteError
from tablanette_env.game.rules import GAME_NAMES

from ..arena.comparison import DEFAULT_CAP, compare
from ..arena.evaluation import evaluate
from ..arena.exact import evaluate_exactly
from ..arena.records import read_records
from ..arena.tournament import DEFAULT_FOLDER, tournament
from ..io.console import plain_errors, whole
from ..io.files import user_path
from ..io.numbers import read_house_rule
from ..io.results import check_json_target
from ..io.text import counted
from ..players.built_in import BUILT_IN
from ..players.loading import trusted
from ..training.config.overrides import read_overrides
from ..training.responses.exploit import SEARCH_DEALS, exploit
from .analyses import run_difference, run_partners, run_plot, run_review, run_sweep

DEFAULT_MATCHES = 200
_SHARED = ("game", "players", "rule", "deals", "seed", "decks", "json", "trust_code")
_IN_WORKERS = ("out", "jobs", "time_limit")
# The options that each mode takes
_MODES = {
    "tournament": (*_SHARED, *_IN_WORKERS, "matches", "keep_going", "records", "cluster"),
    "compare": (*_SHARED, *_IN_WORKERS, "objective", "min_margin", "alpha", "beta"),
    "exploit": (*_SHARED, "out", "config", "probe", "objective", "samples"),
    "exact": ("game", "players", "rule", "json", "trust_code"),
    "sweep": (*_SHARED, "sweep", "out"),
    "partners": (*_SHARED, "out", "against"),
    "review": (*_SHARED, "out", "from", "judge", "samples", "worst"),
    "difference": ("deals", "json", "agent", "against"),
    "plot": ("out", "format"),
    "replay": (),
    "export": ("export", "game", "players", "trust_code"),
    None: (*_SHARED, "matches"),
}
_ANALYSES = {"sweep": run_sweep, "partners": run_partners, "review": run_review}


def main(arguments: Sequence[str] | None = None) -> None:
    options = vars(_parser().parse_intermixed_args(arguments))
    names = options.pop("agents")
    mode = options.pop("mode", None)
    mode = next((name for name in ("export", "sweep") if name in options), mode)
    with plain_errors():
        for name in options.keys() - set(_MODES[mode]):
            modes = " or ".join(f"--{m}" for m, taken in _MODES.items() if m and name in taken)
            raise TablanetteError(
                f"--{name.replace('_', '-')} does nothing here. It is for {modes}."
            )
        if mode == "replay":
            _replay(names)
            return
        if mode == "export":
            _export(names, **options)
            return
        if mode == "plot":
            run_plot(names, options)
            return
        json_file = options.pop("json", None)
        if json_file and (
            json_file.parent.exists() or json_file.parent != user_path(options.get("out", "."))
        ):
            check_json_target(json_file)
        result = (
            run_difference(names, options) if mode == "difference" else _play(mode, names, options)
        )
        if json_file:
            result.save(json_file)


def read_house_rules(typed: list[str]) -> dict[str, Any]:
    return {key: read_house_rule(key, value) for key, value in read_overrides(typed).items()}


def _play(mode: str | None, names: list[Any], options: dict[str, Any]) -> Any:
    result: Any
    options["rules"] = read_house_rules(options.pop("rule", []))
    if mode == "exploit":
        if not names:
            raise TablanetteError("--exploit needs an agent, such as counter or a run's folder.")
        result = exploit(names[0], names[1:], progress=True, **options)
        print(f"\n{result}")
        return result
    if mode != "sweep" and options.pop("trust_code", False):
        names = [name if "from" in options else trusted(name) for name in names]
        if "against" in options:
            options["against"] = list(map(trusted, options["against"]))
    if mode in _ANALYSES:
        return _ANALYSES[mode](names, options)
    if mode == "tournament":
        result = tournament(names or None, progress=True, **options)
        print(result)
        for failure in result.failures:
            print(f"\n{failure.agent} {failure.problem}:\n{failure.details}")
        print(
            f"\n{counted(result.blocks_played, 'block')} played, {result.blocks_reused:,} reused. "
            f"Report: {Path(options.get('out', DEFAULT_FOLDER), 'report.html')}"
        )
        return result
    if mode == "compare":
        if len(names) != 2:
            raise TablanetteError("--compare needs two agents: A B asks whether A is better.")
        result = compare(
            *names, max_deals=options.pop("deals", DEFAULT_CAP), progress=True, **options
        )
    elif names:
        measure = evaluate_exactly if mode == "exact" else evaluate
        result = measure(names[0], names[1:] or None, progress=True, **options)
    else:
        raise TablanetteError("Name an agent to evaluate, such as counter, or see --help.")
    print(result)
    return result


def _replay(files: list[str]) -> None:
    if not files:
        raise TablanetteError("--replay needs a file of records, such as runs/arena/records.jsonl.")
    for file in files:
        deals = sum(1 for _ in read_records(file))
        if not deals:
            raise TablanetteError(
                f"{file} holds no records. A tournament writes them with --records."
            )
        print(f"{file}: {counted(deals, 'deal')} replayed to the recorded score.")


def _export(names: list[str], export: Path, trust_code: bool = False, **table: Any) -> None:
    if len(names) != 1:
        raise TablanetteError("--export needs one agent, such as champion-net or a run's folder.")
    from ..players import exporting

    facts = exporting.export(trusted(names[0]) if trust_code else names[0], export, **table)
    options = [f"{key}={facts[key]}" for key in ("previews", "lookahead", "history", "flat")]
    options += [f"dtype={facts['dtype']}"] if "dtype" in facts else []
    belief = ", under the agent's belief" * facts["belief"]
    print(f"Wrote {export}. It takes observations with {', '.join(options)}{belief}.")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        usage="%(prog)s AGENT [OPPONENT ...] [options]\n"
        "       %(prog)s --exact AGENT [OPPONENT ...] [options]\n"
        "       %(prog)s --tournament [AGENT ...] [options]\n"
        "       %(prog)s --compare A B [options]\n"
        "       %(prog)s --exploit AGENT [key.path=value ...] [options]\n"
        "       %(prog)s AGENT [OPPONENT ...] --sweep KEY=A,B,C [options]\n"
        "       %(prog)s --partners A B ... [--against OPPONENT] [options]\n"
        "       %(prog)s --review AGENT [OPPONENT | --from RECORDS] [options]\n"
        "       %(prog)s --difference RESULTS [RESULTS] [options]\n"
        "       %(prog)s --plot RESULTS [--format F] [--out DIR]\n"
        "       %(prog)s --replay FILE\n"
        "       %(prog)s AGENT --export FILE.onnx",
        description="Measure agents against each other, on decks played once from each side. "
        "Without opponents, an agent meets random, greedy and counter.",
        epilog=f"An agent is {', '.join(BUILT_IN)}; a run folder, its best folder or a model file; "
        "or module:Class. Options follow after commas: search,worlds=64,name=S64. A team is "
        "a+b, and a mix is '{a: 1, b: 3}'.",
        allow_abbrev=False,
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("agents", nargs="*", default=[], help=argparse.SUPPRESS)
    add(
        "--game",
        metavar="G",
        help=f"{', '.join(GAME_NAMES)} (default: the model's own, or tablic)",
    )
    add("--players", metavar="N", type=whole, help="default: the model's own, or the game's fewest")
    add("--rule", metavar="KEY=VALUE", action="append", help="a house rule; may repeat")
    decks = "decks (default: 2000; 1000 for each pairing or team; 50 in a review; "
    decks += f"{SEARCH_DEALS} for the search probe; "
    decks += f"at most {DEFAULT_CAP} in a comparison)"
    add("--deals", metavar="N", type=whole, help=decks)
    matches = f"also play N whole matches from each side (default N: {DEFAULT_MATCHES})"
    add("--matches", metavar="N", type=whole, nargs="?", const=DEFAULT_MATCHES, help=matches)
    add("--seed", metavar="N", type=whole, help="picks the decks (default: 0)")
    add(
        "--decks",
        metavar="SET",
        help="test (default), validation for tuning, or training for records",
    )
    add("--json", metavar="FILE", type=user_path, help="also write the results here")
    add("--trust-code", action="store_true", help="import the network that a model's file names")

    modes = parser.add_mutually_exclusive_group()
    for mode, meaning in (
        ("exact", "exact margins, in a short game such as tablic-small"),
        ("tournament", "a round robin, by default of the bots, heuristics and searches"),
        ("compare", "is A better than B? A sequential test"),
        ("exploit", "exploitability: exact in a short game, and otherwise a lower bound"),
        ("partners", "each agent with each as its partner, at a table of four"),
        ("review", "where does an agent lose its points? By the champion's values"),
        ("difference", "the paired differences between two results on the same decks"),
        ("plot", "write the figures of stored results, or of a run"),
        ("replay", "check that every deal in a file of records gives its score"),
    ):
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=meaning)
    modes.add_argument("--sweep", metavar="KEY=A,B,C", help="vary its option, or a house rule")
    modes.add_argument("--export", metavar="FILE", type=user_path, help="write its network as ONNX")

    add = parser.add_argument_group("for those modes").add_argument
    add("--out", metavar="DIR", help=f"keeps finished work (a tournament's: {DEFAULT_FOLDER})")
    add("--config", metavar="CONFIG", help="trains the best response (default: exploit)")
    add(
        "--probe",
        metavar="KIND",
        help="of --exploit: exact, search or training (default: the first that applies)",
    )
    add("--jobs", metavar="N", type=whole, help="worker processes (default: one for each core)")
    add("--cluster", metavar="ADDRESS", help="play a tournament on this Dask scheduler's workers")
    add("--time-limit", metavar="S", type=float, help="for a move of your own agent (default: 10)")
    add("--keep-going", action="store_true", help="mark a failing agent's pairings invalid")
    add("--records", action="store_true", help="write every deal to records.jsonl")
    add("--objective", metavar="NAME", help="margin (default), deal_wins or match_wins")
    smallest = "the smallest of interest (default: 0.5 points, or 0.05 wins)"
    add("--min-margin", metavar="M", type=float, help=smallest)
    add("--alpha", metavar="P", type=float, help='the chance of a wrong "yes" (default: 0.05)')
    add("--beta", metavar="P", type=float, help='the chance of a wrong "no" (default: 0.05)')
    add(
        "--against",
        metavar="AGENT",
        action="append",
        help="the opponent; in a difference, may repeat",
    )
    add("--agent", metavar="NAME", action="append", help="whose results to pair; may repeat")
    add("--from", metavar="RECORDS", type=user_path, help="review a player in these records")
    add(
        "--judge",
        metavar="AGENT",
        help="any model or bot, or search (default: the shipped champion)",
    )
    add(
        "--samples",
        metavar="N",
        type=whole,
        help="of the hidden cards, a move (default: 128, or 32 for a slow target)",
    )
    add("--worst", metavar="N", type=whole, help="moves to list and save (default: 10)")
    add("--format", metavar="F", action="append", help="png, pdf or svg; may repeat (default: all)")
    return parser
