"""A model is played under the belief that it learned, and no environment is changed for it."""

import copy

import gymnasium
import numpy as np
import pytest
from playing import assert_same
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy

import agents
import tablanette_env as te
from agents.nn.config import BELIEF_LAYERS, Widths
from agents.players.loading import load_belief
from agents.training.envs.lookahead_array import under_belief

NARROW = {"options": dict.fromkeys(Widths.model_fields, 64)}


def envs_of(size=4, **options):
    options = {"lookahead": True, "previews": False, "threads": 1, "seed": 0} | options
    return agents.make_vec_env("Tablic-v0", size, **options)


def returns(model, envs):
    return evaluate_policy(model, envs, envs.num_envs, return_episode_rewards=True)[0]


@pytest.fixture(scope="module")
def champion():
    return agents.PolicyIteration("champion-net", envs_of(), self_play=True)


def test_it_plays_alike_whatever_the_environments_belief(champion):
    expected = returns(champion, envs_of(8, belief="champion-net"))
    assert returns(champion, envs_of(8)) == expected
    assert returns(champion, envs_of(8, belief="champion-1-net")) == expected
    blind = agents.PolicyIteration("champion-net,belief=false", envs_of())
    assert (
        returns(blind, envs_of(8, belief="champion-net")) == returns(blind, envs_of(8)) != expected
    )


def test_an_evaluation_callback_follows_the_belief_as_it_is_learned():
    settings = {"policy_kwargs": NARROW, "learn_belief": True, "warm_up": 0, "learning_rate": 0.05}
    model = agents.PolicyIteration("champion", envs_of(16), self_play=True, seed=0, **settings)
    callback = MaskableEvalCallback(envs_of(16), n_eval_episodes=16, eval_freq=4 * 96, verbose=0)
    model.learn(4 * 96 * 16, callback)
    assert callback.last_mean_reward == np.mean(returns(model, envs_of(16, belief=model)))


@pytest.mark.parametrize("rows", [2, slice(None, None, -2), [3, 0], np.arange(4) > 1], ids=str)
def test_rows_of_a_lookahead_are_observed_again_as_the_whole_is(rows):
    believing = envs_of(seat=1, belief="champion-net")
    expected = believing.reset()["lookahead"][rows]
    plain = envs_of(seat=1).reset()["lookahead"][rows]
    assert not np.array_equal(plain, expected)
    assert np.array_equal(under_belief(plain, believing.episodes.options.belief), expected)


def test_a_lookahead_that_it_cannot_observe_again_is_refused_unless_it_has_its_belief(champion):
    def first_row(envs):
        row = {key: values[0] for key, values in copy.deepcopy(envs.reset()).items()}
        return champion.predict(row, action_masks=envs.action_masks()[0])[0]

    assert first_row(envs_of(belief=champion)).shape == ()
    with pytest.raises(te.TablanetteError, match="belief=model"):
        first_row(envs_of())
    seen, info = gymnasium.make("Tablic-v0", lookahead=True).reset(seed=0)
    with pytest.raises(te.TablanetteError, match="belief=model"):
        champion.predict(seen, action_masks=info["action_mask"])


@pytest.mark.parametrize("options", [{}, {"belief": "champion-1-net"}], ids=str)
def test_the_callers_environment_stays_as_it_was(options):
    envs = envs_of(seat=1, **options)
    agents.PolicyIteration("champion-net", envs, self_play=True).learn(1)
    envs.seed(0)
    assert_same(envs.reset(), envs_of(seat=1, **options).reset())


def test_an_explicit_belief_replaces_that_of_the_starting_model():
    envs = envs_of(belief="champion-1-net")
    weights = agents.PolicyIteration("champion-net", envs).policy.weights()
    given = load_belief("champion-1-net", envs.rules).weights
    assert_same({name: weights[name] for name in BELIEF_LAYERS}, given)


def test_going_on_under_another_belief_is_refused(champion, tmp_path):
    champion.save(tmp_path / "model")
    other = envs_of(belief="champion-1-net")
    with pytest.raises(te.TablanetteError, match="another belief"):
        agents.PolicyIteration.load(tmp_path / "model", other)
    model = agents.PolicyIteration.load(tmp_path / "model", envs_of(belief="champion-net"))
    with pytest.raises(te.TablanetteError, match="another belief"):
        model.set_env(other)
