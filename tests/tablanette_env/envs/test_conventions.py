"""What other libraries assume of an environment, in every form of ours."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import TimeLimit
from marks import partly_slow
from playing import TABLIC, Spy, assert_same, random_actions
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

import agents
import tablanette_env as te
from tablanette_env.envs import pettingzoo


def arrays_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple) or getattr(value, "dtype", None) == np.dtype(object):
        return [array for each in value for array in arrays_in(each)]
    return [value] if isinstance(value, np.ndarray) else []


def all_that_is_handed_out(dtype):
    given, rng = [], np.random.default_rng(0)
    policy = agents.from_policy(lambda *seen: given.append(seen) or np.zeros(seen[1].shape))
    reward = lambda events: given.append(events) or events.points[:, 0]  # noqa: E731
    options = {"players": 3, "opponent": policy, "reward": reward, "dtype": dtype}
    same_step = gymnasium.make_vec("Tablic-v0", 3, autoreset_mode="same_step", **options)
    sb3, single = agents.make_vec_env("Tablic-v0", 3, **options), gymnasium.make("Tablic-v0")
    given += [same_step.reset(seed=0), sb3.reset(), single.reset(seed=0)]
    for _ in range(40):
        given += [e.step(random_actions(rng, e.action_masks())) for e in (same_step, sb3)]
    games, table = te.Games(TABLIC, 3, seed=0), pettingzoo.env()
    table.reset(seed=0)
    given += [games.observe(), games.tally(), games.scores, games.totals, table.last()]
    return [*given, te.Turn(games.view(0, 0)).observation]


@pytest.mark.parametrize("dtype", [None, "float32"])
def test_every_array_is_c_contiguous(dtype):
    arrays = arrays_in(all_that_is_handed_out(dtype))
    assert len(arrays) > 1000
    assert all(array.flags.c_contiguous and array.flags.aligned for array in arrays)


def test_safetensors_stores_a_batch_as_it_is():
    observations = gymnasium.make_vec("Tablic-v0", 5).reset(seed=0)[0]
    assert_same(safetensors.numpy.load(safetensors.numpy.save(observations)), observations)


@pytest.mark.parametrize("dtype", ["float32", np.float32])
def test_float_observations_have_the_same_values(dtype):
    for make in (gymnasium.make, gymnasium.make_vec):
        floats, integers = make("Tablic-v0", dtype=dtype), make("Tablic-v0")
        seen = floats.reset(seed=1)[0]
        assert seen in floats.observation_space
        assert_same(seen, {k: v.astype(np.float32) for k, v in integers.reset(seed=1)[0].items()})
    with pytest.raises(te.TablanetteError, match='dtype must be "float32"'):
        gymnasium.make("Tablic-v0", dtype="int8")


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_the_batched_forms_say_of_themselves_what_the_libraries_own_do():
    options = {"render_mode": "ansi", "max_episode_steps": 9, "players": 3}
    ours = gymnasium.make_vec("Tablic-v0", 2, **options)
    theirs = gymnasium.make_vec("Tablic-v0", 2, "sync", **options)
    our_sb3 = agents.make_vec_env("Tablic-v0", 2, seed=4, **options)
    their_sb3 = DummyVecEnv([lambda: Monitor(gymnasium.make("Tablic-v0", **options))] * 2)
    their_sb3.seed(4)
    ours.reset(seed=4), theirs.reset(seed=4), our_sb3.reset(), their_sb3.reset()

    # A batch has no environment objects, nor buffers that it would write over.
    assert public(theirs) - public(ours) == {"envs", "env_fns"}
    buffers = {"buf_obs", "buf_dones", "buf_rews", "buf_infos", "keys"}
    assert public(their_sb3) - public(our_sb3) == {"envs", *buffers}
    # Ours has one generator, as the base class does. `call` gives each game's.
    apart = {"unwrapped", "spec", "np_random", "np_random_seed", "reset_infos"}
    for left, right in ((ours, theirs), (our_sb3, their_sb3)):
        for name in public(left) & public(right) - apart:
            if not callable(getattr(right, name)):
                assert getattr(left, name) == getattr(right, name), name
    assert_same(our_sb3.reset_infos, their_sb3.reset_infos)
    assert ours.spec.kwargs | {"vectorization_mode": "sync"} == theirs.spec.kwargs

    for name in ("rules", "render_mode", "observation_space", "action_space", "np_random_seed"):
        assert ours.get_attr(name) == theirs.get_attr(name)
        assert our_sb3.get_attr(name, [1]) == their_sb3.get_attr(name, [1])
    assert our_sb3.get_attr("metadata") == their_sb3.get_attr("metadata")
    for left, right in zip(our_sb3.get_attr("spec"), their_sb3.get_attr("spec"), strict=True):
        assert (left.id, left.kwargs, left.max_episode_steps) == (right.id, right.kwargs, 9)
    draws = [[each.random() for each in e.get_attr("np_random")] for e in (ours, theirs)]
    assert draws[0] == draws[1]
    for name in ("view", "render", "action_masks"):
        assert_same(ours.call(name), theirs.call(name))
        assert_same(our_sb3.env_method(name, indices=1), their_sb3.env_method(name, indices=1))
    for wrapper in (Monitor, TimeLimit, gymnasium.Wrapper, gymnasium.wrappers.ClipReward):
        assert our_sb3.env_is_wrapped(wrapper) == their_sb3.env_is_wrapped(wrapper)
    for name in ("action_masks", "view", "spec", "num_envs", "step_async", "anything"):
        assert our_sb3.has_attr(name) == their_sb3.has_attr(name)
    for left, right in ((ours, theirs), (our_sb3, their_sb3)):
        left.set_attr("note", 7), right.set_attr("note", 7)
        assert left.get_attr("note") == right.get_attr("note")
        with pytest.raises(AttributeError, match="fixed when the batch is made"):
            left.set_attr("opponent", "counter")


@pytest.mark.parametrize("steps", [1, 24])
@pytest.mark.parametrize(
    "options", partly_slow([{}, {"reward": lambda e: e.done + e.points[:, 0]}], quick=[1])
)
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP, "sb3"])
def test_a_limit_of_steps_does_what_time_limit_does(mode, options, steps):
    options = options | {"max_episode_steps": steps}
    make = lambda: gymnasium.make("Tablic-v0", **options)  # noqa: E731
    if mode == "sb3":
        ours = agents.make_vec_env("Tablic-v0", 6, seed=0, **options)
        theirs = DummyVecEnv([lambda: Monitor(make())] * 6)
        theirs.seed(0), ours.reset(), theirs.reset()
    else:
        ours = gymnasium.make_vec("Tablic-v0", 6, autoreset_mode=mode, **options)
        theirs = gymnasium.vector.SyncVectorEnv([make] * 6, autoreset_mode=mode)
        ours.reset(seed=0), theirs.reset(seed=0)
    rng, cut_short = np.random.default_rng(0), 0
    for _ in range(90):
        actions = random_actions(rng, ours.action_masks())
        pair = ours.step(actions), theirs.step(actions)
        for info in pair[0][3] + pair[1][3] if mode == "sb3" else ():
            info.get("episode", {}).pop("t", None)
        assert_same(*pair)
        cut_short += (
            sum(i["TimeLimit.truncated"] for i in pair[0][3]) if mode == "sb3" else sum(pair[0][3])
        )
    assert cut_short > 2


class Remembering:
    """Fails if it is shown a deal that does not follow from the one that it saw last."""

    turns = 0

    def reset(self, seed):
        self.moves = self.opening = None

    def choose(self, view):
        assert self.opening in (None, view.opening_table)
        assert self.moves is None or view.moves[: len(self.moves)] == self.moves
        self.moves, self.opening, self.turns = view.moves, view.opening_table, self.turns + 1
        return view.random_move(self.turns)


@pytest.mark.parametrize("form", ["sync", "dummy", "native", "by hand"])
def test_each_game_has_its_own_agent_and_one_has_the_object_itself(form):
    agent, rng = Remembering(), np.random.default_rng(0)
    make = lambda: gymnasium.make("Tablic-v0", opponent=agent, seat=0)  # noqa: E731
    envs = {
        "sync": lambda: gymnasium.make_vec("Tablic-v0", 4, "sync", opponent=agent, seat=0),
        "native": lambda: gymnasium.make_vec("Tablic-v0", 4, opponent=agent, seat=0),
        "by hand": lambda: gymnasium.vector.SyncVectorEnv([make] * 4, autoreset_mode="SameStep"),
        "dummy": lambda: DummyVecEnv([make] * 4),
    }[form]()
    envs.reset()
    ask = envs.env_method if form == "dummy" else envs.call
    for _ in range(120):
        envs.step(random_actions(rng, np.array(ask("action_masks"))))
    assert 60 < agent.turns <= 120
    agents.evaluate(agent, "greedy", deals=2)  # in the middle of its game
    envs.step(random_actions(rng, np.array(ask("action_masks"))))


def test_environments_that_come_one_after_another_each_get_the_object():
    spy, kept = Spy(), []
    for number in range(3):
        env = gymnasium.make("Tablic-v0", opponent=spy, seat=1)
        env.reset(seed=number)
        assert len(spy.seeds) == number + 1
        kept += [env] if number else []
        env.close() if number else None
        del env
    twin = copy.deepcopy(kept[-1])
    twin.reset()
    pickle.loads(pickle.dumps(twin)).reset()
    assert len(spy.seeds) == 3


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec, agents.make_vec_env])
def test_a_forfeit_warns_once_unless_its_return_was_chosen(make):
    for options, expected in (({}, 1), ({"forfeit_return": -5}, 0)):
        env = make("Tablic-v0", **options)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            for _ in range(3):
                env.reset()
                env.step(np.array([45]))
        assert sum("MaskableEvalCallback" in str(each.message) for each in caught) == expected


def test_forfeits_past_those_of_a_checker_are_warned_of():
    env = gymnasium.make("Tablic-v0")
    env.reset(seed=0)
    with warnings.catch_warnings(action="error"):
        for _ in range(12):
            env.reset()
            env.step(45)
    env.reset()
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(45)


@pytest.mark.parametrize(
    "call",
    [
        lambda **options: gymnasium.make("Tablic-v0", **options),
        lambda **options: gymnasium.make_vec("Tablic-v0", **options),
        lambda **options: agents.make_vec_env("Tablic-v0", **options),
        lambda **options: agents.load("search", **options),
        pettingzoo.env,
        te.Rules.preset,
    ],
)
def test_an_unknown_option_is_pythons_error_and_ours(call):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        call(frameskip=1)
    assert isinstance(caught.value, te.TablanetteError)
