import pytest
import torch
from own_networks import Plain, Rows, WrongShape
from playing import TABLIC
from running import train_tiny

import agents
import tablanette_env as te


def play_of(agent):
    return agents.evaluate(agent, "greedy", deals=20).results[0].points


@pytest.mark.parametrize(
    ("kind", "options", "observed"),
    [(Plain, {"width": 6}, {"previews": False}), (Rows, {}, {"lookahead": True})],
)
def test_a_saved_module_plays_as_it_did_and_starts_a_run(
    kind, options, observed, tmp_path, no_pictures
):
    torch.manual_seed(0)
    module, file = kind(**options), tmp_path / "new" / "clone.safetensors"
    agents.save(module, file, TABLIC, options=options, **observed)
    with pytest.raises(te.TablanetteError, match="trust_code"):
        agents.load(file)
    points = play_of(agents.from_policy(module, **observed))
    assert play_of(agents.load(file, trust_code=True)) == points
    assert module.training

    settings = {"method": "dmc", "init": file, "total_steps": 1, "validation.deals": 2}
    settings |= {"dmc.envs": 2, "dmc.n_steps": 32, "dmc.learning_rate": 1e-12}
    run = agents.train(settings, out=tmp_path / "run", trust_code=True, progress=False)
    assert play_of(agents.load(run, trust_code=True)) == points


def test_one_of_our_own_networks_is_saved_with_what_it_observes(tmp_path, no_pictures):
    run = train_tiny(tmp_path / "run", {"env.history": True, "total_steps": 1})
    network = agents.load(run).policy.torch_network()
    agents.save(network, tmp_path / "copy.safetensors", TABLIC)
    points = play_of(tmp_path / "copy.safetensors")
    assert points == play_of(run) == play_of(agents.from_policy(network))


def test_what_could_not_be_loaded_is_not_saved(tmp_path):
    class Local(Plain):
        pass

    InScript = type("InScript", (Plain,), {"__module__": "__main__"})  # noqa: N806
    broken, with_lookahead = Plain(), Rows()
    broken.layers[0].bias.data[0] = torch.nan
    play_of(agents.from_policy(with_lookahead, lookahead=True))
    for module, options, message in [
        (Local(), {}, "top level of a module"),
        (InScript(), {}, "__main__:InScript"),
        (torch.nn.Linear(2, 2), {}, "none of your own"),
        (Plain(width=6), {}, r"Plain\(\) has weights of other names or shapes.*options="),
        (Plain(gain=2), {}, "gives other outputs"),
        (Plain(), {"options": {"depth": 2}}, "unexpected keyword argument 'depth'"),
        (Plain(), {"options": {"width": torch.nn.ReLU}}, "numbers, strings and lists"),
        (WrongShape(), {}, "must return logits and values"),
        (with_lookahead, {}, "Set previews, lookahead and history"),
        (broken, {}, "NaN"),
        ("counter", {}, "takes a torch module"),
    ]:
        with pytest.raises(te.TablanetteError, match=message):
            agents.save(module, tmp_path / "a.safetensors", TABLIC, **options)
    with pytest.raises(te.TablanetteError, match=r"ends in \.safetensors"):
        agents.save(Plain(), tmp_path / "a.pt", TABLIC)
    assert not list(tmp_path.iterdir())
