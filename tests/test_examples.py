"""Every example runs, at a small size."""

import importlib.util
import os
import re
import runpy
import sys

import pytest
import torch
from running import ROOT

EXAMPLES = ROOT / "examples"
# Its arguments, and a line that it prints
RUNS = {
    "stock_sb3": ([2048], r"^greedy +[-+]\d"),
    "stock_mlp": ([0.1], r"^counter +[-+]\d"),
    "stock_self_play": ([1], r"^counter +[-+]\d"),
    "sequence_model": ([1], r"^counter +[-+]\d"),
    "own_algorithm": ([1], r"^greedy +[-+]\d"),
    "own_bot": ([4], r"^Tidy +[-+]\d"),
    "own_reward": ([1], r"^counter +[-+]\d"),
    "own_network": ([1], r"^counter +[-+]\d"),
    "own_rows": ([400], r"^counter +[-+]\d"),
    "own_search": ([2], r"^champion-net +[-+]?\d"),
    "optuna_search": ([16_384, 4], r"(?s)learning_rate.*^counter +[-+]\d"),
    "self_play_ppo": ([6], r"^random +\+1\d"),  # it has learned to win by 10 points or more
    "with_tianshou": ([2], r"learning: \+\d+\.\d after 64 deals"),
    "with_torchrl": ([4], r"learning: \+1\d\.\d over"),
}
LIBRARIES = {"with_tianshou": "tianshou", "with_torchrl": "torchrl"}
OTHERS = sorted({path.stem for path in EXAMPLES.glob("*.py")} - set(LIBRARIES))


@pytest.fixture
def check_example(tmp_path, monkeypatch, capsys):
    def check(name):
        arguments, line = RUNS[name]
        monkeypatch.chdir(tmp_path)
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        with torch.random.fork_rng(devices=[]):
            runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        assert re.search(line, capsys.readouterr().out, re.MULTILINE)

    return check


@pytest.mark.parametrize("name", OTHERS)
@pytest.mark.slow
def test_an_example_runs(name, check_example, no_pictures):
    check_example(name)


@pytest.mark.parametrize(("name", "library"), LIBRARIES.items())
@pytest.mark.slow
def test_an_example_for_another_library_runs(name, library, check_example):
    if not importlib.util.find_spec(library):
        missing = f"There is no {library}. make test-libraries installs it and runs this test."
        assert not os.environ.get("CI"), missing
        pytest.skip(missing)
    check_example(name)
