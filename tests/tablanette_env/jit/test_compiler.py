import os
import shutil
import subprocess
import sys

import pytest
from running import ROOT

from agents.training.algorithms.policy_iteration.compiled.paired_rollouts import collect_samples
from tablanette_env.jit.cache import source_folders

PROGRAM = """
import sys, tablanette_env as te
rules = te.Rules.preset("tablic")
print(te.Deal(rules, deck=te.PACK).to_move, "torch" in sys.modules)
"""


def python(code, folder, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return done.stdout.strip(), "Compiling" in done.stderr


def copy_package(folder):
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "tablanette_env", folder / "tablanette_env", ignore=ignore)


@pytest.mark.slow
def test_editing_a_file_that_a_kernel_calls_into_recompiles(tmp_path):
    dealing = copy_package(tmp_path) / "engine" / "dealing.py"
    assert python(PROGRAM, tmp_path) == ("0 False", True)
    assert python(PROGRAM, tmp_path) == ("0 False", False)
    source = dealing.read_text(encoding="utf-8")
    dealing.write_text(source.replace("next_seat(game, game.dealer)", "game.dealer"), "utf-8")
    assert python(PROGRAM, tmp_path) == ("1 False", True)


def test_a_kernel_watches_every_folder_that_it_calls_into():
    folders = source_folders(collect_samples.py_func)
    assert {folder.parent.name for folder in folders} >= {
        *("tablanette_env", "engine", "nn", "search", "policy_iteration", "ppo")
    }


@pytest.mark.slow
def test_it_runs_where_no_cache_can_be_written(tmp_path):
    blocker = copy_package(tmp_path) / "engine" / "tablic" / "__pycache__"
    blocker.touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocker))
    assert python(PROGRAM, tmp_path, **nowhere) == ("0 False", True)


@pytest.mark.slow
def test_kernels_stay_within_their_arrays():
    code = """
import gymnasium, numpy as np, tablanette_env as te
rng = np.random.default_rng(0)
for name, players in (("Tablic-v0", 2), ("Tablanette-v0", 3), ("Tablanette-v0", 4)):
    envs = gymnasium.make_vec(name, 32, players=players, opponent={"random": 1, "counter": 1})
    _, info = envs.reset(seed=0)
    for _ in range(100):
        actions = ((rng.random((32, 46)) + 1) * info["action_mask"]).argmax(1)
        actions[:2] = rng.choice([-(2**63), -1, 46, 64, 2**62], 2)
        info = envs.step(actions)[4]
    games = te.Games(envs.rules, 8, seed=0)
    for _ in range(48):
        games.step(games.observe()[1].argmax(1))
print(games.deal_over.all())
"""
    assert python(code, ROOT, NUMBA_BOUNDSCHECK="1")[0] == "True"
