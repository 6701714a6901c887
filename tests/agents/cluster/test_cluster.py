"""A real scheduler and real workers, every listener of which is on 127.0.0.1."""

import _thread
import contextlib
import dataclasses
import json
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
from running import TINY, outcome

import agents
import tablanette_env as te
from agents.cli.evaluate import main
from agents.cluster import requirements, sessions
from agents.cluster.connection import connect
from agents.processes.children import Origin

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
# The first process to reach `pause` while the file "armed" exists waits there, and says who it is.
GATE = """
import os, pathlib, time
import tablanette_env as te

def pause(seconds):
    try:
        os.rename("armed", "sprung")
    except FileNotFoundError:
        return
    pathlib.Path("sprung").write_text(str(os.getpid()))
    time.sleep(seconds)

class Bot:
    version = 1
    def choose(self, view):
        if any(view.totals): pause(1000)
        return te.Move(view.hand[0])

class Hanging:
    def choose(self, view): time.sleep(1000)

def reward(events):
    if list(pathlib.Path().glob("there/runs/*/*/checkpoint.safetensors")): pause(1)
    return events.points[:, 0] * 0.2
"""


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


class Cluster:
    """Its processes run in a folder of their own, where the user's modules are not."""

    def __init__(self, folder):
        self._folder, self.processes = folder, []
        folder.mkdir()

    def start(self):
        file = self._folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", file)
        eventually(lambda: file.exists() and file.read_bytes().endswith(b"}"))
        self.address = json.loads(file.read_bytes())["address"]

    def add_worker(self):
        options = "--nthreads", "1", "--no-nanny", "--local-directory", self._folder
        self._start("worker", self.address, *options)

    def await_workers(self, count):
        with connect(self.address) as connection:
            eventually(lambda: len(connection.threads()) == count)

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        self.processes.append(psutil.Popen(command, cwd=self._folder, stdin=subprocess.DEVNULL))

    def family(self):
        alive = [process for process in self.processes if process.poll() is None]
        return alive + [child for process in alive for child in process.children(recursive=True)]

    def jobs(self):
        return [p for p in self.family() if "from agents" in " ".join(command_of(p))]


def command_of(process):
    try:
        return process.cmdline() if process.status() != psutil.STATUS_ZOMBIE else []
    except psutil.NoSuchProcess:
        return []


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    (tmp_path / "gate.py").write_text(GATE, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    cluster = Cluster(tmp_path / "dask")
    try:
        cluster.start()
        yield cluster
    finally:
        for process in cluster.family():
            process.kill()
        psutil.wait_procs(cluster.processes)
        sys.modules.pop("gate", None)


@contextlib.contextmanager
def at_the_gate(act):
    """Call `act` with the process of the job that reaches it, which must then end."""
    sprung, is_over = Path("sprung"), threading.Event()
    sprung.unlink(missing_ok=True)
    Path("armed").touch()

    def lie_in_wait():
        eventually(lambda: is_over.is_set() or (sprung.exists() and sprung.read_bytes()))
        job = psutil.Process(int(sprung.read_bytes()))
        act(job)
        eventually(lambda: not command_of(job), seconds=30)

    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(lie_in_wait)
        try:
            yield
        finally:
            is_over.set()
    waiting.result()


def kill_its_worker(job):
    next(parent for parent in job.parents() if "dask" in command_of(parent)).kill()


def untimed(result):
    return [dataclasses.replace(each, seconds_per_move=None) for each in result.results]


@pytest.mark.slow
def test_work_outlives_its_workers(cluster, monkeypatch):
    """One story, since workers are slow to start."""
    cluster.add_worker()
    cluster.add_worker()
    entrants = ["greedy", "counter", "gate:Bot"]
    options = {"players": 4, "deals": 3, "matches": 1, "time_limit": 900, "records": True}
    here = agents.tournament(entrants, out="local", jobs=1, **options)
    cluster.await_workers(2)
    sockets = [each for process in cluster.family() for each in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}

    options["cluster"] = cluster.address
    with at_the_gate(kill_its_worker):
        there = agents.tournament(entrants, out="arena", **options)
    cluster.add_worker()
    assert (untimed(there), there.blocks_played) == (untimed(here), here.blocks_played)
    assert Path("arena/records.jsonl").read_bytes() == Path("local/records.jsonl").read_bytes()
    assert not cluster.jobs()

    base = {key: value for key, value in TINY.items() if key != "total_steps"}
    design = {
        "base": base | {"env.reward": "gate:reward", "checkpoint_seconds": 1e-9},
        "seeds": 1,
        "budget": {"steps": 512},
        "evaluation": {"deals": 5},
    }
    cluster.await_workers(2)
    with at_the_gate(kill_its_worker):
        study = agents.study(design, out="there", cluster=cluster.address, progress=False)
    alone = agents.train(design["base"], {"total_steps": 512}, out="alone", progress=False)
    assert study.finished
    assert outcome(Path("there", study.runs[0].folder)) == outcome(alone.folder)
    assert study.results[0].by_seed == [
        agents.evaluate(alone, "counter", deals=5).results[0].margin
    ]

    with pytest.raises(agents.AgentError, match="overran the time limit") as caught:
        hanging = {"out": "hang", "deals": 1, "matches": 0, "time_limit": 0.2}
        agents.tournament(["greedy", "gate:Hanging"], cluster=cluster.address, **hanging)
    assert caught.value.view is not None

    options["out"] = "last"
    with at_the_gate(lambda _: _thread.interrupt_main()), pytest.raises(KeyboardInterrupt):
        agents.tournament(entrants, **options)
    assert not cluster.jobs()

    monkeypatch.setattr("agents.cluster.dispatch.ABSENCE_SECONDS", 0.1)
    with at_the_gate(kill_its_worker), pytest.raises(te.TablanetteError, match="had no workers"):
        agents.tournament(entrants, **options)
    assert (
        agents.tournament(entrants, **options | {"cluster": None, "matches": 0}).blocks_played == 0
    )

    monkeypatch.setattr("agents.cluster.connection.START_SECONDS", 0.5)
    with pytest.raises(te.TablanetteError, match=r'has no workers\. Start some with "dask worker'):
        agents.study(design, out="never", cluster=cluster.address)
    assert not Path("never").exists()


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_cluster_is_a_plain_mistake(tmp_path, monkeypatch, capsys, listens):
    monkeypatch.setattr("agents.cluster.connection.START_SECONDS", 0.3)
    with socket.socket() as taken, pytest.raises(SystemExit, match="2"):
        taken.bind(("127.0.0.1", 0))
        if listens:  # and says nothing, like a scheduler's dashboard
            taken.listen()
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        main(["--tournament", "--cluster", address, "--out", str(tmp_path)])
    assert capsys.readouterr().err.startswith(f"Error: No Dask scheduler answers at {address}")


@pytest.mark.parametrize("address", ["", "127.0.0.1", "http://127.0.0.1:1", "127.0.0.1:99999", 5])
def test_an_address_is_checked(address, tmp_path):
    with pytest.raises(te.TablanetteError, match="such as tcp://HOST:8786"):
        agents.tournament(cluster=address, out=tmp_path)


@pytest.mark.slow
def test_a_worker_says_what_it_lacks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.safetensors", "b.safetensors", "changed.py", "gone.py"):
        Path(name).write_text("class Bot: pass", encoding="utf-8")
    names = "a.safetensors", "b.safetensors,sample=true", "changed:Bot", "gone:Bot", "greedy"
    wanted = requirements.requirements_of((name, name) for name in names)
    wanted.libraries.append("no-such-library")
    found = requirements.take_inventory(wanted)
    expected = found._replace(
        versions=found.versions | {"numpy": "1.0", "no-such-library": "3"}, own_source="other"
    )
    for name in ("a.safetensors", "changed.py"):
        Path(name).write_text("class Bot: version = 2", encoding="utf-8")
    for name in ("b.safetensors", "gone.py"):
        Path(name).unlink()

    *problems, last = sessions.open_session("token", wanted, expected, tmp_path / "marker")
    assert problems == [
        f"does not share the folder {tmp_path}",
        f"has numpy {found.versions['numpy']}, not 1.0",
        "lacks no-such-library 3",
        "has another version of Tablanette's code",
        f"has another {tmp_path / 'a.safetensors'}",
        f"cannot read {tmp_path / 'b.safetensors'}",
        "has another version of changed:Bot",
    ]
    assert last.startswith('cannot load gone:Bot (TablanetteError: There is no module "gone"')
    elsewhere = wanted._replace(origin=Origin(tmp_path / "unshared", []))
    assert (
        "does not see the current folder"
        in sessions.open_session("token", elsewhere, found, Path())[0]
    )
