import json

import pytest
import torch
from running import train_tiny
from sb3_contrib import MaskablePPO

import agents
import tablanette_env as te
from agents.cluster.requirements import missing_devices
from agents.nn import devices
from agents.studies.plan import make_plan, study_requirements

NO_SUCH_GPU = "cuda:63"


def test_a_run_on_the_cpu_seeds_no_other_device_and_records_what_it_used(
    tmp_path, monkeypatch, no_pictures
):
    MaskablePPO("MultiInputPolicy", agents.make_vec_env("Tablic-v0"), seed=1).save(tmp_path / "m")
    seeded = []
    for module, name in ((torch.cuda, "manual_seed_all"), (torch.mps, "manual_seed")):
        monkeypatch.setattr(module, name, seeded.append)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    train_tiny(tmp_path / "run", {"device": "auto", "network.kind": "mlp", "total_steps": 1})
    agents.load(tmp_path / "m.zip", trust_code=True)
    assert not seeded
    assert (
        json.loads((tmp_path / "run" / "versions.json").read_bytes())["used"][0]["device"] == "cpu"
    )
    torch.manual_seed(0)
    assert len(seeded) == 2


def test_a_gpus_generator_is_seeded_saved_and_given_back(monkeypatch):
    """A second CPU generator stands in for it."""
    other, gpu = torch.Generator().manual_seed(1), torch.Generator().manual_seed(2)
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "default_generators", (other, gpu))
    device, before = torch.device("cuda:1"), gpu.get_state()
    with devices.own_globals(1, device):
        devices.seed_globals(7, device)
        assert (gpu.initial_seed(), other.initial_seed()) == (7, 1)
        torch.rand(3, generator=gpu)
        states, expected = devices.generator_states(device), torch.rand(3, generator=gpu)
        devices.restore_generators(states, device)
        assert torch.equal(torch.rand(3, generator=gpu), expected)
        devices.restore_generators(states, devices.CPU)
        devices.restore_generators(devices.generator_states(devices.CPU), device)
    assert torch.equal(gpu.get_state(), before)


@pytest.mark.slow
def test_a_studys_device_is_checked_where_it_trains():
    design = {"base": "quick", "settings": {"device": NO_SUCH_GPU}}
    with pytest.raises(te.TablanetteError, match="CUDA GPUs"):
        make_plan(design, None, False)
    required = study_requirements(make_plan(design, None, False, trains_here=False))
    assert missing_devices(required) == [f"has no device {NO_SUCH_GPU}. Set device=auto"]
    assert missing_devices(required._replace(devices={"cpu"})) == []
