"""What the table's server adds to a move while it saves each one, and how a cold start goes.

The server is a process of its own on 127.0.0.1. It saves in a temporary folder under runs/, so on
the disk that a real match would use. A request's time is taken by the client, less the agent's own.
"""

import argparse
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
from table import server

HERE = Path(__file__).parent


def post(client: httpx.Client, state: Any, verb: str, **body: Any) -> Any:
    response = client.post(f"/matches/{state['id']}/{verb}", json={"turn": state["turn"]} | body)
    return response.raise_for_status().json()


def time_moves(folder: Path, deals: int) -> None:
    """One long match, in which the person trails and `search` replies."""
    log = folder / ".seconds"
    timed = f"table:Timed,log={log}"
    with server(timed, "--records", str(folder)) as client:
        while client.get("/progress").json()["is_warming_up"]:
            time.sleep(0.1)
        state = client.post("/matches", json={"rules": {"target": 9999}, "agents": [timed]}).json()
        by_deal: list[list[float]] = []
        for _ in range(deals):
            by_deal.append([])
            while state["sheet"] is None:
                started, is_yours = time.perf_counter(), state["to_move"] == state["you"]
                if is_yours:
                    state = post(client, state, "move", card=state["seats"][0]["hand"][0])
                else:
                    state = post(client, state, "advance")
                whole = time.perf_counter() - started
                own = 0 if is_yours else float(log.read_text(encoding="utf-8"))
                by_deal[-1].append(1000 * (whole - own))
            state = post(client, state, "next")
    for first in sorted({0, max(0, deals - 10)}):
        times = [each for deal in by_deal[first : first + 10] for each in deal]
        print(
            f"Deals {first + 1} to {min(deals, first + 10)}: the server adds "
            f"{statistics.median(times):.1f} ms to a move (median of {len(times)}; 99th percentile "
            f"{statistics.quantiles(times, n=100)[-1]:.1f}, worst {max(times):.1f})"
        )


def time_cold_start(folder: Path) -> None:
    """With an empty compile cache, to the champion's first move."""

    def first_move(client: httpx.Client) -> None:
        state = client.post("/matches", json={"rules": {}, "agents": ["champion"] * 2}).json()
        post(client, state, "advance")

    started = time.perf_counter()
    with server("--records", str(folder), NUMBA_CACHE_DIR=str(folder / ".cache")) as client:
        client.get("/options").raise_for_status()
        served, waits, counts = time.perf_counter() - started, [], set()
        with ThreadPoolExecutor(1) as threads:
            move = threads.submit(first_move, client)
            while not move.done():
                asked = time.perf_counter()
                counts.add(client.get("/progress").json()["compiled"])
                waits.append(time.perf_counter() - asked)
                time.sleep(0.5)
            move.result()
        print(
            f"Cold: the page is served after {served:.1f} s, and the champion has moved after "
            f"{time.perf_counter() - started:.0f} s. Meanwhile {len(waits)} reports of progress "
            f"gave {len(counts)} different counts, and the slowest took {max(waits):.2f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deals", type=int, default=100, help="in the match (100)")
    parser.add_argument("--cold", action="store_true", help="also start with nothing compiled")
    options = parser.parse_args()
    (runs := HERE.parent / "runs").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=runs) as folder:
        time_moves(Path(folder).resolve(), options.deals)
        if options.cold:
            time_cold_start(Path(folder).resolve())


if __name__ == "__main__":
    main()
