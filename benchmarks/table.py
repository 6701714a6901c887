"""What the table's server adds to an agent's own thinking, alone and beside a long think.

The server is a process of its own on 127.0.0.1. A request's time is taken by the client, and the
agent's own by a wrapper around it, which writes to a file.
"""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx

import agents
import tablanette_env as te


class Timed:
    def __init__(self, log: str) -> None:
        self._agent = agents.load("search", seed=0)
        self._log = Path(log)

    def choose(self, view: te.View) -> te.Move:
        started = time.perf_counter()
        move = self._agent.choose(view)
        self._log.write_text(str(time.perf_counter() - started), encoding="utf-8")
        return move


class Endless:
    """Thinks in compiled code for three seconds."""

    def choose(self, view: te.View) -> te.Move:
        agent = agents.load("champion", seed=0)
        end = time.perf_counter() + 3
        while time.perf_counter() < end:
            agent.choose(te.Deal(view.rules, seed=0).view(0))
        return view.legal_moves()[0]


@contextlib.contextmanager
def server(*arguments: str, **variables: str) -> Iterator[httpx.Client]:
    """`play.py` with these arguments, and these environment variables."""
    here = Path(__file__).parent
    command = [sys.executable, str(here.parent / "play.py"), *arguments]
    command += ["--port", "0", "--no-browser", "--seed", "0"]
    with subprocess.Popen(
        command, cwd=here, env=os.environ | variables, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            assert process.stdout is not None
            address = next(word for word in process.stdout.readline().split() if "://" in word)
            assert address.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=f"{address}api", trust_env=False, timeout=900) as client:
                yield client
        finally:
            process.terminate()


def watch(client: httpx.Client, name: str) -> Any:
    return client.post("/matches", json={"rules": {}, "agents": [name, name]}).json()


def advance(client: httpx.Client, state: Any) -> Any:
    response = client.post(f"/matches/{state['id']}/advance", json={"turn": state["turn"]})
    return response.raise_for_status().json()


def overheads(client: httpx.Client, name: str, log: Path, deals: int) -> list[tuple[float, float]]:
    """For each move, in ms: what the server adds, and what the agent takes."""
    times = []
    for _ in range(deals):
        state = watch(client, name)
        while state["sheet"] is None:
            started = time.perf_counter()
            state = advance(client, state)
            whole = time.perf_counter() - started
            own = float(log.read_text(encoding="utf-8"))
            times.append((1000 * (whole - own), 1000 * own))
    return times


def show(label: str, times: list[tuple[float, float]]) -> None:
    added, own = zip(*times, strict=True)
    print(
        f"{label}: the server adds {statistics.median(added):.1f} ms (median of {len(added)}; "
        f"worst {max(added):.1f}), or {sum(added) / sum(own):.1f} times the thinking of search"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "seconds")
        timed = f"table:Timed,log={log}"
        endless = "table:Endless"
        with server(timed, endless, "--no-records") as client:
            overheads(client, timed, log, 1)
            show("Alone", overheads(client, timed, log, 10))
            thinking = threading.Thread(target=advance, args=(client, watch(client, endless)))
            thinking.start()
            times = overheads(client, timed, log, 3)
            was_thinking = thinking.is_alive()
            thinking.join()
            show(
                f"Beside a think that {'outlasted' if was_thinking else 'ended before'} them", times
            )


if __name__ == "__main__":
    main()
