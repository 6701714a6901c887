import contextlib
import importlib
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from agents.processes.pool import Death, Pool

# A job is the name of one of these functions, and its arguments.
JOBS = """
import os, pathlib, subprocess, sys, time
from agents.processes.clock import Clock

def set_up(folder):
    global FOLDER, CLOCK
    FOLDER = folder
    CLOCK = Clock(folder)
    return lambda job: globals()[job[0]](*job[1:])

def describe(payload=None):
    print("chatter")
    return os.getpid(), os.environ["OMP_NUM_THREADS"], FOLDER, payload

def wait_for(name):
    while not pathlib.Path(name).exists():
        time.sleep(0.01)

def die():
    (FOLDER / "note").write_bytes(b"last words")
    os._exit(7)

def fail():
    raise KeyError("no such thing")

def overrun():
    CLOCK.start(0.05)
    sum(range(10**15))  # in C, holding the GIL

def work_on(name, is_stubborn=False):
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"])
    try:
        pathlib.Path(name).write_text(f"{os.getpid()}|{helper.pid}|{FOLDER}|", "utf-8")
        wait_for("never")
    except KeyboardInterrupt:
        if is_stubborn:
            wait_for("never")
        helper.kill()
        pathlib.Path(f"{name}.saved").touch()
        raise
"""
# It has no `if __name__ == "__main__"`, which `multiprocessing` would need.
SCRIPT = """
import math, pool_jobs
from agents.processes.pool import Pool
saving = Pool(pool_jobs.set_up, 1, saving_seconds=math.inf)
saving.submit(("work_on", "saving"))
list(Pool(pool_jobs.set_up, 1).run([("work_on", "plain")]))
"""


@pytest.fixture
def open_pool(tmp_path, monkeypatch):
    (tmp_path / "pool_jobs.py").write_text(JOBS, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    set_up = importlib.import_module("pool_jobs").set_up
    with contextlib.ExitStack() as stack:
        stack.callback(sys.modules.pop, "pool_jobs")
        yield lambda size, **options: stack.enter_context(
            contextlib.closing(Pool(set_up, size, **options))
        )


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def at_work(name):
    """The processes of `work_on(name)`, and its worker's folder."""
    file = Path(name)
    eventually(lambda: file.exists() and file.read_bytes().endswith(b"|"))
    worker, helper, folder, _ = file.read_text("utf-8").split("|")
    return psutil.Process(int(worker)), psutil.Process(int(helper)), Path(folder)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_results_come_as_they_finish_from_workers_that_stay(open_pool, monkeypatch, capfd):
    Path("sitecustomize.py").write_text("print('a banner', end='')", encoding="utf-8")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    pool = open_pool(2, threads=3)
    large = bytes(1_000_000)  # more than a pipe holds
    ended = pool.run([("wait_for", "go"), ("describe",), ("describe", large)])
    _, (worker, threads, folder, _) = next(ended)
    assert (worker != os.getpid(), threads) == (True, "3")
    assert next(ended) == (("describe", large), (worker, "3", folder, large))
    Path("go").touch()
    assert list(ended) == [(("wait_for", "go"), None)]

    pool.close()
    assert not psutil.pid_exists(worker)
    assert not folder.exists()
    assert capfd.readouterr() == ("", "chatter\n" * 2)


@pytest.mark.slow
def test_a_death_comes_with_its_cause_and_the_pool_goes_on(open_pool):
    (_, died), (_, overran) = open_pool(1).run([("die",), ("overrun",)])
    assert (died.status, died.overran, died.files["note"]) == (7, False, b"last words")
    assert overran.overran
    assert "in overrun" in overran.trace


@pytest.mark.slow
def test_a_job_with_a_log_has_a_process_of_its_own(open_pool):
    pool = open_pool(1, log_of=lambda job: Path(f"{job[0]}.txt"))
    ended = pool.run([("describe",), ("fail",)])
    _, (worker, *_) = next(ended)
    assert not psutil.pid_exists(worker)
    assert Path("describe.txt").read_text("utf-8") == "chatter\n"
    _, death = next(ended)
    assert isinstance(death, Death)
    assert "KeyError: 'no such thing'" in Path("fail.txt").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.parametrize(("is_stubborn", "seconds"), [(False, math.inf), (True, 0.2)])
def test_a_stopped_job_has_its_time_to_save_and_no_more(open_pool, is_stubborn, seconds):
    pool = open_pool(1, saving_seconds=seconds)
    jobs = [("work_on", "first", is_stubborn), ("work_on", "second")]
    assert not list(pool.run(jobs, must_stop=Path("first").exists))
    worker, helper, _ = at_work("first")
    pool.close()
    assert has_ended(worker)
    assert Path("first.saved").exists() != is_stubborn
    assert not Path("second").exists()
    if sys.platform == "win32":  # which has no process groups
        with contextlib.suppress(psutil.NoSuchProcess):
            helper.kill()
    eventually(lambda: has_ended(helper))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no process groups")
@pytest.mark.usefixtures("open_pool")
@pytest.mark.slow
def test_nothing_outlives_a_killed_parent():
    Path("script.py").write_text(SCRIPT, encoding="utf-8")
    with subprocess.Popen([sys.executable, "script.py"]) as parent:
        try:
            jobs = [at_work("plain"), at_work("saving")]
        finally:
            parent.kill()
    eventually(lambda: all(has_ended(worker) and has_ended(helper) for worker, helper, _ in jobs))
    assert not any(folder.exists() for *_, folder in jobs)
    assert [file.name for file in Path().glob("*.saved")] == ["saving.saved"]
