import base64
import json
import zipfile

import gymnasium
import numpy as np
import pytest
from playing import TABLIC
from running import train_tiny
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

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


@pytest.mark.slow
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


def small_model(envs):
    policy = "MultiInputPolicy" if hasattr(envs.observation_space, "spaces") else "MlpPolicy"
    arguments = {"n_steps": 4, "batch_size": 4, "n_epochs": 1, "policy_kwargs": {"net_arch": [8]}}
    return MaskablePPO(policy, envs, seed=0, **arguments).learn(4)


def moves_in_environment(model):
    """Those of a whole deal at seat 0 against greedy, each with its view."""
    envs, made = model.env, []
    envs.set_options({"seat": 0})
    seen, over = envs.reset(), False
    while not over:
        turn, move = te.Turn(view := envs.env_method("view")[0]), None
        while move is None:
            action = model.predict(seen, action_masks=envs.action_masks(), deterministic=True)[0]
            seen, _, (over,), _ = envs.step(action)
            move = turn.step(action)
        made.append((view, move))
    return made


@pytest.mark.parametrize(
    "options",
    [
        {"flat": True},
        {"flat": True, "history": True, "previews": False},
        {"lookahead": True, "history": True},
        {"belief": "champion-net", "flat": True},
    ],
    ids=str,
)
def test_a_model_is_given_the_observations_that_it_learned_from(options, tmp_path):
    model = small_model(agents.make_vec_env("Tablic-v0", 1, **options))
    model.save(path := tmp_path / "mine.zip")
    made, belief = moves_in_environment(model), options.get("belief")
    games = te.Games.from_deals([view.sample_deal(0) for view, _ in made])
    firsts = agents.load(model).act_in(games, games.indices, np.zeros(len(games)))
    assert firsts.tolist() == [te.Turn(view).actions(move)[0] for view, move in made]
    agent = agents.load(f"{path},belief={belief}" if belief else path, trust_code=True)
    assert [agent.choose(view) for view, _ in made] == [move for _, move in made]
    live, saved = (agents.evaluate(each, "greedy", deals=2).results[0] for each in (model, agent))
    assert live.margin == saved.margin


def test_a_zip_keeps_its_belief_and_refuses_another(tmp_path):
    model = small_model(agents.make_vec_env("Tablic-v0", 1, belief="champion-net"))
    model.save(path := tmp_path / "mine.zip")
    agent = agents.load(path, trust_code=True)
    assert all(agent.choose(view) == move for view, move in moves_in_environment(model))
    assert agent.policy.weights_sha256 == agents.load(model).policy.weights_sha256
    with pytest.raises(te.TablanetteError, match="did not learn under that belief"):
        agents.load(path, trust_code=True, belief="champion-1-net")
    plain = small_model(agents.make_vec_env("Tablic-v0", 1, lookahead=True))
    with pytest.raises(te.TablanetteError, match="did not learn under that belief"):
        agents.load(plain, belief="champion-net")
    with pytest.raises(te.TablanetteError, match="observes no lookahead"):
        agents.load(small_model(agents.make_vec_env("Tablic-v0", 1)), belief="champion-net")


@pytest.mark.parametrize("flat", [False, True])
def test_a_zip_follows_the_batch_that_it_last_learned_in(flat, tmp_path):
    def moved_to(**options):
        envs = agents.make_vec_env("Tablic-v0", 1, flat=flat, **options)
        model = MaskablePPO.load(path, VecNormalize(envs, norm_obs=False)).learn(2)
        model.save(path)
        return model

    path = tmp_path / "mine.zip"
    small_model(agents.make_vec_env("Tablic-v0", 1, lookahead=True, flat=flat)).save(path)
    model = moved_to(belief="champion-net", must_capture=True)
    for options in ({}, {"belief": "champion-net"}):
        policy = agents.load(path, trust_code=True, **options).policy
        assert policy.rules == te.Rules.preset("tablic", must_capture=True)
        assert policy.options.belief is not None
    live = agents.load(model).policy
    assert agents.load(path, trust_code=True).policy.weights_sha256 == live.weights_sha256

    moved_to(lookahead=True)
    policy = agents.load(path, trust_code=True).policy
    assert (policy.rules, policy.options.belief) == (te.Rules.preset("tablic"), None)


def test_a_named_belief_wins_where_a_zip_knows_only_its_first_environment(tmp_path):
    model = small_model(agents.make_vec_env("Tablic-v0", 1, lookahead=True)).learn(2)
    model._last_episode_starts = np.array(model._last_episode_starts)  # as a wrapper may do
    model.save(path := tmp_path / "mine.zip")
    assert agents.load(path, trust_code=True, belief="champion-net").policy.options.belief


def test_a_zip_that_says_only_that_it_had_a_belief_asks_for_it(tmp_path):
    model = small_model(agents.make_vec_env("Tablic-v0", 1, belief="champion-net"))
    del model.observation_space.tablanette_belief, model.observation_space.tablanette_rules
    model.save(path := tmp_path / "mine.zip")
    with pytest.raises(te.TablanetteError, match="such as belief=champion-net"):
        agents.load(path, trust_code=True)
    agent = agents.load(path, trust_code=True, belief="champion-net")
    assert all(agent.choose(view) == move for view, move in moves_in_environment(model))


def test_a_zip_names_no_class_of_ours(tmp_path):
    small_model(agents.make_vec_env("Tablic-v0", 1, belief="champion-net")).save(tmp_path / "a.zip")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        data = json.loads(archive.read("data"))
    for key in ("observation_space", "_last_obs", "_last_episode_starts"):
        pickled = base64.b64decode(data[key][":serialized:"])
        assert b"agents." not in pickled
        assert b"tablanette_env" not in pickled


def test_a_flat_model_keeps_its_normalization(tmp_path):
    model = small_model(envs := VecNormalize(agents.make_vec_env("Tablic-v0", 1, flat=True)))
    envs.training = False
    agent = agents.load(model)
    assert all(agent.choose(view) == move for view, move in moves_in_environment(model))
    model.save(tmp_path / "mine.zip")
    with pytest.raises(te.TablanetteError, match="VecNormalize changed"):
        agents.load(tmp_path / "mine.zip", trust_code=True)
