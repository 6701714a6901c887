import json

import numpy as np
import pytest
import torch
from own_networks import Plain, Rows
from playing import TABLIC
from sb3_contrib import MaskablePPO

import agents
import tablanette_env as te
from agents.cli.evaluate import main
from agents.players.loading import load_belief
from tablanette_env.observations.arrays import ObservationOptions

onnxruntime = pytest.importorskip("onnxruntime")
pytest.importorskip("onnxscript")


def runner(file):
    session = onnxruntime.InferenceSession(file)
    metadata = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}

    def policy(observations, masks):
        inputs = {"observation": observations} if metadata["flat"] else observations
        assert {each.name for each in session.get_inputs()} == {*inputs, "mask"}
        return session.run(["logits"], inputs | {"mask": masks})[0]

    return policy


def assert_same_actions(agent, file, size):
    games, policy = te.Games(TABLIC, size, seed=0), runner(file)
    while len(where := np.flatnonzero(~games.deal_over)):
        seen = games.observe_with(agent.observation_options, where)
        actions = policy(*seen).argmax(axis=1)
        assert np.array_equal(actions, agent.act_in(games, where, np.zeros(len(where))))
        games.step(actions, where)


@pytest.mark.slow
def test_the_command_exports_a_run_that_moves_alike_in_10_000_positions(tiny_run, tmp_path, capfd):
    main([str(tiny_run.folder), "--export", str(tmp_path / "a.onnx")])
    out, errors = capfd.readouterr()
    assert "previews=True, lookahead=False" in out
    assert not errors
    assert_same_actions(agents.load(tiny_run), tmp_path / "a.onnx", 210)


@pytest.mark.parametrize(
    "make",
    [
        lambda: agents.from_policy(Rows(), lookahead=True),
        lambda: agents.load(
            MaskablePPO("MlpPolicy", agents.make_vec_env("Tablic-v0", 1, flat=True))
        ),
    ],
    ids=["rows", "sb3"],
)
@pytest.mark.slow
def test_a_users_network_is_exported(make, tmp_path):
    torch.manual_seed(0)
    agents.export(agent := make(), tmp_path / "a.onnx")
    assert_same_actions(agent, tmp_path / "a.onnx", 3)


def stock_on_floats(envs):
    return MaskablePPO("MultiInputPolicy", envs, policy_kwargs={"net_arch": []}, seed=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        stock_on_floats,
        pytest.param(lambda envs: agents.PolicyIteration(Plain, envs), marks=pytest.mark.slow),
    ],
    ids=["sb3", "policy iteration"],
)
def test_a_model_that_learned_from_floats_takes_its_environments_observations(make, tmp_path):
    envs = agents.make_vec_env("Tablanette-v0", 8, 0, players=3, previews=False, dtype="float32")
    model = make(envs)
    metadata = agents.export(model, tmp_path / "a.onnx")
    assert metadata["dtype"] == "float32"
    assert te.Rules(**metadata["rules"]) == envs.rules
    observations = envs.reset()
    masks = envs.action_masks()
    expected = model.predict(observations, deterministic=True, action_masks=masks)[0]
    assert np.array_equal(runner(tmp_path / "a.onnx")(observations, masks).argmax(1), expected)


@pytest.mark.slow
def test_the_champions_network_is_exported_under_its_belief(tmp_path):
    assert agents.export("champion-net", tmp_path / "a.onnx")["belief"]
    policy, champion, alike = runner(tmp_path / "a.onnx"), agents.load("champion-net"), []
    policy.options = ObservationOptions(False, True, belief=load_belief(champion, TABLIC))
    for seed in range(4):
        deal = te.Deal(TABLIC, seed=seed)
        while deal.to_move is not None:
            view = deal.view(deal.to_move)
            deal.play(move := champion.choose(view))
            alike.append(agents.from_policy(policy).choose(view) == move)
    assert np.mean(alike) > 0.97


def test_what_cannot_be_exported_is_explained(tiny_run, tmp_path):
    class Branches(Plain):
        def forward(self, observations, masks):
            return super().forward(observations, masks) if masks.sum() > 9 else masks * 1.0

    for agent, file, message in [
        ("counter", "a.onnx", "counter has no network"),
        ("search", "a.onnx", "search has no network"),
        (agents.from_policy(lambda _, masks: masks), "a.onnx", "give agents.from_policy a torch"),
        ("champion", "a.onnx", "Export champion-net"),
        (f"{tiny_run.folder},endgame=true", "a.onnx", "holds a network alone"),
        (tiny_run, "model.safetensors", r"named \.onnx"),
        (agents.from_policy(Branches()), "a.onnx", "must not branch"),
    ]:
        with pytest.raises(te.TablanetteError, match=message):
            agents.export(agent, tmp_path / file)
    assert not list(tmp_path.iterdir())
