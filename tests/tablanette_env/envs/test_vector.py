import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from marks import partly_slow
from playing import Spy, assert_same, random_actions

import agents
import tablanette_env as te


def by_preview(observations, masks):
    return observations["previews"][:, :, 16] - observations["previews"][:, :, 20] / 20


OPTIONS = [
    ("Tablic-v0", {}),
    ("Tablanette-v0", {"players": 3, "opponent": ["random", "counter"], "previews": False}),
    ("Tablic-v0", {"players": 4, "episode": "match", "target": 20, "reward": "win"}),
    ("Tablic-v0", {"opponent": {Spy("random"): 1, "greedy": 1}, "reward": lambda e: e.cards[:, 0]}),
    ("Tablanette-v0", {"players": 4, "opponent": agents.from_policy(by_preview, sample=True)}),
]


@pytest.mark.parametrize(("name", "options"), partly_slow(OPTIONS, quick=[0, 1]))
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_it_gives_what_single_environments_give(name, options, mode):
    native = gymnasium.make_vec(f"tablanette_env:{name}", 5, autoreset_mode=mode, **options)
    singles = gymnasium.vector.SyncVectorEnv(
        [lambda: gymnasium.make(name, **copy.deepcopy(options))] * 5,
        autoreset_mode=mode,
    )
    assert type(native).__name__ == "BatchedEnv"
    assert native.metadata["autoreset_mode"] is mode
    assert native.observation_space == singles.observation_space
    result = native.reset(seed=3)
    assert_same(result, singles.reset(seed=3))
    rng, ended, earlier = np.random.default_rng(0), 0, []
    for _ in range(120):
        actions = random_actions(rng, result[-1]["action_mask"])
        assert_same(native.action_masks(), result[-1]["action_mask"].astype(bool))
        actions[rng.random(5) < 0.01] = 45
        result = native.step(actions)
        earlier.append((result, singles.step(actions)))
        assert result[0] in native.observation_space
        ended += result[2].sum()
    for pair in earlier:  # compared only now, so an array that was reused would show
        assert_same(*pair)
    assert ended > 8


def test_without_autoreset_games_are_reset_by_a_mask():
    envs = gymnasium.make_vec("Tablic-v0", 3, autoreset_mode="disabled")
    before, info = envs.reset(seed=[5, 6, 7])
    actions = info["action_mask"].argmax(axis=1)
    actions[1] = 45
    after, _, terminated, _, info = envs.step(actions)
    assert terminated.tolist() == info["_forfeit"].tolist() == [False, True, False]
    with pytest.raises(te.IllegalMoveError, match="Game 1 is over"):
        envs.step(actions)
    hands = envs.reset(seed=5, options={"reset_mask": terminated})[0]["hand"]
    assert_same(hands, np.array([after["hand"][0], before["hand"][1], after["hand"][2]]))


def test_strict_steps_no_game_if_one_action_is_illegal():
    envs = gymnasium.make_vec("Tablic-v0", 2, strict=True, seat=0, render_mode="ansi")
    mask = envs.reset(seed=0)[1]["action_mask"]
    before = envs.render()
    with pytest.raises(te.IllegalMoveError, match="Game 1"):
        envs.step([mask[0].argmax(), 45])
    assert envs.render() == before


def test_bad_calls_are_refused():
    with pytest.raises(te.TablanetteError, match='Did you mean "same_step"'):
        gymnasium.make_vec("Tablic-v0", 2, autoreset_mode="samestp")
    envs = gymnasium.make_vec("Tablic-v0", 2, autoreset_mode="same-step")
    with pytest.raises(te.TablanetteError, match="Call reset"):
        envs.step([0, 0])
    envs.reset()
    for actions in ([0], [[0, 0]], [0.0, 1.0], None):
        with pytest.raises(te.TablanetteError, match="Expected 2 whole-number actions"):
            envs.step(actions)
