"""What a move costs each built-in player, beside `counter` in the same run, and the solver's time.

Ordinary positions come from `counter` playing itself in two-player Tablić. Huge ones come from
every game and player count, after stretches in which everybody only trails.
"""

import gc
import random
import statistics
import time
from collections.abc import Callable, Iterator

import psutil

import agents
import tablanette_env as te
from agents.arena.entrants import warm_up
from agents.players.shipped import shipped_tables

PLAYERS = (
    *("counter", "random", "greedy", "most-cards", "no-sweep", "builder", "search", "ismcts"),
    *("champion-net", "champion"),
)


def ordinary(game: str, deals: int, players: int = 2) -> Iterator[te.View]:
    bot = agents.load("counter", seed=0)
    for seed in range(deals):
        deal = te.Deal(te.Rules.preset(game, players), seed)
        while deal.to_move is not None:
            yield deal.view(deal.to_move)
            deal.play(bot.choose(deal.view(deal.to_move)))


def huge(positions: int) -> Iterator[te.View]:
    rng = random.Random(0)
    bot = agents.load("counter", seed=0)
    for seed in range(positions):
        rules = te.Rules.preset(rng.choice(["tablic", "tablanette"]), rng.choice([2, 2, 3, 4]))
        moves = rng.choice([36, 47, rng.randrange(6, 48)])
        deal = te.Deal(rules, seed)
        first_trail = rng.choice([0, rng.randrange(moves)])
        for number in range(moves):
            view = deal.view(number % rules.players)
            deal.play(bot.choose(view) if number < first_trail else te.Move(view.hand[0]))
        yield deal.view(moves % rules.players)


def milliseconds(call: Callable[[te.View], object], views: list[te.View]) -> list[float]:
    times = []
    gc.collect()  # or the garbage of making the views would count as a move's
    for view in [views[0], views[-1], *views]:
        started = time.perf_counter()
        call(view)
        times.append(1000 * (time.perf_counter() - started))
    return times[2:]  # the first two may compile


def main() -> None:
    usual = list(ordinary("tablic", 20))
    hard = list(huge(300))
    print(f"{'':13}{'mean ms':>9}{'times counter':>15}{'worst ms':>10}{'on a huge table':>17}")
    means = {}
    for name in PLAYERS:
        agent = agents.load(name, seed=0)
        warm_up(agent, usual[0].rules)
        times = milliseconds(agent.choose, usual)
        worst = max(milliseconds(agent.choose, hard))
        means[name] = statistics.mean(times)
        ratio = means[name] / means["counter"]
        print(f"{name:13}{means[name]:9.3f}{ratio:15.1f}{max(times):10.1f}{worst:17.1f}")
    print(f"Memory with all of them loaded: {psutil.Process().memory_info().rss / 1e6:.0f} MB")
    for game, players in shipped_tables():
        times = milliseconds(
            agents.load("champion", seed=0).choose, list(ordinary(game, 3, players))
        )
        mean = statistics.mean(times)
        worst = max(times)
        print(f"champion in {game} for {players}: mean {mean:.0f} ms, worst {worst:.0f} ms")
    for game in ("tablic", "tablanette"):
        times = milliseconds(agents.solve, list(ordinary(game, 1000))[36::48])
        mean = statistics.mean(times)
        print(
            f"Solving a whole last batch of {game}: mean {mean:.2f} ms "
            f"({mean / means['counter']:.0f} moves of counter), worst {max(times):.0f} ms"
        )


if __name__ == "__main__":
    main()
