"""A tournament of search players on two Dask workers, beside one worker and two local processes.

The cluster is on this machine, which needs two idle cores. Each time is for a whole tournament,
with the connection, the workers' check and the start of the processes that play.

Dask's watch on itself costs the workers time. To turn it off, set
DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED=False, DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL=1s and
DASK_DISTRIBUTED__ADMIN__SYSTEM_MONITOR__GIL__ENABLED=False.
"""

import argparse
import logging
import statistics
import tempfile
import time

from distributed import LocalCluster

import agents
from agents.io.console import whole

ENTRANTS = ["search", "search,inference=false"]
HOST = "127.0.0.1"


def seconds(decks: int, cluster: str | None = None) -> float:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        agents.tournament(ENTRANTS, out=folder, deals=decks, matches=0, jobs=2, cluster=cluster)
        return time.perf_counter() - started


def on_a_cluster(workers: int, decks: int, times: int) -> list[float]:
    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host=HOST,
        scheduler_port=0,
        dashboard_address=f"{HOST}:0",
        worker_dashboard_address=f"{HOST}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.ERROR,
    ) as cluster:
        seconds(1, cluster.scheduler_address)  # a worker imports the package once in its life
        return [seconds(decks, cluster.scheduler_address) for _ in range(times)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=whole, default=600, help="25 make a block")
    parser.add_argument("--rounds", type=whole, default=1, help="more, for a steadier median")
    options = parser.parse_args()

    seconds(1)
    local = []
    two = []
    one = []
    for _ in range(options.rounds):  # with no cluster running beside the local processes
        local.append(seconds(options.deals))
        two += on_a_cluster(2, options.deals, times=2)
        local.append(seconds(options.deals))
        one += on_a_cluster(1, options.deals, times=1)

    print(f"{' against '.join(ENTRANTS)}, {options.deals:,} decks")
    for name, times in (("two local processes", local), ("two workers", two), ("one worker", one)):
        print(f"{name:20} {', '.join(f'{each:.1f} s' for each in times)}")
    on_local, on_two, on_one = map(statistics.median, (local, two, one))
    print(f"Two workers are {on_one / on_two:.2f} times as fast as one (wanted: at least 1.7).")
    print(f"Scheduling costs {on_two / on_local - 1:+.1%} (wanted: under 5%).")


if __name__ == "__main__":
    main()
