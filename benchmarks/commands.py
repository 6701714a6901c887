"""The main commands, on a small input and a large one, beside the start of a bare process.

    python benchmarks/commands.py [PATTERN] [--game G] [--rounds N]

Times are wall times of new processes, with a full compile cache. The bare process imports the
environment and takes one step, which no command can do without.
"""

import argparse
import functools
import re
import shlex
import tempfile
from pathlib import Path

import numpy as np
from driving import in_rounds, ratio
from start_up import FIRST_STEP, ROOT, seconds

SHORT = "validation.deals=100 total_steps={size} game={game} --out {out}"
PLAY = "--deals {size} --game {game} --seed 31000"
STORED = PLAY + " --out {out}"
ADVISE = "play.py advise --hand 4H,5S,6D,7C,QD,KS --table 8C,3D,AH,2S --seen none"
# A command, and its small and large size
COMMANDS = {
    "evaluate": (f"evaluate.py counter greedy {PLAY}", 20, 50_000),
    "evaluate a network": (f"evaluate.py champion-net counter {PLAY}", 20, 5000),
    "evaluate a search": (f"evaluate.py search counter {PLAY}", 4, 60),
    "tournament": (f"evaluate.py --tournament counter greedy random {STORED}", 20, 20_000),
    "compare": (f"evaluate.py --compare counter greedy {STORED}", 100, 20_000),
    "sweep": (f"evaluate.py search --sweep inference=true,false {STORED}", 4, 40),
    "review": (f"evaluate.py --review counter {STORED}", 1, 5),
    "exploit": (f"evaluate.py --exploit counter {PLAY}", 4, 40),
    "exploit exactly": ("evaluate.py --exploit counter --game tablic-{size}", "tiny", "small"),
    "train by CFR": ("train.py cfr game=tablic-{size} --out {out}", "tiny", "small"),
    "train by PPO": (f"train.py quick {SHORT}", 10_000, 500_000),
    "train by DMC": (f"train.py dmc {SHORT}", 10_000, 100_000),
    "train by policy iteration": (f"train.py quickstart {SHORT}", 10_000, 200_000),
    "advise": (f"{ADVISE} --game {{size}}", "tablic", "tablanette"),
}


def run(command: str, size: object, game: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        values = {"size": size, "game": game, "out": Path(folder) / "out"}
        return seconds(ROOT, None, [word.format_map(values) for word in shlex.split(command)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression, for names")
    parser.add_argument("--game", default="tablic", help="of the commands that take any game")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    cases = {"bare": functools.partial(seconds, ROOT, None, ["-c", FIRST_STEP])}
    for name, (command, *sizes) in COMMANDS.items():
        if re.search(options.pattern, name):
            run(command, sizes[0], options.game)  # fills the cache
            for size in sizes:
                cases[f"{name}, {size}"] = functools.partial(run, command, size, options.game)
    times = in_rounds(dict(cases), options.rounds)
    print(f"{'':38}seconds   times the bare process's (range)")
    for name, found in times.items():
        print(f"{name:38}{np.median(found):7.1f}   {ratio(found, times['bare'])}")


if __name__ == "__main__":
    main()
