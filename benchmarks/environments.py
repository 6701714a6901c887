"""Environment speed beside OpenSpiel, Pgx, EnvPool, RLCard and PettingZoo, as ratios in one run.

    pip install -e ".[benchmark]"
    python benchmarks/environments.py

It counts the learner's whole moves per CPU-second on one core, under random legal actions, with
every observation and mask built. Our opponent's replies cost time but are not counted; the peers'
moves count for every seat. Drawing the random actions is left out of the time.
"""

import argparse
import importlib.util
import os
import platform
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from driving import GAMES, ROUNDS, Batch, Single, in_rounds, ratio
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from peers import env_pool, open_spiel, petting_zoo, pgx_batched, rl_card

CAVEAT = "The games differ: this compares environments as a trainer meets them, not one game twice."
BATCHED = f"{GAMES:,} games at once"
SINGLE = "One game"
CARDS = "Tablic-v0, cards only"
PREVIEWS = "Tablic-v0, previews"
FLAT = "Tablic-v0, cards only, flat"
BLACKJACK = "EnvPool Blackjack"
GO_FISH = "OpenSpiel go_fish"
UNO = "RLCard uno"
LEDUC = "Pgx leduc_holdem"
MAHJONG = "Pgx sparrow_mahjong"
TURNS = "Tablić in PettingZoo, previews"
HOLDEM = "PettingZoo texas_holdem"
# Beside the ratio of each to go_fish
COMPARED = [
    (BATCHED, CARDS, LEDUC),
    (BATCHED, CARDS, f"{LEDUC}, free resets"),
    (BATCHED, CARDS, BLACKJACK),
    (BATCHED, PREVIEWS, MAHJONG),
    (BATCHED, PREVIEWS, f"{MAHJONG}, free resets"),
    (SINGLE, CARDS, UNO),
    (SINGLE, TURNS, HOLDEM),
]


def make_cases() -> dict[str, dict[str, Callable[[float], float]]]:
    import pettingzoo

    from tablanette_env.envs.pettingzoo import env

    return {
        BATCHED: {
            CARDS: Batch(previews=False),
            PREVIEWS: Batch(previews=True),
            LEDUC: partial(pgx_batched, "leduc_holdem", GAMES, True),
            f"{LEDUC}, free resets": partial(pgx_batched, "leduc_holdem", GAMES, False),
            MAHJONG: partial(pgx_batched, "sparrow_mahjong", GAMES, True),
            f"{MAHJONG}, free resets": partial(pgx_batched, "sparrow_mahjong", GAMES, False),
            BLACKJACK: partial(env_pool, "Blackjack-v1", GAMES),
            "EnvPool LeducHoldem": partial(env_pool, "LeducHoldem-v1", GAMES),
        },
        SINGLE: {
            FLAT: Single(previews=False, flat=True),
            CARDS: Single(previews=False),
            PREVIEWS: Single(previews=True),
            GO_FISH: partial(open_spiel, "go_fish"),
            "OpenSpiel gin_rummy": partial(open_spiel, "gin_rummy"),
            UNO: partial(rl_card, "uno"),
            "RLCard gin-rummy": partial(rl_card, "gin-rummy"),
            TURNS: partial(petting_zoo, env()),
            HOLDEM: partial(petting_zoo, pettingzoo.make("aec", "classic/texas_holdem_v4")),
        },
    }


def draw_chart(speeds: dict[str, dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(8, 7), dpi=110, layout="constrained")
    panels = figure.subplots(len(speeds), height_ratios=[len(group) for group in speeds.values()])
    for axes, (title, group) in zip(panels, speeds.items(), strict=True):
        medians = {name: np.median(rounds) for name, rounds in group.items()}
        names = sorted(medians, key=lambda name: medians[name])
        colours = ["tab:blue" if name.startswith("Tabli") else "0.7" for name in names]
        bars = axes.barh(names, [medians[name] for name in names], color=colours)
        axes.bar_label(bars, [f"{float(f'{medians[name]:.3g}'):,.0f}" for name in names], padding=4)
        axes.set_title(title, loc="left")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    panels[-1].set_xlabel("moves a second on one core")
    figure.supxlabel(CAVEAT, size="small")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=1.0, help="for each case and round")
    parser.add_argument("--chart", type=Path, default=Path("runs/speed.png"), help="where to draw")
    options = parser.parse_args()
    if missing := [
        n
        for n in ("pyspiel", "pgx", "envpool", "rlcard", "pettingzoo", "pygame")
        if not importlib.util.find_spec(n)
    ]:
        sys.exit(f'{missing[0]} is not installed. Run: pip install -e ".[benchmark]"')
    options.chart.parent.mkdir(parents=True, exist_ok=True)
    if hasattr(os, "sched_setaffinity"):  # JAX would spread over every core
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    groups = make_cases()
    cases = {f"{title}: {n}": case for title, group in groups.items() for n, case in group.items()}
    for case in cases.values():
        case(options.seconds / 4)  # compiles and warms up
    found = in_rounds({name: partial(case, options.seconds) for name, case in cases.items()})
    speeds = {title: {n: found[f"{title}: {n}"] for n in group} for title, group in groups.items()}

    print(f"Python {platform.python_version()} on {platform.machine()}; median of {ROUNDS} rounds")
    for title, group in speeds.items():
        print(f"\n{title:34}{'moves/s':>10}   ratio to go_fish (range)")
        for name, rounds in group.items():
            print(f"{name:34}{np.median(rounds):10,.0f}   {ratio(rounds, speeds[SINGLE][GO_FISH])}")
    print()
    for title, ours, peer in COMPARED:
        print(f"{title}: {ours} / {peer}: {ratio(speeds[title][ours], speeds[title][peer])}")
    draw_chart(speeds, options.chart)
    print(f"\n{CAVEAT}\nChart: {options.chart}")


if __name__ == "__main__":
    main()
