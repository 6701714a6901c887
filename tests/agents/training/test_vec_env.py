import functools

import gymnasium
import numpy as np
import pytest
from playing import assert_same, random_actions
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import agents
import tablanette_env as te

SMALL = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}


@pytest.mark.filterwarnings("ignore:Your observation previews has an unconventional shape")
@pytest.mark.filterwarnings("error::UserWarning:stable_baselines3")
@pytest.mark.parametrize("name", ["Tablic-v0", "Tablanette-v0"])
@pytest.mark.parametrize("previews", [False, True])
def test_sb3_accepts_the_single_environment(name, previews):
    check_env(gymnasium.make(name, previews=previews, render_mode="rgb_array"), True, False)


@pytest.mark.parametrize(
    "options", [{}, {"players": 3, "episode": "match", "target": 20, "opponent": "random"}]
)
def test_it_gives_what_single_environments_give(options):
    native = agents.make_vec_env("Tablanette-v0", 4, **options)
    singles = DummyVecEnv([lambda: Monitor(gymnasium.make("Tablanette-v0", **options))] * 4)
    for envs in (native, singles):
        envs.seed(3)
        envs.set_options([{}, {"seat": 1}, {"deck": te.PACK}, {}])
    assert_same(native.reset(), singles.reset())
    rng, steps = np.random.default_rng(0), []
    for _ in range(100):
        assert_same(get_action_masks(native), get_action_masks(singles))
        actions = random_actions(rng, get_action_masks(native))
        steps.append((native.step(actions), singles.step(actions)))
        assert_same(native.reset_infos, singles.reset_infos)
    for pair in steps:  # compared only now, so an array that was reused would show
        for info in pair[0][3] + pair[1][3]:
            info.get("episode", {}).pop("t", None)
        assert_same(*pair)
    assert sum(step[2].sum() for step, _ in steps) > 4
    assert_same(native.reset(), singles.reset())


@pytest.mark.parametrize("kind", ["single", "native", "subprocess"])
def test_stock_maskable_ppo_needs_no_wrapper(kind):
    make = functools.partial(gymnasium.make, "tablanette_env:Tablic-v0", strict=True)
    env = {
        "single": make,
        "native": lambda: agents.make_vec_env("tablanette_env:Tablic-v0", 2, strict=True),
        "subprocess": lambda: SubprocVecEnv([make] * 2, start_method="spawn"),
    }[kind]()
    model = MaskablePPO("MultiInputPolicy", env, **SMALL).learn(96)
    returns, lengths = evaluate_policy(model, model.env, 2, return_episode_rewards=True, warn=False)
    env.close()
    assert min(lengths) >= 24
    assert min(returns) > -100


def test_it_answers_sb3s_questions():
    envs = agents.make_vec_env("Tablic-v0", 4, seed=0, render_mode="rgb_array")
    envs.reset()
    assert envs.has_attr("action_masks")
    assert not envs.has_attr("anything")
    assert_same(envs.env_method("action_masks", indices=[2]), [envs.action_masks()[2]])
    assert envs.render().shape == (2 * 576, 2 * 768, 3)
    with pytest.raises(te.TablanetteError, match='Did you mean "Tablic-v0"'):
        agents.make_vec_env("tablic", 4)
