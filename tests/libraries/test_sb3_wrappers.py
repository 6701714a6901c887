"""Stable-Baselines3's wrappers and callbacks give the right values round our environments."""

import functools

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation
from marks import partly_slow
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from sb3_contrib.common.wrappers import ActionMasker
from stable_baselines3.common.callbacks import CheckpointCallback, EvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import (
    DummyVecEnv,
    SubprocVecEnv,
    VecCheckNan,
    VecExtractDictObs,
    VecFrameStack,
    VecMonitor,
    VecNormalize,
)

import agents
from tablanette_env import Rules, TablanetteError

ENV_ID, GAMES, STEPS = "tablanette_env:Tablic-v0", 2, 80  # over two deals of each game

make = functools.partial(gymnasium.make, ENV_ID, previews=False)
make_batch = functools.partial(agents.make_vec_env, "Tablic-v0", GAMES, seed=1, previews=False)


@pytest.fixture(autouse=True)
def own_generator():
    with torch.random.fork_rng(devices=[]):
        yield


def play(envs):
    """Each step's observations, rewards, dones and infos, with the masks as MaskablePPO asks."""
    envs.reset()
    steps = []
    for _ in range(STEPS):
        steps.append(envs.step(45 - np.argmax(get_action_masks(envs)[:, ::-1], axis=1)))
    envs.close()
    seen, rewards, dones, infos = zip(*steps, strict=True)
    ends = [info for step in infos for info in step if "terminal_observation" in info]
    assert len(ends) >= 2 * GAMES and not any("forfeit" in info for info in ends)
    return {"seen": seen, "rewards": np.array(rewards), "dones": np.array(dones), "ends": ends}


def learn(envs, policy="MultiInputPolicy", callback=None):
    """A model after one update, all of whose episodes were recorded at their margins."""
    ends = []

    def note_ends(variables, _):
        ends.extend(info for info in variables["infos"] if "episode" in info)
        return True

    model = MaskablePPO(policy, envs, n_steps=48, batch_size=48, n_epochs=1, seed=0, device="cpu")
    model.learn(48 * model.n_envs, callback or note_ends)
    if not callback:
        assert ends and [info["episode"]["r"] for info in ends] == [i["margin"] for i in ends]
    return model


def assert_same_games(played, bare):
    for key in ("seen", "rewards", "dones"):
        np.testing.assert_equal(played[key], bare[key])
    assert [info["episode"]["r"] for info in played["ends"]] == [i["margin"] for i in bare["ends"]]


@pytest.fixture(scope="module")
def bare():
    return play(make_batch())


def test_monitor_records_the_margins(bare):
    envs = DummyVecEnv([lambda: Monitor(make(), info_keywords=("margin",))] * GAMES)
    envs.seed(1)
    played = play(envs)
    assert_same_games(played, bare)
    assert all(info["episode"]["margin"] == info["margin"] for info in played["ends"])


def test_vec_monitor_records_the_margins_in_its_file(bare, tmp_path):
    with pytest.warns(UserWarning, match="already wrapped with a `Monitor`"):
        envs = VecMonitor(make_batch(), str(tmp_path))
    assert_same_games(play(envs), bare)
    rows = (tmp_path / "monitor.csv").read_text("utf-8").splitlines()[2:]
    assert [float(row.split(",")[0]) for row in rows] == [info["margin"] for info in bare["ends"]]


@pytest.mark.parametrize(
    ("kind", "arguments"),
    partly_slow([(DummyVecEnv, {}), (SubprocVecEnv, {"start_method": "spawn"})], quick=[0]),
    ids=["dummy", "spawn"],
)
def test_sb3s_make_vec_env_plays_the_same_games_and_stops_vec_normalize(kind, arguments, bare):
    envs = make_vec_env(make, GAMES, vec_env_cls=kind, vec_env_kwargs=arguments)
    with pytest.raises(TablanetteError, match='dtype="float32"'):
        learn(VecNormalize(envs))
    with pytest.raises(TablanetteError, match='dtype="float32"'):
        learn(VecNormalize(VecMonitor(envs)))
    assert agents.load(MaskablePPO("MultiInputPolicy", envs)).policy.rules == Rules.preset("tablic")
    envs.seed(1)
    assert_same_games(play(envs), bare)


def test_sb3s_make_vec_env_takes_the_id(bare):
    assert_same_games(play(make_vec_env(ENV_ID, GAMES, 1, env_kwargs={"previews": False})), bare)


def test_vec_check_nan_finds_nothing(bare):
    assert_same_games(play(VecCheckNan(make_batch(), raise_exception=True)), bare)


def test_vec_extract_dict_obs_gives_one_key(bare):
    played = play(VecExtractDictObs(make_batch(), "table"))
    np.testing.assert_equal(played["seen"], tuple(seen["table"] for seen in bare["seen"]))
    for info, plain in zip(played["ends"], bare["ends"], strict=True):
        np.testing.assert_equal(
            info["terminal_observation"], plain["terminal_observation"]["table"]
        )


def test_vec_frame_stack_holds_the_last_frames_of_one_episode(bare):
    stacks = play(VecFrameStack(make_batch(), 2))["seen"]
    for step in range(1, STEPS):
        goes_on = ~bare["dones"][step, :, None]
        for key, now in bare["seen"][step].items():
            before = bare["seen"][step - 1][key] * goes_on
            np.testing.assert_equal(stacks[step][key], np.hstack([before, now]))


def test_a_model_learns_on_a_frame_stack_and_is_refused_as_an_agent():
    model = learn(VecFrameStack(make_batch(previews=True), 2))
    with pytest.raises(TablanetteError, match=r"(?i)stack"):
        agents.load(model)


def test_vec_normalize_with_floats_learns_from_what_the_model_saw():
    shown = []

    class Watched(VecNormalize):
        def step_wait(self):
            step = super().step_wait()
            shown.extend(step[0]["hand"].tolist())
            return step

    stored = learn(Watched(make_batch(dtype="float32"))).rollout_buffer.observations["hand"]
    assert stored.min() < 0
    assert all(row in stored.reshape(-1, 15).tolist() for row in shown[:-GAMES])


def test_vec_normalize_of_rewards_alone_needs_no_floats(bare):
    envs = VecNormalize(make_batch(), norm_obs=False)
    np.testing.assert_equal(np.sign(play(envs)["rewards"]), np.sign(bare["rewards"]))
    learn(VecNormalize(make_batch(), norm_obs=False))


def test_action_masker_narrows_the_mask():
    def captures_first(env):
        mask = env.unwrapped.action_masks()
        mask[:15] &= not mask[15:].any()
        return mask

    buffer = learn(ActionMasker(make(), captures_first)).rollout_buffer
    could_capture = buffer.action_masks.reshape(-1, 46)[:, 15:].any(axis=1)
    np.testing.assert_equal(buffer.actions.ravel() >= 15, could_capture)


def test_mlp_policy_gets_the_mask_through_flatten_observation():
    assert learn(FlattenObservation(make()), "MlpPolicy").observation_space.shape == (115,)


def test_evaluate_policy_reports_margins_under_normalised_rewards():
    margins = []

    def note_margin(variables, _):
        if variables["done"]:
            margins.append(variables["info"]["margin"])

    model = MaskablePPO("MultiInputPolicy", make_batch(), seed=0, device="cpu")
    envs = VecNormalize(make_batch(), norm_obs=False)
    returns, _ = evaluate_policy(model, envs, 4, callback=note_margin, return_episode_rewards=True)
    assert returns == margins and len(margins) == 4


def test_maskable_eval_callback_reports_real_returns():
    callback = MaskableEvalCallback(make_batch(), n_eval_episodes=2, eval_freq=48, verbose=0)
    model = MaskablePPO("MultiInputPolicy", make_batch(), seed=0, device="cpu")
    expected, _ = evaluate_policy(model, make_batch(), 2)
    learn(make_batch(), callback=callback)  # it evaluates before the first update
    assert callback.last_mean_reward == expected > -30


def test_the_plain_eval_callback_forfeits_and_is_warned_of():
    callback = EvalCallback(make_batch(), n_eval_episodes=2, eval_freq=48, verbose=0)
    with pytest.warns(UserWarning, match="MaskableEvalCallback"):
        learn(make_batch(), callback=callback)
    assert callback.last_mean_reward == -100


def test_a_checkpoint_with_its_statistics_plays_as_the_model_does(tmp_path):
    callback = CheckpointCallback(48, str(tmp_path), save_vecnormalize=True)
    learn(VecNormalize(make_batch(dtype="float32")), callback=callback)
    weights, stats = (
        tmp_path / "rl_model_96_steps.zip",
        tmp_path / "rl_model_vecnormalize_96_steps.pkl",
    )
    agent = agents.load(weights, trust_code=True, vecnormalize=stats)

    model, scaler = (
        MaskablePPO.load(weights, device="cpu"),
        VecNormalize.load(stats, make_batch(dtype="float32")),
    )
    env = make(dtype="float32")
    seen, info = env.reset(seed=2)
    while "margin" not in info:
        action, _ = model.predict(
            scaler.normalize_obs(seen), deterministic=True, action_masks=info["action_mask"]
        )
        batch = {key: value[None] for key, value in seen.items()}
        assert agent.act(batch, info["action_mask"][None].astype(bool), np.zeros(1)) == action
        seen, *_, info = env.step(action)
