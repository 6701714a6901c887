"""How a tournament's time and memory grow with its decks, beside `evaluate` in one process.

Each size runs in a process of its own, which first warms up. Memory is the peak of the largest
process, and is not measured on Windows. Last, mixed partnerships are timed beside plain ones.
"""

import statistics
import subprocess
import sys
import tempfile
import time

import agents

SIZES = (10_000, 200_000)
# Partners, and the decks on which they are timed
TEAMS = {("greedy", "counter"): 20_000, ("champion-net", "counter"): 500, ("search", "counter"): 20}
ROUNDS = 5


def peak_megabytes() -> float:
    if sys.platform == "win32":
        return float("nan")
    import resource

    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return max(usage.ru_maxrss for usage in usages) / (1e6 if sys.platform == "darwin" else 1e3)


def tournament_seconds(decks: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        agents.tournament(["counter", "greedy"], out=folder, deals=decks)
        return time.perf_counter() - started


def measure(decks: int) -> None:
    tournament_seconds(2)
    seconds = statistics.median(tournament_seconds(decks) for _ in range(ROUNDS))
    started = time.perf_counter()
    agents.evaluate("counter", "greedy", deals=decks, matches=decks // 20)
    ratio = seconds / (time.perf_counter() - started)
    megabytes = peak_megabytes()
    print(f"{decks:7,} decks: {seconds:5.1f} s ({ratio:.2f} times evaluate), {megabytes:.0f} MB")


def evaluation_seconds(agent: str, decks: int) -> float:
    started = time.perf_counter()
    agents.evaluate(agent, "counter", players=4, deals=decks)
    return time.perf_counter() - started


def measure_team(first: str, second: str, decks: int) -> None:
    """Each partner makes half the moves, so the mean of the two plain partnerships is the peer."""
    sides = f"{first}+{second}", first, second
    rounds = [[evaluation_seconds(side, decks) for side in sides] for _ in range(1 + ROUNDS)]
    ratio = statistics.median(mixed / statistics.mean(plain) for mixed, *plain in rounds[1:])
    print(f"{sides[0]}: {ratio:.2f} times the mean of the plain partnerships")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(int(sys.argv[1]))
    else:
        print("counter against greedy, with the workers' start, the matches and the reports")
        for size in SIZES:
            subprocess.run([sys.executable, __file__, str(size)], check=True)
        for partners, decks in TEAMS.items():
            measure_team(*partners, decks)
