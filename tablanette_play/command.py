"""The `play.py` command."""

import argparse
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agents.arena.entrants import choose_rules
from agents.cli.evaluate import read_house_rules
from agents.io.console import plain_errors, whole
from agents.io.files import user_path
from agents.io.results import check_json_target, write_json
from tablanette_env import Rules, TablanetteError
from tablanette_env.jit.seeds import read_seed

from .advice import advise
from .catalog import DEFAULT_JUDGE, AgentCatalog
from .live_match import LiveMatch
from .position import Position
from .terminal import play_in_terminal, print_advice

DEFAULT_PORT = 8765


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    with plain_errors():
        if arguments and arguments[0] == "advise":
            _advise(_advice_parser().parse_args(arguments[1:]))
        else:
            _play(_parser().parse_intermixed_args(arguments))


def _play(options: argparse.Namespace) -> None:
    catalog = AgentCatalog(options.agents, options.trust_code, options.judge)
    rules = _rules(options, catalog)
    seed = None if options.seed is None else read_seed(options.seed)
    records = None if options.no_records else user_path(options.records)
    if options.terminal:
        if len(options.agents) not in (0, 1, rules.players - 1):
            raise TablanetteError(
                f"Name one agent, or one for each of the {rules.players - 1} other seats."
            )
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        names = (options.agents or catalog.names_for(rules)[:1]) * (rules.players - 1)
        play_in_terminal(LiveMatch.start(rules, names[: rules.players - 1], catalog, seed, records))
    else:
        from .web.server import serve

        serve(catalog, rules, seed, records, options.port, opens=not options.no_browser)


def _advise(options: argparse.Namespace) -> None:
    if options.json:
        check_json_target(user_path(options.json))
    named = [options.agent] if options.agent else []
    catalog = AgentCatalog(named, options.trust_code, options.judge)
    rules = _rules(options, catalog)
    places = "hand", "table", "seen", "bottom"
    typed = {f"--{name}": " ".join(getattr(options, name)) for name in places}
    position = Position(rules, typed, options.opponent_cards, options.stock, options.place)
    agent = catalog.instance(options.agent, rules) if options.agent else None
    if agent is not None and hasattr(agent, "reset"):
        agent.reset(0)
    if (moments := len(position.moments)) > 1:
        wait = f"{moments} moments of a deal fit these cards, and each is judged."
        print(f"{wait} With --stock and --place it is quicker.", file=sys.stderr)
    advice = advise(position, catalog.judge(rules), agent)
    print_advice(advice, options.agent)
    if options.json:
        write_json(options.json, advice.to_dict())


def _rules(options: argparse.Namespace, catalog: AgentCatalog) -> Rules:
    house_rules = read_house_rules(options.rule)
    rules = choose_rules(catalog.named_agents, options.game, options.players, house_rules)
    catalog.check_judge(rules)
    return rules


def _with_table_options(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    add = parser.add_argument
    add(
        "--game",
        metavar="G",
        help="such as tablanette, scopa or tablic-small (default: a named model's, or tablic)",
    )
    add("--players", metavar="N", type=whole, help="default: a named model's, or the game's fewest")
    add("--rule", metavar="KEY=VALUE", action="append", default=[], help="a house rule")
    add(
        "--judge",
        metavar="A",
        default=DEFAULT_JUDGE,
        help="who values the moves: champion (the default), search, or any model or bot",
    )
    add("--trust-code", action="store_true", help="let a named model run the code that it names")
    return parser


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description="Play against an agent, in the browser or the terminal.",
        epilog="For a position from a real table, see: %(prog)s advise --help",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("agents", metavar="AGENT", nargs="*", help="to offer first, beside the built-in players")
    add("--terminal", action="store_true", help="play here, and not in the browser")
    add("--seed", metavar="N", type=whole, help="of the first match; the next has N + 1")
    add("--records", metavar="DIR", default="runs/play", help="for saved matches (runs/play)")
    add("--no-records", action="store_true", help="save nothing")
    add("--port", metavar="N", type=whole, default=DEFAULT_PORT, help="0 takes any free one")
    add("--no-browser", action="store_true", help="print the address, and open nothing")
    return _with_table_options(parser)


def _advice_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"{Path(sys.argv[0]).name} advise",
        description='Rank the moves in a position. Cards are named as in "4H 10D K".',
        allow_abbrev=False,
    )
    add = parser.add_argument
    cards: dict[str, Any] = {"metavar": "CARDS", "nargs": "*", "action": "extend", "default": []}
    add("--hand", **cards, required=True, help="your cards")
    add("--table", **cards, help="the table's (default: none)")
    add("--seen", **cards, help="the captured cards that you remember")
    add(
        "--bottom",
        metavar="CARD",
        nargs=1,
        default=[],
        help="under show_bottom, until it is played",
    )
    add("--place", metavar="N", type=whole, help="yours in each round: 1 leads, the dealer is last")
    add("--opponent-cards", metavar="N", type=whole, help="in the next player's hand")
    add("--stock", metavar="N", type=whole, help="cards still to be dealt")
    add("--agent", metavar="A", help="also say what it would play")
    add("--json", metavar="FILE", help="also write the advice here")
    return _with_table_options(parser)
