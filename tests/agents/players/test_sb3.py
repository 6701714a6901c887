import zipfile

import gymnasium
import numpy as np
import pytest
from playing import TABLIC
from running import train_tiny
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

import agents
import tablanette_env as te
from agents.cli import evaluate as command


@pytest.mark.parametrize("previews", [False, True])
def test_a_stock_model_plays_as_it_predicts_and_stays_as_it_was(previews):
    envs = agents.make_vec_env("Tablic-v0", 4, previews=previews)
    model = MaskablePPO("MultiInputPolicy", envs, n_steps=16, n_epochs=2, seed=0).learn(64)
    agent = agents.load(model)
    observations, masks = te.Games(TABLIC, 50, seed=0).observe(previews=previews)
    expected = model.predict(observations, action_masks=masks, deterministic=True)[0]
    model.learn(64)
    assert np.array_equal(agent.act(observations, masks, np.zeros(50)), expected)


def test_a_zip_enters_a_tournament_only_with_trust(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = MaskablePPO("MultiInputPolicy", agents.make_vec_env("Tablic-v0", 1, previews=False))
    model.save("mine.zip")
    with pytest.raises(te.TablanetteError, match=r"runs code from it.*--trust-code"):
        agents.load("mine.zip")
    arguments = [
        "--tournament",
        "mine.zip",
        "greedy",
        "--deals",
        "3",
        "--jobs",
        "1",
        "--trust-code",
    ]
    for played in ("2 blocks played", "0 blocks played"):
        command.main(arguments)
        assert played in capsys.readouterr().out
    (pairing,) = (p for p in agents.Tournament.load("runs/arena").results if p.agent == "mine.zip")
    assert pairing.margin == pytest.approx(
        agents.evaluate(model, "greedy", deals=3).results[0].margin
    )


def test_a_run_can_train_against_a_stock_model(tmp_path, no_pictures):
    model = MaskablePPO("MultiInputPolicy", agents.make_vec_env("Tablic-v0", 1, previews=False))
    assert train_tiny(tmp_path, {"env.opponent": model, "total_steps": 1}).finished


def test_what_is_no_maskable_ppo_of_this_environment_is_refused(tmp_path):
    flat = gymnasium.wrappers.FlattenObservation(gymnasium.make("Tablic-v0", previews=False))
    PPO("MlpPolicy", flat, device="cpu").save(tmp_path / "plain.zip")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "plain.zip").read_bytes()[:500])
    with zipfile.ZipFile(tmp_path / "empty.zip", "w") as archive:
        archive.writestr("policy.pth", b"")
    for spec, message in (
        (PPO("MlpPolicy", flat, device="cpu"), "is no MaskablePPO"),
        (MaskablePPO("MlpPolicy", flat), "If wrappers changed them"),
        (tmp_path / "plain.zip", "no saved MaskablePPO"),
        (tmp_path / "cut.zip", "damaged"),
        (tmp_path / "empty.zip", "damaged"),
    ):
        with pytest.raises(te.TablanetteError, match=message):
            agents.load(spec, trust_code=True)
