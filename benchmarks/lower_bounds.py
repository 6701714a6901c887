"""How much of an agent's exact exploitability each probe finds, in a short game.

A probe's figure is the exact margin of the response that it arrives at, so it has no interval.
Runs are kept in `--out`, and are not trained again.
"""

import argparse
import time
from pathlib import Path

import agents
import tablanette_env as te
from agents.players.best_response import BestResponse

STEPS = 500_000  # of the network, and of each trained response
ONE_CORE = {"threads": 1, "total_steps": STEPS, "validation.every": STEPS // 5}


def trained(config: str, settings: dict[str, object], out: Path) -> str:
    if not out.exists():
        agents.train(config, settings, out=out, progress=False)
    return str(out)


def exact(target: str, rules: te.Rules) -> float:
    return agents.exploit(target, rules=rules, probe="exact").results[0].margin


def margin(response: te.Agent | str, target: str, rules: te.Rules) -> float:
    return agents.evaluate_exactly(response, [target], rules=rules).results[0].margin


def row(name: str, target: str, rules: te.Rules, out: Path) -> str:
    whole = exact(target, rules)
    searched = margin(BestResponse(agents.load(target)), target, rules)
    agents.exploit(target, ONE_CORE, rules=rules, out=out)
    learned = margin(str(out / "best"), target, rules)
    cells = [f"{found:.3f} ({found / whole:.0%})" for found in (searched, learned)]
    return f"| {name} | {whole:.3f} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="tablic-small")
    parser.add_argument("--out", type=Path, default=Path("runs", "lower-bounds"))
    parser.add_argument("--part", choices=["probes", "search"], help="default: both")
    options = parser.parse_args()
    rules = te.Rules.preset(options.game)
    out = options.out / options.game
    settings = ONE_CORE | {"game": options.game, "env.opponent": "self", "ppo.ent_coef": 0.1}
    network = trained("quick", settings, out / "network")
    started = time.process_time()

    if options.part != "search":
        targets = {
            "`greedy`": "greedy",
            "`counter`": "counter",
            "A network": network,
            "That network, sampling": f"{network},sample=true",
            "An even mix of `greedy` and that network": f'{{greedy: 1, "{network}": 1}}',
        }
        print("| Agent | Exact | Search probe | Training probe |\n|---|---|---|---|")
        for number, (name, target) in enumerate(targets.items(), 1):
            print(row(name, target, rules, out / f"response-{number}"), flush=True)
    if options.part != "probes":
        searching = f"{network},search=true"
        print(f"The network's exploitability is {exact(network, rules):.3f}.")
        print(f"With search=true it is {exact(searching, rules):.3f}.", flush=True)
    print(f"That took {time.process_time() - started:.0f} CPU-seconds.")


if __name__ == "__main__":
    main()
