import functools
import os
import subprocess
import sys

import psutil
import pytest

from agents.processes.compiling_ahead import compiling_ahead
from agents.training.rehearsal import rehearsal_of
from agents.training.resolve import resolve_config
from tablanette_env.jit.cache import WATCHERS

# With an empty cache, a first deal compiles. The rehearsal then makes the folder that it is given.
COLD_START = """
import functools, os, sys, time
import tablanette_env as te
from agents.processes.compiling_ahead import compiling_ahead

with compiling_ahead(functools.partial(os.mkdir, sys.argv[1])):
    te.Deal(te.Rules.preset(), seed=0).legal_moves()
    while not os.path.exists(sys.argv[1]):
        time.sleep(0.05)
"""


@pytest.mark.slow
def test_the_first_compiling_starts_the_rehearsal(tmp_path):
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    made = tmp_path / "rehearsed"
    subprocess.run([sys.executable, "-c", COLD_START, made], env=cold, check=True, timeout=200)
    assert made.is_dir()


def test_a_helper_starts_only_on_demand_and_once_and_never_outlives_the_work():
    def children():
        return set(psutil.Process().children()) - before

    before = set(psutil.Process().children())
    with compiling_ahead(functools.partial(os.getpid)):
        assert not children()
        (start,) = WATCHERS
        start()
        start()
        assert len(children()) == 1
    assert not children()
    assert not WATCHERS


@pytest.mark.parametrize("name", ["quickstart", "quick"])
def test_a_run_is_rehearsed_only_with_a_core_to_spare(name):
    assert rehearsal_of(resolve_config(name, {"threads": 1}, False).config) is None
    rehearsal_of(resolve_config(name, {"threads": 2}, False).config)()
