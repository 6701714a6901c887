"""No algorithm moves a float64 tensor to its device, as Apple's MPS has none."""

import numpy as np
import pytest
import torch
from running import TINY
from torch.overrides import TorchFunctionMode

import agents
from agents.training.collector import _rounded_down

SHORT = {"total_steps": 1, "threads": 1, "validation.deals": 2, "network.kind": "mlp"}
SHORT |= {"network.width": 8}


class WithoutFloat64(TorchFunctionMode):
    """It makes the CPU refuse what MPS does, wherever a device is named."""

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        keywords = keywords or {}
        result = function(*arguments, **keywords)
        names_a_device = any(
            type(each) is torch.device for each in (*arguments, *keywords.values())
        )
        if names_a_device and getattr(result, "dtype", None) is torch.float64:
            raise TypeError("Cannot convert a MPS Tensor to float64")
        return result


def test_the_stand_in_refuses_float64():
    with WithoutFloat64(), pytest.raises(TypeError, match="float64"):
        torch.from_numpy(np.zeros(1)).to(torch.device("cpu"))


@pytest.mark.usefixtures("no_pictures")
@pytest.mark.parametrize(
    ("config", "settings"),
    [
        ("quick", {key: TINY[key] for key in TINY if key.startswith("ppo.")}),
        ("dmc", {"dmc.envs": 4, "dmc.n_steps": 16}),
        ("clone", {"teacher": "greedy", "clone.deals": 8}),
    ],
)
def test_the_trainers_algorithms(config, settings, tmp_path):
    with WithoutFloat64():
        assert agents.train(config, SHORT | settings, out=tmp_path, progress=False).finished


@pytest.mark.parametrize("game", ["Tablic-v0", "Xeri-v0"])
def test_policy_iteration_in_torch(game):
    envs = agents.make_vec_env(game, 1, lookahead=True)
    with WithoutFloat64():
        model = agents.PolicyIteration("scorer", envs, seed=0).learn(1)
        model.predict(envs.reset(), action_masks=envs.action_masks())
    assert model._n_updates == 1


def test_ppo_samples_by_float32_as_it_would_by_float64():
    uniforms = np.random.default_rng(0).random(1000)
    nearest = uniforms.astype(np.float32)
    assert np.array_equal(nearest <= _rounded_down(uniforms), nearest <= uniforms)
