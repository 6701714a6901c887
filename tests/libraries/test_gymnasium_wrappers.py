"""Gymnasium's wrappers give the right values round our environments."""

import functools
import itertools
from typing import Any, NamedTuple

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from gymnasium.spaces import flatten, unflatten
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector
from packaging.version import Version

ENV_ID, GAMES, STEPS = "tablanette_env:Tablic-v0", 3, 80  # over two deals of each game

make = functools.partial(gymnasium.make, ENV_ID)
make_vec = functools.partial(gymnasium.make_vec, ENV_ID, GAMES)


class Step(NamedTuple):
    seen: Any
    reward: Any
    terminated: Any
    truncated: Any
    info: Any


def last_legal(masks):
    """It captures whenever it can."""
    return 45 - np.argmax(np.asarray(masks)[..., ::-1], axis=-1)


def play(env):
    """One episode, with its reset as the first step."""
    seen, info = env.reset(seed=1)
    steps = [Step(seen, 0.0, False, False, info)]
    while not (steps[-1].terminated or steps[-1].truncated):
        steps.append(Step(*env.step(last_legal(steps[-1].info["action_mask"]))))
    assert "forfeit" not in steps[-1].info
    return steps


def play_batch(envs, choose=lambda info: last_legal(info["action_mask"])):
    seen, info = envs.reset(seed=1)
    steps = [Step(seen, np.zeros(GAMES), np.zeros(GAMES, bool), np.zeros(GAMES, bool), info)]
    steps += (Step(*envs.step(choose(steps[-1].info))) for _ in range(STEPS))
    envs.close()
    return steps


def column(steps, field):
    return [getattr(step, field) for step in steps]


@pytest.fixture(scope="module")
def bare():
    steps = play(make())
    assert steps[-1].info["margin"] != 0
    return steps


@pytest.fixture(scope="module")
def bare_batch():
    steps = play_batch(make_vec())
    assert np.sum(column(steps, "terminated"), axis=0).min() >= 2
    assert not any("forfeit" in step.info for step in steps)
    return steps


def test_record_episode_statistics_records_the_margin(bare):
    info = play(wrappers.RecordEpisodeStatistics(make()))[-1].info
    assert (info["episode"]["r"], info["episode"]["l"]) == (info["margin"], len(bare) - 1)


def test_time_limit_truncates_with_no_margin(bare):
    steps = play(wrappers.TimeLimit(make(), 5))
    np.testing.assert_equal(steps[:-1], bare[:5])
    assert steps[-1].truncated and not steps[-1].terminated and "margin" not in steps[-1].info


def test_autoreset_brings_the_mask_of_the_next_deal():
    env, plain = wrappers.Autoreset(make()), make()
    play(env), play(plain)
    seen, *_, info = env.step(45)
    np.testing.assert_equal((seen, info), plain.reset())


def test_flatten_observation_loses_nothing(bare):
    env = wrappers.FlattenObservation(make())
    assert env.observation_space.shape == (1265,)
    space = env.unwrapped.observation_space
    restored = [unflatten(space, step.seen) for step in play(env)]
    np.testing.assert_equal(restored, column(bare, "seen"))


def test_filter_observation_keeps_its_keys(bare):
    keys = ["hand", "table"]
    steps = play(wrappers.FilterObservation(make(), keys))
    np.testing.assert_equal(column(steps, "seen"), [{k: s.seen[k] for k in keys} for s in bare])


def test_normalize_observation_standardises_a_flat_observation(bare):
    env = wrappers.NormalizeObservation(wrappers.FlattenObservation(make()))
    raw = np.array([flatten(env.unwrapped.observation_space, step.seen) for step in bare])
    last = play(env)[-1].seen
    varies = raw.std(axis=0) > 0.1
    expected = (raw[-1] - raw.mean(axis=0))[varies] / raw.std(axis=0)[varies]
    np.testing.assert_allclose(last[varies], expected, atol=0.01)
    assert last in env.observation_space


def test_normalize_observation_refuses_a_dict():
    with pytest.raises((ValueError, TypeError, AssertionError)):  # by Gymnasium's version
        wrappers.NormalizeObservation(make()).reset()


def test_frame_stack_observation_holds_the_last_frames(bare):
    steps = play(wrappers.FrameStackObservation(make(), 2))
    for step, before, now in zip(steps[1:], bare[:-1], bare[1:], strict=True):
        np.testing.assert_equal(step.seen, {k: [before.seen[k], now.seen[k]] for k in now.seen})


@pytest.mark.parametrize(
    ("wrap", "change"),
    [
        (lambda env: wrappers.TransformReward(env, lambda r: r / 10), lambda r: r / 10),
        (lambda env: wrappers.ClipReward(env, -1, 1), lambda r: np.clip(r, -1, 1)),
    ],
    ids=["TransformReward", "ClipReward"],
)
def test_a_reward_wrapper_changes_the_rewards_and_not_the_margin(wrap, change, bare):
    steps = play(wrap(make()))
    assert column(steps, "reward") == [change(step.reward) for step in bare]
    np.testing.assert_equal(column(steps, "info"), column(bare, "info"))


def test_normalize_reward_scales_the_rewards(bare):
    env = wrappers.NormalizeReward(make())
    rewards = column(play(env), "reward")
    np.testing.assert_equal(np.sign(rewards), np.sign(column(bare, "reward")))
    assert rewards[-1] == pytest.approx(bare[-1].reward / np.sqrt(env.return_rms.var))


def test_render_collection_has_a_picture_of_each_step():
    env, plain = wrappers.RenderCollection(make(render_mode="ansi")), make(render_mode="ansi")
    steps, _ = play(env), play(plain)
    pictures = env.render()
    assert (len(pictures), pictures[-1]) == (len(steps), plain.render())


def test_action_masks_is_found_through_wrappers(bare):
    env = wrappers.FlattenObservation(wrappers.RecordEpisodeStatistics(make()))
    env.reset(seed=1)
    np.testing.assert_equal(env.get_wrapper_attr("action_masks")(), bare[0].info["action_mask"])


@pytest.mark.parametrize(
    ("mode", "arguments"), [("sync", {}), ("async", {"context": "spawn"})], ids=["sync", "spawn"]
)
def test_gymnasiums_own_vector_envs_play_the_same_games(mode, arguments, bare_batch):
    steps = play_batch(make_vec(vectorization_mode=mode, vector_kwargs=arguments))
    np.testing.assert_equal(steps, bare_batch)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_vector_record_episode_statistics_records_the_margins(mode):
    if mode is AutoresetMode.SAME_STEP and Version(gymnasium.__version__) < Version("1.4"):
        pytest.skip("Gymnasium 1.2's wrapper drops an episode's first reward in this mode")
    returns, margins = [], []
    for step in play_batch(vector.RecordEpisodeStatistics(make_vec(autoreset_mode=mode))):
        if step.terminated.any():
            returns += list(step.info["episode"]["r"][step.terminated])
            margins += list(step.info.get("final_info", step.info)["margin"][step.terminated])
    assert returns == margins and len(returns) >= 2 * GAMES


def test_vector_dict_info_to_list_gives_a_single_environments_info(bare):
    envs = vector.DictInfoToList(make_vec())
    steps = play_batch(envs, lambda infos: last_legal([info["action_mask"] for info in infos]))
    np.testing.assert_equal([step.info[0] for step in steps[: len(bare)]], column(bare, "info"))


def test_vector_flatten_observation_loses_nothing(bare):
    envs = vector.FlattenObservation(make_vec())
    space = envs.unwrapped.single_observation_space
    restored = [unflatten(space, step.seen[0]) for step in play_batch(envs)[: len(bare)]]
    np.testing.assert_equal(restored, column(bare, "seen"))


def test_vector_filter_observation_keeps_its_keys(bare_batch):
    envs = vector.FilterObservation(make_vec(), ["hand"])
    expected = [{"hand": step.seen["hand"]} for step in bare_batch]
    np.testing.assert_equal(column(play_batch(envs), "seen"), expected)


def test_vector_normalize_observation_standardises_flat_observations():
    raw = np.concatenate(column(play_batch(vector.FlattenObservation(make_vec())), "seen"))
    last = play_batch(vector.NormalizeObservation(vector.FlattenObservation(make_vec())))[-1].seen
    varies = raw.std(axis=0) > 0.1
    expected = (raw[-GAMES:] - raw.mean(axis=0))[:, varies] / raw.std(axis=0)[varies]
    np.testing.assert_allclose(last[:, varies], expected, atol=0.01)


def test_vector_reward_wrappers_change_the_rewards(bare_batch):
    raw = np.array(column(bare_batch, "reward"))
    tenths = play_batch(vector.TransformReward(make_vec(), lambda rewards: rewards / 10))
    np.testing.assert_equal(column(tenths, "reward"), raw / 10)
    clipped = play_batch(vector.ClipReward(make_vec(), -1, 1))
    np.testing.assert_equal(column(clipped, "reward"), raw.clip(-1, 1))
    scaled = play_batch(vector.NormalizeReward(make_vec()))
    same = play_batch(vector.NormalizeReward(make_vec(vectorization_mode="sync")))
    np.testing.assert_equal(column(scaled, "reward"), column(same, "reward"))
    np.testing.assert_equal(np.sign(column(scaled, "reward")), np.sign(raw))


def require_array_conversion():
    pytest.importorskip("array_api_compat")
    if Version(gymnasium.__version__) < Version("1.4") and Version(np.__version__) < Version("2.1"):
        pytest.skip("Gymnasium 1.2's NumpyToTorch refuses a NumPy before 2.1")


def test_numpy_to_torch_takes_and_gives_tensors(bare):
    require_array_conversion()
    env = wrappers.NumpyToTorch(make())
    env.reset(seed=1)
    for before, now in itertools.pairwise(bare):
        seen, reward, *_ = env.step(torch.tensor(last_legal(before.info["action_mask"])))
        np.testing.assert_equal(({k: v.numpy() for k, v in seen.items()}, reward), now[:2])


def test_vector_numpy_to_torch_takes_and_gives_tensors(bare_batch):
    require_array_conversion()
    envs = vector.NumpyToTorch(make_vec())
    steps = play_batch(envs, lambda info: torch.tensor(last_legal(info["action_mask"].numpy())))
    for step, plain in zip(steps[1:], bare_batch[1:], strict=True):
        np.testing.assert_equal({k: v.numpy() for k, v in step.seen.items()}, plain.seen)
        np.testing.assert_equal(step.reward.numpy(), plain.reward)


@pytest.mark.parametrize("options", [{"autoreset_mode": "same_step"}, {}], ids=["final", "forfeit"])
def test_vector_numpy_to_torch_cannot_convert_arrays_of_objects(options):
    require_array_conversion()
    envs = vector.NumpyToTorch(make_vec(forfeit_return=-100, **options))
    envs.reset(seed=1)
    with pytest.raises((BufferError, TypeError)):
        envs.step(torch.full((GAMES,), 45))
