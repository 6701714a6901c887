"""What exact answers cost: beside a network's own work, and beside OpenSpiel's CFR+ on Leduc.

It uses one core, and counts CPU time.
"""

import argparse
import functools
import tempfile
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import psutil
import pyspiel
from driving import in_rounds, ratio

import agents
import tablanette_env as te
from agents.exact.cfr import RegretMinimizer
from agents.exact.tree import GameTree, tree_of
from tablanette_env.jit.threads import default_threads

LEDUC_TERMINALS = 5520
ITERATIONS = 50


def seconds(call: Callable[[], object]) -> float:
    started = time.process_time()
    call()
    return time.process_time() - started


def exploiting(agent: Any) -> tuple[float, float]:
    """The seconds of it all, and of the observations and forward passes within it."""
    spent = []
    run = type(agent.policy).legal_logits

    def timed(games: te.Games) -> Any:
        started = time.process_time()
        logits = run(agent.policy, games)
        spent.append(time.process_time() - started)
        return logits

    agent.policy.legal_logits = timed
    return seconds(lambda: agents.exploit(agent)), sum(spent)


def networks(game: str, rounds: int) -> None:
    print(f"{game}: the tree takes {seconds(lambda: GameTree(te.Rules.preset(game))):.2f} s")
    for config in ("quick", "quickstart"):
        with tempfile.TemporaryDirectory() as folder:
            settings = {"game": game, "total_steps": 1, "threads": 1}
            run = agents.train(config, settings, out=folder, progress=False)
            cases: dict[str, Callable[[], Any]] = {
                how: functools.partial(exploiting, agents.load(run, sample=sample))
                for how, sample in (("most probable", False), ("sampling", True))
            }
            for how, (whole, own) in in_rounds(cases, rounds).items():
                print(f"  {config}, {how}: {np.median(whole):.2f} s, {ratio(whole, own)} times")
    print(f"  {psutil.Process().memory_info().rss / 1e9:.1f} GB in use")


def cfr() -> None:
    tree = tree_of(te.Rules.preset("tablic-small"))
    ours = RegretMinimizer(tree)
    ours.iterate(1)
    theirs = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))

    def iterate_theirs() -> None:
        for _ in range(ITERATIONS):
            theirs.evaluate_and_update_policy()

    cases = {
        "ours": lambda: ITERATIONS / seconds(lambda: ours.iterate(ITERATIONS)),
        "theirs": lambda: ITERATIONS / seconds(iterate_theirs),
    }
    own, other = in_rounds(cases).values()
    print(
        f"CFR on tablic-small: {np.median(own):.0f} iterations a second, of {len(tree.payoffs):,}"
    )
    print(f"OpenSpiel on Leduc: {np.median(other):.0f}, of {LEDUC_TERMINALS:,} terminal histories")
    print(f"  {ratio(own * len(tree.payoffs), other * LEDUC_TERMINALS)} times as many histories")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--medium", type=int, default=5, help="rounds on tablic-medium")
    medium_rounds = parser.parse_args().medium
    with default_threads(1):
        agents.exploit("greedy", game="tablic-tiny")  # which loads the kernels
        cfr()
        networks("tablic-small", 5)
        if medium_rounds:
            networks("tablic-medium", medium_rounds)


if __name__ == "__main__":
    main()
