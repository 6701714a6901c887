"""Each game's batched environment beside Tablić's, as ratios in one run.

It counts the learner's whole moves per CPU-second on one core, against `greedy`. Scopone's learner
waits for three other seats, so it stands beside four-player Tablić.
"""

from functools import partial

import numpy as np
from driving import GAMES, ROUNDS, Batch, in_rounds, ratio

TABLES = [("Tablic", 2), ("Xeri", 2), ("Scopa", 2), ("Tablic", 4), ("Xeri", 4), ("Scopone", 4)]


def main() -> None:
    print(f"{GAMES:,} games at once, median of {ROUNDS} rounds")
    for previews in False, True:
        cases = {
            f"{game}, {players}": Batch(previews, name=f"{game}-v0", players=players)
            for game, players in TABLES
        }
        for case in cases.values():
            case(0.1)  # compiles and warms up
        speeds = in_rounds({name: partial(case, 0.5) for name, case in cases.items()})
        print(
            f"\n{'With previews' if previews else 'Cards only':14}{'moves/s':>11}   times Tablić's"
        )
        for (_, players), (name, rounds) in zip(TABLES, speeds.items(), strict=True):
            times = ratio(rounds, speeds[f"Tablic, {players}"])
            print(f"{name:14}{np.median(rounds):11,.0f}   {times}")


if __name__ == "__main__":
    main()
