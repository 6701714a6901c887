"""A model plays as it was trained and saved, or not at all."""

import contextlib
import sys

import pytest
import torch
from own_networks import Plain
from playing import TABLIC
from running import train_tiny
from torch import nn

import agents
import tablanette_env as te


def points_of(agent):
    return agents.evaluate(agent, "greedy", deals=10).results[0].points


class Remembering(Plain):
    def forward(self, observations, masks):
        logits, values = super().forward(observations, masks)
        self.mean = getattr(self, "mean", 0) + logits.detach().mean(dim=0)
        return logits + self.mean, values


class Pooling(Plain):
    def forward(self, observations, masks):
        logits, values = super().forward(observations, masks)
        return logits - logits.mean(dim=0), values


class Noisy(Plain):
    def forward(self, observations, masks):
        logits, values = super().forward(observations, masks)
        return logits + torch.randn_like(logits), values


@pytest.mark.parametrize(
    ("kind", "message"), [(Remembering, "keeps a state"), (Pooling, "in another batch")]
)
def test_a_network_that_would_mix_the_games_of_a_batch_is_refused(kind, message, tmp_path):
    torch.manual_seed(0)
    with pytest.raises(te.TablanetteError, match=message):
        agents.from_policy(kind())
    with pytest.raises(te.TablanetteError, match=message):
        agents.save(kind(), tmp_path / "a.safetensors", TABLIC)
    with pytest.raises(te.TablanetteError, match=message):
        train_tiny(tmp_path / "run", {"network.kind": kind})
    assert not list(tmp_path.iterdir())


def test_noise_is_no_state(tmp_path):
    agents.save(Noisy(), tmp_path / "a.safetensors", TABLIC)
    assert points_of(agents.load(tmp_path / "a.safetensors", trust_code=True)) > 0


def test_a_module_that_takes_arrays_plays_in_evaluation_mode():
    class OnArrays(nn.Module):
        def __init__(self):
            super().__init__()
            self.dropout = nn.Dropout(0.9)

        def forward(self, observations, masks):
            return self.dropout(torch.tensor(observations["previews"][..., 16]).float())

    module = OnArrays()
    expected = points_of(agents.from_policy(lambda seen, _: seen["previews"][..., 16]))
    assert (points_of(agents.from_policy(module)), module.training) == (expected, True)


def test_a_runs_model_notices_a_change_to_its_class(tmp_path, monkeypatch, no_pictures):
    run = train_tiny(tmp_path / "run", {"network.kind": Plain, "total_steps": 1})
    forward = Plain.forward
    monkeypatch.setattr(Plain, "forward", lambda *given: [x.tanh() * 2 for x in forward(*given)])
    with pytest.raises(te.TablanetteError, match="gives other outputs"):
        agents.load(run, trust_code=True)
    with pytest.raises(te.TablanetteError, match="gives other outputs"):
        agents.train({"init": run}, out=tmp_path / "next", trust_code=True)
    monkeypatch.setattr(Plain, "version", 2, raising=False)
    found = agents.evaluate(agents.load(run, trust_code=True, name="mine"), "random", deals=1)
    assert found.agents["mine"]["version"] == "1, class 2"


def test_a_class_of_a_script_loads_from_an_instance(tmp_path, monkeypatch, no_pictures):
    kind = type("InScript", (Plain,), {"__module__": "__main__"})
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules["__main__"], "InScript", kind, raising=False)
        run = train_tiny(tmp_path / "run", {"network.kind": kind, "total_steps": 1})
        points = points_of(agents.load(run, trust_code=True))
    with pytest.raises(te.TablanetteError, match=r"network=InScript\(\)"):
        agents.load(run, trust_code=True)
    with pytest.raises(te.TablanetteError, match="gives other outputs"):
        agents.load(run, network=Plain(gain=-1))
    model = agents.load(run, network=Plain())
    agents.save(model.policy.torch_network(), tmp_path / "moved.safetensors", TABLIC)
    again = agents.load(tmp_path / "moved.safetensors", trust_code=True)
    assert again.header.network.kind == "own_networks:Plain"
    assert points_of(model) == points_of(again) == points


def test_policy_iteration_never_loads_another_instance_than_it_saved(tmp_path):
    envs = agents.make_vec_env("Tablic-v0", 2)
    model = agents.PolicyIteration(Plain(gain=-1), envs, seed=0)
    with pytest.warns(UserWarning, match=r"only with network=INSTANCE, as Plain\(\) gives other"):
        model.save(file := tmp_path / "a.safetensors")
    for load in (agents.load, agents.PolicyIteration.load):
        with pytest.raises(te.TablanetteError, match=r"gives other outputs.*network=Net"):
            load(file, trust_code=True)
        assert points_of(load(file, network=Plain(gain=-1))) == points_of(model)
    with pytest.raises(te.TablanetteError, match="keeps a state"):
        agents.PolicyIteration(Remembering, envs)


def test_policy_iteration_saves_a_class_under_the_name_that_it_has_now(tmp_path, monkeypatch):
    kind = type("InScript", (Plain,), {"__module__": "__main__"})
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules["__main__"], "InScript", kind, raising=False)
        agents.PolicyIteration(kind, agents.make_vec_env("Tablic-v0", 2)).save(tmp_path / "a")
    with pytest.raises(te.TablanetteError, match=r"PolicyIteration.load\(path, network=InScript"):
        agents.PolicyIteration.load(tmp_path / "a", trust_code=True)
    agents.PolicyIteration.load(tmp_path / "a", network=Plain()).save(tmp_path / "b")
    moved = agents.load(tmp_path / "b.safetensors", trust_code=True)
    assert moved.header.network.kind == "own_networks:Plain"


@pytest.mark.parametrize(
    ("saved", "now", "is_raised"),
    [
        *((5, 6, True), (9, 10, True), ("v1.9", "v1.10", True), (None, 1, True)),
        *((5, 4, False), (5, None, False), (5, "5.0", False), (5, "other", False)),
    ],
)
def test_only_a_higher_version_may_play_otherwise(saved, now, is_raised, tmp_path):
    first, changed = Plain(), Plain(gain=2)
    first.version = saved
    changed.version = now
    agents.save(first, path := tmp_path / "model.safetensors", TABLIC)
    refusal = pytest.raises(te.TablanetteError, match="gives other outputs")
    with contextlib.nullcontext() if is_raised else refusal:
        assert agents.load(path, network=changed).header.reference
