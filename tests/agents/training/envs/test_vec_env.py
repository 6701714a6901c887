import functools

import gymnasium
import numpy as np
import pytest
from playing import Spy, assert_same, most_points, random_actions
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

import agents
import tablanette_env as te
from tablanette_env.observations.arrays import row_of

SMALL = {"n_steps": 16, "batch_size": 16, "n_epochs": 1, "seed": 0}


@pytest.mark.filterwarnings("ignore:Your observation previews has an unconventional shape")
@pytest.mark.filterwarnings("error::UserWarning:stable_baselines3")
@pytest.mark.filterwarnings("error:An action that the mask")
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
@pytest.mark.slow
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


def played(envs, steps):
    """What a learner that makes its lowest legal action is shown and paid."""
    return [envs.step(envs.action_masks().argmax(axis=1))[:3] for _ in range(steps)]


def started(size=4, **options):
    envs = agents.make_vec_env("Tablic-v0", size, seed=0, **options)
    envs.reset()
    return envs


@pytest.mark.parametrize(
    "options",
    [{}, {"players": 4, "partner": "counter"}, {"players": 3, "episode": "match", "target": 15}],
    ids=str,
)
def test_a_set_opponent_plays_as_if_it_had_been_given(options):
    for make in (
        lambda: "random",
        lambda: {"greedy": 1, "random": 1},
        lambda: agents.from_policy(most_points, sample=True),
        lambda: Spy("random"),
    ):
        envs = started(seat=0, opponent=Spy(), **options)
        envs.set_opponent(make())
        assert_same(played(envs, 40), played(started(seat=0, opponent=make(), **options), 40))


def test_a_set_opponent_makes_the_very_next_move():
    envs, spy = started(1, seat=1), Spy()
    played(envs, 5)
    envs.set_opponent(spy)
    played(envs, 1)
    assert (len(spy.seeds), [len(view.moves) for view in spy.views]) == (1, [12])
    assert envs.episodes.lineup.agents == envs.episodes._opponents.agents == [spy]


def test_env_method_sets_the_opponent_of_all_games():
    envs = started(seat=0)
    assert envs.has_attr("set_opponent")
    assert envs.env_method("set_opponent", "random") == [None] * 4
    assert_same(played(envs, 10), played(started(seat=0, opponent="random"), 10))
    with pytest.raises(te.TablanetteError, match="Drop indices"):
        envs.env_method("set_opponent", "greedy", indices=[0])


def test_setting_the_same_opponent_changes_nothing():
    envs, twin = (started(opponent="random", players=3) for _ in "12")
    for _ in range(10):
        envs.set_opponent("random")
        assert_same(played(envs, 3), played(twin, 3))


def test_a_live_model_is_copied_when_it_is_set():
    envs, twin = (agents.make_vec_env("Tablic-v0", 4, seed=0, flat=True) for _ in "12")
    model = MaskablePPO("MlpPolicy", started(flat=True), learning_rate=0.1, **SMALL)
    envs.set_opponent(model, sample=True)  # before the first reset
    twin.set_opponent(agents.load(model, sample=True))
    model.learn(64)
    assert_same(envs.reset(), twin.reset())
    assert_same(played(envs, 10), played(twin, 10))
    envs.set_opponent(model, sample=True)
    assert not np.array_equal(played(envs, 10)[-1][0], played(twin, 10)[-1][0])


def test_a_bad_opponent_is_refused_and_the_old_one_stays():
    envs = started(players=3)
    for bad, message in (
        ("gready", 'Did you mean "greedy"'),
        (7, "object with choose"),
        (["greedy"], "2 opposing seats"),
        ({"greedy": -1}, "weights of 0 or more"),
        ("champion-1-net", "has no weights for"),
    ):
        with pytest.raises(te.TablanetteError, match=message):
            envs.set_opponent(bad)
    assert_same(played(envs, 5), played(started(players=3), 5))


def test_a_belief_changes_the_lookahead_alone():
    learned = played(envs := started(belief="champion-net"), 3)[-1][0]
    uniform = played(started(lookahead=True), 3)[-1][0]
    assert row_of(learned, 0) in envs.observation_space
    assert not np.array_equal(learned.pop("lookahead"), uniform.pop("lookahead"))
    assert_same(learned, uniform)


def test_a_bad_belief_is_refused():
    for options, message in (
        ({"belief": "greedy"}, "has no belief network"),
        ({"belief": "champion-net,belief=false"}, "has no belief network"),
        ({"belief": "champion-1-net", "players": 3}, "has no weights for"),
        ({"belief": "champion-net", "lookahead": False}, "without lookahead=False"),
    ):
        with pytest.raises(te.TablanetteError, match=message):
            started(**options)
    with pytest.raises(te.TablanetteError, match=r"option of agents\.make_vec_env"):
        gymnasium.make("Tablic-v0", lookahead=True, belief="champion-net")
