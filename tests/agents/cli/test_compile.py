import os
import subprocess
import sys

import psutil
import pytest
from running import run

import tablanette_env as te
from agents.cli import compile as command
from agents.cli.compile import main

LEFT_OUT = """
import gc, numba, tablanette_env as te
from agents.cli.warm_up import PARTS

for part in PARTS.values():
    for game in "tablic", "xeri", "scopa":
        part(te.Rules.preset(game))
PARTS["env"](te.Rules.preset(show_bottom=True))
found = [each for each in gc.get_objects() if type(each) is numba.core.registry.CPUDispatcher]
ours = [each for each in found if each.__module__.startswith(("agents.", "tablanette_env."))]
print(len(ours) > 40, *sorted(each.__name__ for each in ours if not each.signatures))
"""


@pytest.mark.slow
def test_the_parts_reach_every_kernel_that_a_command_uses():
    printed = subprocess.check_output([sys.executable, "-c", LEFT_OUT], encoding="utf-8")
    assert printed.split() == ["True", "measure_log_loss"]  # which only a benchmark calls


@pytest.mark.slow
def test_it_reports_each_part_and_compiles_nothing_twice(capfd):
    main(["search"])
    assert capfd.readouterr().out == "Ready: search\n"
    main(["search"])
    assert capfd.readouterr() == ("Ready: search\n", "")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [(["serch"], "search"), (["--jobs=0"], "--jobs"), (["--game=xery"], "xeri")],
)
def test_a_mistake_is_explained(arguments, said, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert said in capsys.readouterr().err


def test_a_part_fails_if_its_code_was_not_stored(monkeypatch):
    monkeypatch.setattr(command, "UNSAVED", {"stepping.run"})
    with pytest.raises(te.TablanetteError, match="NUMBA_CACHE_DIR"):
        command._compile("search", te.Rules.preset("tablic"))


@pytest.mark.slow
def test_it_ends_cleanly_and_no_worker_outlives_a_kill(tmp_path):
    command = [sys.executable, "-c", "from agents.cli.compile import main; main()"]
    ended = subprocess.run([*command, "ppo"], capture_output=True, encoding="utf-8", check=True)
    assert (ended.stdout, ended.stderr) == ("Ready: ppo\n", "")

    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": "1"}
    with subprocess.Popen([*command, "env"], stderr=subprocess.PIPE, env=cold) as process:
        assert process.stderr.readline().startswith(b"Compiling")
        workers = psutil.Process(process.pid).children()
        process.kill()
        assert workers
        assert b"Traceback" not in process.stderr.read()  # which returns once they have gone too
    assert not list(tmp_path.rglob("*list_actions*"))


@pytest.mark.slow
def test_numba_without_its_compiler_is_explained():
    status, _, errors = run("evaluate.py", "greedy", env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert (status, errors.startswith("Error: NUMBA_DISABLE_JIT is set")) == (2, True)
