"""Every example runs, at a small size."""

import importlib.util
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
    "optuna_search": ([16_384, 4], r"(?s)learning_rate.*^counter +[-+]\d"),
    "self_play_ppo": ([6], r"^random +\+1\d"),  # it has learned to win by 10 points or more
    "with_tianshou": ([2], r"learning: \+\d+\.\d after 64 deals"),
    "with_torchrl": ([4], r"learning: \+1\d\.\d over"),
}
LIBRARIES = {"with_tianshou": "tianshou", "with_torchrl": "torchrl"}


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.py")))
@pytest.mark.slow
def test_an_example_runs(name, tmp_path, monkeypatch, capsys, no_pictures):
    if name in LIBRARIES and not importlib.util.find_spec(LIBRARIES[name]):
        pytest.skip(f"{LIBRARIES[name]} comes with the libraries extra")
    arguments, line = RUNS[name]
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    with torch.random.fork_rng(devices=[]):
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert re.search(line, capsys.readouterr().out, re.MULTILINE)
