import copy

import gymnasium
import numpy as np
import pytest
from playing import TABLIC
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecMonitor, VecNormalize

import agents
import tablanette_env as te
from agents.players.identity import identify

SMALL = {"n_steps": 32, "batch_size": 64, "n_epochs": 1, "seed": 0}


def native(**options):
    return agents.make_vec_env("Tablic-v0", 4, previews=False, **options)


def dummy(**options):
    return DummyVecEnv([lambda: gymnasium.make("Tablic-v0", previews=False, **options)] * 4)


def trained(envs):
    return MaskablePPO("MultiInputPolicy", envs, **SMALL).learn(128)


def actions_of(agent):
    return agent.act(*te.Games(TABLIC, 200, seed=0).observe(previews=False), np.zeros(200))


@pytest.mark.parametrize("make", [native, dummy])
def test_learning_from_normalized_integers_is_stopped_and_the_named_fixes_work(make):
    for keys in (None, ["hand"]):
        with pytest.raises(te.TablanetteError, match=r'dtype="float32".*norm_obs=False'):
            trained(VecNormalize(make(), norm_obs_keys=keys))
    trained(VecNormalize(make(), norm_obs=False))
    trained(VecNormalize(make(), norm_obs_keys=["totals"]))
    stored = trained(VecNormalize(make(dtype="float32"))).rollout_buffer.observations["hand"]
    assert stored.min() < 0
    assert (stored % 1 != 0).mean() > 0.9


def test_normalized_integers_are_stopped_through_other_wrappers():
    def filtered():
        return gymnasium.wrappers.FilterObservation(gymnasium.make("Tablic-v0"), ["table", "seen"])

    for envs in (DummyVecEnv([filtered] * 2), VecFrameStack(native(), 2)):
        with pytest.raises(te.TablanetteError, match='dtype="float32"'):
            trained(VecNormalize(envs))


class NewInfo(gymnasium.Wrapper):
    def step(self, action):
        *rest, info = self.env.step(action)
        return *rest, {**info}


class Halved(gymnasium.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        table = gymnasium.spaces.Box(0, 255, env.observation_space["table"].shape)
        self.observation_space = gymnasium.spaces.Dict({**env.observation_space, "table": table})

    def observation(self, observation):
        observation = copy.deepcopy(observation)
        observation["table"] = (observation["table"] / 2).astype(np.float32)
        return observation


def only_the_table(env):
    return gymnasium.wrappers.FilterObservation(env, ["table"])


@pytest.mark.parametrize("monitor", [VecMonitor, lambda envs: envs], ids=["monitor", "bare"])
@pytest.mark.parametrize("limit", [{}, {"episode": "match", "max_episode_steps": 5}], ids=str)
@pytest.mark.parametrize("wrapper", [None, gymnasium.Wrapper, NewInfo, only_the_table])
def test_normalized_integers_are_stopped_however_the_last_step_arrives(wrapper, limit, monitor):
    def make():
        return wrapper(gymnasium.make("Tablic-v0", previews=False, **limit))

    envs = VecNormalize(monitor(DummyVecEnv([make]) if wrapper else native(**limit)))
    with pytest.raises(te.TablanetteError, match='dtype="float32"'):
        play_an_episode(envs)


def play_an_episode(envs):
    envs.seed(0)
    envs.reset()
    while not envs.step(np.argmax(envs.env_method("action_masks"), axis=1))[2].any():
        pass


def test_a_wrapper_that_declares_its_fractions_may_be_normalized():
    envs = DummyVecEnv([lambda: Halved(gymnasium.make("Tablic-v0", previews=False))])
    play_an_episode(envs := VecNormalize(envs, norm_obs_keys=["table"]))
    assert envs.obs_rms["table"].count > 10


def test_a_model_plays_with_the_statistics_that_it_learned_under(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    envs = VecNormalize(native(dtype="float32"))
    model = trained(envs)
    observations, masks = te.Games(TABLIC, 200, seed=0).observe(previews=False)
    raw, own = (
        model.predict(each, action_masks=masks, deterministic=True)[0]
        for each in (observations, envs.normalize_obs(observations))
    )
    assert (raw != own).mean() > 0.2
    live = agents.load(model)
    model.save("model.zip"), envs.save("Stats.pkl")
    for _ in range(20):
        envs.step(envs.action_masks().argmax(axis=1))
    assert identify(agents.load(model)).key != identify(live).key
    stored = agents.load("model.zip,vecnormalize=Stats.pkl", trust_code=True)
    assert np.array_equal(actions_of(live), own)
    assert np.array_equal(actions_of(stored), own)
    assert identify(stored).key == identify(live).key

    for without in ("model.zip", MaskablePPO.load("model.zip")):
        with pytest.raises(te.TablanetteError, match=r"VecNormalize changed.*vecnormalize=FILE"):
            agents.load(without, trust_code=True)
    with pytest.raises(te.TablanetteError, match="runs code from it"):
        agents.load(model, vecnormalize="Stats.pkl")
    with pytest.raises(te.TablanetteError, match="There is no file"):
        agents.load(model, vecnormalize="other.pkl", trust_code=True)
    moved = MaskablePPO.load("model.zip", native(dtype="float32"))
    with pytest.raises(te.TablanetteError, match="learned under VecNormalize"):
        agents.load(moved)
    assert np.array_equal(
        actions_of(agents.load(moved, vecnormalize=envs)), actions_of(agents.load(model))
    )


def test_normalized_rewards_alone_need_no_statistics(tmp_path):
    model = trained(VecNormalize(native(), norm_obs=False))
    model.save(tmp_path / "model.zip")
    stored = agents.load(tmp_path / "model.zip", trust_code=True)
    assert np.array_equal(actions_of(stored), actions_of(agents.load(model)))
    MaskablePPO.load(tmp_path / "model.zip", native()).save(tmp_path / "moved.zip")
    moved = agents.load(f"{tmp_path / 'moved.zip'},vecnormalize=false", trust_code=True)
    assert np.array_equal(actions_of(moved), actions_of(stored))


def test_a_frame_stack_is_refused():
    with pytest.raises(te.TablanetteError, match="frame stack"):
        agents.load(MaskablePPO("MultiInputPolicy", VecFrameStack(native(), 2)))


def test_evaluate_policy_reports_the_games_own_returns_under_a_reward_wrapper():
    model = MaskablePPO("MultiInputPolicy", native(), seed=0)
    plain, wrapped = (
        evaluate_policy(model, envs, 4, return_episode_rewards=True)[0]
        for envs in (native(seed=0), VecNormalize(native(seed=0), norm_obs=False))
    )
    assert plain == wrapped
