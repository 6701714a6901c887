"""Every Python interface, on a small input and a large one, beside OpenSpiel's go_fish in one run.

    python benchmarks/interfaces.py [PATTERN] [--game G ...]

Each figure is moves, or calls, per CPU-second on one core, as a ratio to go_fish's moves. Where a
call sets an agent against a bot, only the agent's moves count. The last rows set a feature beside
the bare work that it needs. `commands.py` times the commands.
"""

import argparse
import functools
import importlib
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import pyspiel
import torch
from driving import ROUNDS, in_rounds, random_actions, ratio
from peers import open_spiel, petting_zoo

import agents
import tablanette_env as te
import tablanette_env.openspiel
import tablanette_env.pettingzoo
from tablanette_env.jit.threads import default_threads

Work = Callable[[], float]  # does some, and returns how much
SEED = 31_000
_RNG = random.Random(SEED)
GAMES = "tablic", "tablanette", "xeri", "scopa", "scopone", "tablic-small"


def rate(work: Work, seconds: float) -> float:
    done = 0.0
    started = time.process_time()
    while (spent := time.process_time() - started) < seconds:
        done += work()
    return done / spent


def deal_length(rules: te.Rules) -> int:
    return rules.players * sum(rules.batch_sizes)


def positions(rules: te.Rules, size: int) -> te.Games:
    """From all stages of random play. Each game has a seat to move, at the start of its turn."""
    rng = random.Random(SEED)
    deals = [te.Deal(rules, seed=SEED + number) for number in range(min(size, 512))]
    for deal in deals:
        for _ in range(rng.randrange(deal_length(rules))):
            deal.play(deal.random_move(rng))
    return te.Games.from_deals(deals).fork(np.arange(size) % len(deals))


def views_of(rules: te.Rules, size: int) -> list[te.View]:
    games = positions(rules, size)
    return [games.view(index, int(seat)) for index, seat in enumerate(games.to_move)]


# One game in Python


def deal_loop(rules: te.Rules, deals: int) -> Work:
    rng = random.Random(SEED)

    def work() -> float:
        for _ in range(deals):
            deal = te.Deal(rules, seed=rng.getrandbits(30))
            while (seat := deal.to_move) is not None:
                deal.play(rng.choice(deal.view(seat).legal_moves()))
        return deals * deal_length(rules)

    return work


def match_loop(rules: te.Rules, matches: int) -> Work:
    rng = random.Random(SEED)

    def work() -> float:
        moves = 0
        for _ in range(matches):
            match = te.Match(rules, seed=rng.getrandbits(30))
            while not match.is_over:
                match.play(rng.choice(match.deal.legal_moves()))
                moves += 1
        return moves

    return work


def on_views(call: Callable[[te.View, te.Move], object]) -> Callable[[te.Rules, int], Work]:
    """The move is the view's last legal one, which is a capture if any card's last is."""

    def case(rules: te.Rules, size: int) -> Work:
        pairs = [(view, view.legal_moves()[-1]) for view in views_of(rules, size)]
        return lambda: len([call(view, move) for view, move in pairs])

    return case


def read_all(view: te.View, _: te.Move) -> object:
    return view.hand, view.table, view.unseen, view.scores, view.hand_sizes, view.piles


# Many games at once


def on_games(call: Callable[[te.Games], object]) -> Callable[[te.Rules, int], Work]:
    def case(rules: te.Rules, size: int) -> Work:
        games = positions(rules, size)

        def work() -> float:
            call(games)
            return size

        return work

    return case


def observing(**options: Any) -> Callable[[te.Rules, int], Work]:
    return on_games(lambda games: games.observe(**options))


def games_step(rules: te.Rules, size: int) -> Work:
    games = positions(rules, size)
    actions = random_actions(np.random.default_rng(SEED), games.observe(previews=False)[1])
    return lambda: len(games.fork(games.indices).step(actions))


def games_play(rules: te.Rules, size: int) -> Work:
    games = positions(rules, size)
    moves = [view.legal_moves()[-1] for view in views_of(rules, size)]

    def work() -> float:
        games.fork(games.indices).play(moves)
        return size

    return work


def games_reset(rules: te.Rules, size: int) -> Work:
    games = te.Games(rules, size, seed=SEED)

    def work() -> float:
        games.reset(SEED)
        return size

    return work


# Environments. They take the first legal action, and count steps.


def vector_env(**options: Any) -> Callable[[te.Rules, int], Work]:
    def case(rules: te.Rules, size: int) -> Work:
        envs = gymnasium.make_vec(env_id(rules), size, **rules.house_rules, **options)
        info = envs.reset(seed=SEED)[1]

        def work() -> float:
            info.update(envs.step(info["action_mask"].argmax(axis=1))[-1])
            return size

        return work

    return case


def sb3_env(rules: te.Rules, size: int) -> Work:
    envs = agents.make_vec_env(env_id(rules), size, **rules.house_rules)
    envs.reset()
    return lambda: len(envs.step(np.stack(envs.env_method("action_masks")).argmax(axis=1))[1])


def env_id(rules: te.Rules) -> str:
    return f"{rules.game.capitalize()}-v0"


# The arena, and data sets


class MostCards:
    def choose(self, view: te.View) -> te.Move:
        return max(view.legal_moves(), key=lambda move: len(move.captured))


class Careful:
    def choose(self, view: te.View) -> te.Move:
        def value(move: te.Move) -> float:
            preview = view.preview(move)
            return preview.gain - preview.reply_gain

        return max(view.legal_moves(), key=value)


@functools.cache
def module_and_its_file(rules: te.Rules) -> tuple[te.Agent, te.Agent]:
    """An untrained network of `examples/own_rows.py`."""
    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    torch.manual_seed(SEED)
    module = importlib.import_module("own_rows").Ranker()
    direct = agents.from_policy(module, previews=False, lookahead=True, rules=rules)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "ranker.safetensors"
        agents.save(module, file, rules, previews=False, lookahead=True)
        return direct, agents.load(file, network=module)


def evaluating(make: Callable[[te.Rules], Any]) -> Callable[[te.Rules, int], Work]:
    def case(rules: te.Rules, decks: int) -> Work:
        agent = make(rules)

        def work() -> float:
            agents.evaluate(agent, "greedy", rules=rules, deals=decks, seed=SEED)
            return decks * deal_length(rules)

        return work

    return case


def named(name: str) -> Callable[[te.Rules, int], Work]:
    return evaluating(lambda _: agents.load(name))


def collecting(rules: te.Rules, deals: int) -> Work:
    return lambda: len(agents.collect("counter", "greedy", rules=rules, deals=deals, jobs=1))


def network_and_solver_apart(rules: te.Rules, decks: int) -> Work:
    """The network's deals, and then `solve` in the last batches that it meets with the solver."""
    network = named("champion-net")(rules, decks)
    endings: list[te.View] = []

    class Noting:
        def __init__(self) -> None:
            self.agent = agents.load("champion-net,endgame=true")

        def choose(self, view: te.View) -> te.Move:
            endings.extend([view] * (view.stock_size == 0))
            return self.agent.choose(view)

    agents.evaluate(Noting(), "greedy", rules=rules, deals=decks, seed=SEED)

    def work() -> float:
        for view in endings:
            agents.solve(view)
        return network()

    return work


# Name: what makes the work, and its small and large size
CASES: dict[str, tuple[Callable[[te.Rules, int], Work], int, int]] = {
    "Deal: view, legal_moves, play": (deal_loop, 1, 20),
    "Match: legal_moves, play": (match_loop, 1, 5),
    "View: six properties": (on_views(read_all), 16, 512),
    "View.moves": (on_views(lambda view, _: view.moves), 16, 512),
    "View.preview": (on_views(te.View.preview), 16, 512),
    "View.random_move": (on_views(lambda view, _: view.random_move(_RNG)), 16, 512),
    "View.sample_deal": (on_views(lambda view, _: view.sample_deal(_RNG)), 16, 512),
    "Turn.observation": (on_views(lambda view, _: te.Turn(view).observation), 16, 512),
    "Turn.actions": (on_views(lambda view, move: te.Turn(view).actions(move)), 16, 512),
    "Games.reset": (games_reset, 16, 4096),
    "Games.step, of a fork": (games_step, 16, 4096),
    "Games.play, of a fork": (games_play, 16, 4096),
    "Games.determinize": (on_games(lambda games: games.determinize(seed=0)), 16, 4096),
    "Games.observe": (observing(), 16, 4096),
    "Games.observe, flat": (observing(flat=True), 16, 4096),
    "Games.observe, history": (observing(previews=False, history=True), 16, 4096),
    "Games.observe, lookahead": (observing(previews=False, lookahead=True), 16, 4096),
    "Games.observe_sparse, lookahead": (
        on_games(lambda games: games.observe_sparse(previews=False, lookahead=True)),
        16,
        4096,
    ),
    "make_vec": (vector_env(), 16, 4096),
    "make_vec, float32": (vector_env(dtype="float32"), 16, 4096),
    "make_vec, against champion-net": (
        lambda rules, size: vector_env(opponent=agents.load("champion-net"))(rules, size),
        16,
        4096,
    ),
    "agents.make_vec_env": (sb3_env, 16, 4096),
    "collect": (collecting, 40, 2000),
    "evaluate: counter": (named("counter"), 20, 2000),
    "evaluate: a bot over legal_moves": (evaluating(lambda _: MostCards()), 20, 200),
    "evaluate: a bot over previews": (evaluating(lambda _: Careful()), 20, 200),
    "evaluate: champion-net": (named("champion-net"), 20, 500),
    "evaluate: a module's file": (evaluating(lambda r: module_and_its_file(r)[1]), 20, 500),
    "evaluate: from_policy": (evaluating(lambda r: module_and_its_file(r)[0]), 20, 500),
    "evaluate: with the solver": (named("champion-net,endgame=true"), 20, 200),
    "evaluate: network and solver apart": (network_and_solver_apart, 20, 200),
}
BESIDE = [
    ("evaluate: from_policy", "evaluate: a module's file"),
    ("evaluate: with the solver", "evaluate: network and solver apart"),
]


def spiel_states(game: Any) -> list[Any]:
    """A deal's decision nodes."""
    state = game.new_initial_state()
    found = []
    while not state.is_terminal():
        found += [] if state.is_chance_node() else [state.clone()]
        state.apply_action(_RNG.choice(state.legal_actions()))
    return found


def adapters(rules: te.Rules) -> dict[str, Callable[[float], float]]:
    """They play one game, and so have one size. OpenSpiel's rows count actions."""
    states = spiel_states(pyspiel.load_game(rules.name))

    def calls(call: Callable[[Any], object]) -> Callable[[float], float]:
        return functools.partial(rate, lambda: len([call(state) for state in states]))

    return {
        "PettingZoo": functools.partial(petting_zoo, tablanette_env.pettingzoo.env(rules.name)),
        "OpenSpiel": functools.partial(open_spiel, rules.name),
        "OpenSpiel, no previews": functools.partial(open_spiel, f"{rules.name}(previews=false)"),
        "OpenSpiel: clone": calls(lambda state: state.clone()),
        "OpenSpiel: resample": calls(lambda state: state.resample_from_infostate(0, _RNG.random)),
        "OpenSpiel: information state": calls(lambda state: state.information_state_string()),
    }


def applies(name: str, rules: te.Rules) -> bool:
    return "solver" not in name or (rules.players == 2 and not rules.is_short)


def report(rules: te.Rules, pattern: str, seconds: float, rounds: int) -> None:
    cases: dict[Any, Callable[[float], float]] = {}
    for name, (make, *sizes) in CASES.items():
        if re.search(pattern, name) and applies(name, rules):
            cases |= {(name, size): functools.partial(rate, make(rules, size)) for size in sizes}
    cases |= {(n, 1): case for n, case in adapters(rules).items() if re.search(pattern, n)}
    cases["go_fish", 1] = functools.partial(open_spiel, "go_fish")
    for case in cases.values():
        case(1e-3)  # compiles and warms up
    speeds: dict[Any, Any] = in_rounds(
        {key: functools.partial(case, seconds) for key, case in cases.items()}, rounds
    )

    print(f"\n{rules!s:38}{'size':>5}{'µs each':>10}   times go_fish's speed (range)")
    for (name, size), found in speeds.items():
        times = ratio(found, speeds["go_fish", 1])
        print(f"{name:38}{size:5}{1e6 / np.median(found):10.2f}   {times}")
    for name, other in BESIDE:
        for size in CASES[name][1:]:
            if (name, size) in speeds and (other, size) in speeds:
                print(f"{name} / {other}, {size}: {ratio(speeds[name, size], speeds[other, size])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression, for names")
    parser.add_argument("--game", action="append", choices=GAMES, help="default: all")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each case and round")
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    torch.set_num_threads(1)
    with default_threads(1):
        for game in options.game or GAMES:
            report(te.Rules.preset(game), options.pattern, options.seconds, options.rounds)


if __name__ == "__main__":
    main()
