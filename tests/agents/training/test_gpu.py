"""These run wherever torch finds a CUDA GPU."""

import json

import numpy as np
import pytest
import torch
from running import ONE_UPDATE, TINY

import agents
from agents.nn.model_file import read_model

GPU = "cuda"
SMALL = {"threads": 1, "validation.deals": 2, "network.options": {"state": 64, "move": 64}}
RUNS = {
    "quick": TINY | {"env.opponent": "self", "critic.all_seeing": True},
    "baseline": TINY,
    "quickstart": SMALL
    | {"policy_iteration.learn_belief": False, "policy_iteration.endings": 0}
    | {"policy_iteration.compiled": False, "policy_iteration.envs": 16, "total_steps": 4000},
    "strong": SMALL
    | {"policy_iteration.solver": True}
    | {"policy_iteration.envs": 64, "policy_iteration.endings": 0, "total_steps": 10_000},
    "dmc": SMALL | {"dmc.envs": 8, "dmc.n_steps": 32, "dmc.batch_size": 64, "total_steps": 1000},
    "clone": SMALL
    | {"teacher": "greedy", "clone.deals": 8, "clone.endings": 0, "total_steps": 1000}
    | {"clone.batch_size": 128, "clone.steps_per_update": 256},
}

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="torch finds no CUDA GPU"),
    pytest.mark.usefixtures("no_pictures"),
]


@pytest.mark.parametrize("config", RUNS)
def test_a_run_learns_on_the_gpu_resumes_there_and_ends_on_the_cpu(config, tmp_path):
    torch.cuda.reset_peak_memory_stats()
    before, settings = torch.cuda.memory_allocated(), RUNS[config] | {"device": GPU}
    agents.train(config, settings, out=tmp_path, minutes=ONE_UPDATE)
    assert torch.cuda.max_memory_allocated() > before
    first = read_model(tmp_path)[1]

    assert not agents.train(resume=tmp_path, minutes=ONE_UPDATE).finished
    second = read_model(tmp_path)[1]
    assert any(not np.array_equal(first[name], second[name]) for name in first)

    assert agents.train(None, {"device": "cpu"}, resume=tmp_path).finished
    used = json.loads((tmp_path / "versions.json").read_bytes())["used"]
    assert (used[0]["device"], used[-1]["device"]) == (GPU, "cpu")
    assert agents.evaluate(tmp_path, "random", deals=2).results[0].deals == 2
