import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from marks import partly_slow
from playing import TABLES, Spy, Trailer, assert_same, deck_with, label, random_actions

import tablanette_env as te


def make(rules=TABLES[0], **options):
    name = f"tablanette_env:{rules.game.title()}-v0"
    return gymnasium.make(name, players=rules.players, **options).unwrapped


def play(env, seed, choose=None, **options):
    """(rewards, the last info) of one episode."""
    rng, rewards = np.random.default_rng(0), []
    observation, info = env.reset(seed=seed, options=options)
    while "margin" not in info:
        assert observation in env.observation_space
        assert_same(env.action_masks(), info["action_mask"].astype(bool))
        action = choose(info["action_mask"]) if choose else random_actions(rng, info["action_mask"])
        observation, reward, terminated, truncated, info = env.step(action)
        assert (terminated or truncated) == ("margin" in info)
        rewards.append(reward)
    assert observation in env.observation_space
    return rewards, info


@pytest.mark.parametrize("rules", TABLES, ids=label)
@pytest.mark.parametrize("options", [{}, {"previews": False, "episode": "match"}])
def test_gymnasium_accepts_it_without_a_warning(rules, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(rules, **options))


@pytest.mark.parametrize("rules", partly_slow(TABLES, quick=[0, 4]), ids=label)
@pytest.mark.parametrize("episode", ["deal", "match"])
def test_every_reward_sums_to_its_outcome_from_every_seat(rules, episode):
    def margin_of(events):
        return events.points[:, 0] - events.points[:, 1:].mean(axis=1)

    options = {"episode": episode, "opponent": "random", "target": 40}
    envs = [make(rules, reward=r, **options) for r in ("margin", "final_margin", "win", margin_of)]
    for seed in range(12):
        seat = seed % rules.players
        (dense, info), (final, _), (win, _), (own, _) = (play(e, seed, seat=seat) for e in envs)
        others = list(envs[0].view().totals)
        assert info["scores"].tolist() == others
        mine = others.pop(seat % rules.sides)
        assert sum(dense) == final[-1] == info["margin"] == mine - np.mean(others)
        assert win[-1] == np.sign(mine - max(others))
        assert not any(final[:-1] + win[:-1])
        assert any(dense[:-1])
        assert own == dense
        assert (info["deals"] == 1) if episode == "deal" else (max(mine, *others) >= 40)


def test_a_reward_function_is_told_of_each_event_once():
    calls = []
    env = make(reward=lambda events: calls.append(events) or events.cards[:, 0], seat=1)
    rewards, _ = play(env, 0)
    view = env.view()
    total = {name: sum(getattr(e, name)[0] for e in calls).tolist() for name in te.Events._fields}
    assert total["cards"] == [len(pile) for pile in view.piles[::-1]]
    assert total["card_points"] == list(view.card_points[::-1])
    assert total["sweeps"] == list(view.sweeps[::-1])
    assert (total["done"], sum(rewards)) == (1, len(view.piles[1]))


@pytest.mark.parametrize("bad", [lambda e: 1.0, lambda e: e.points, lambda e: [np.nan]])
def test_a_bad_reward_function_is_named(bad):
    with pytest.raises(te.TablanetteError, match="The reward function"):
        play(make(reward=bad), 0)


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_the_observation_is_that_of_turn(rules):
    env, rng = make(rules, episode="match", target=30), np.random.default_rng(0)
    observation, info = env.reset(seed=0)
    turn = te.Turn(env.view())
    while "margin" not in info:
        assert_same(observation, turn.observation)
        assert_same(env.action_masks(), turn.mask)
        assert observation["totals"][0] == np.float32(env.view().totals[env.view().side] / 30)
        action = random_actions(rng, turn.mask)
        observation, *_, info = env.step(action)
        if turn.step(action) and "margin" not in info:
            turn = te.Turn(env.view())


@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_a_deal_in_which_everybody_trails_plays_to_its_end(rules):
    env = make(rules, opponent=Trailer())
    rewards, info = play(env, 0, choose=np.argmax)
    assert (len(rewards), info["margin"], len(env.view().table)) == (48 // rules.players, 0, 52)


def test_a_match_in_which_everybody_trails_is_truncated():
    env = make(opponent=Trailer(), episode="match", previews=False)
    info, truncated = env.reset(seed=0)[1], False
    while not truncated:
        _, _, terminated, truncated, info = env.step(info["action_mask"].argmax())
        assert not terminated
    assert info["deals"] == 1000


def test_the_opponent_never_changes_the_cards_or_the_seat():
    def openings(opponent):
        env = make(opponent=opponent, episode="match", target=40)
        found = []
        for seed in (3, None, None, None):
            env.reset(seed=seed)
            found.append((env.view().seat, env.view().opening_table, env.view().hand))
            play(env, None)
        return found

    assert openings("random") == openings("counter") == openings({"greedy": 1, Spy(): 1})
    assert len(set(openings("random"))) == 4


def test_reset_takes_a_seed_a_deck_and_a_seat():
    env = make()
    assert {env.reset(seed=seed)[1]["seat"] for seed in range(20)} == {0, 1}
    env.reset(seed=7, options={"seat": 0})
    assert env.view() == te.Deal(env.rules, seed=7).view(0)
    env.reset(options={"deck": deck_with("KS QS JS 10S"), "seat": 1})
    assert (env.view().hand, len(env.view().moves)) == (te.PACK[6:12], 1)


@pytest.mark.parametrize("name", ["random", "greedy", "counter"])
@pytest.mark.parametrize("rules", TABLES, ids=label)
def test_a_users_agent_gets_the_luck_of_a_built_in_one(rules, name):
    options = {"episode": "match", "target": 30}
    spy = Spy(name)
    own, built_in = make(rules, opponent=spy, **options), make(rules, opponent=name, **options)
    rewards, info = play(own, 5)
    assert rewards == play(built_in, 5)[0]
    assert len(spy.seeds) == len(set(spy.seeds)) == info["deals"]
    assert len({view.seat for view in spy.views}) == 1  # other seats have their own copies


def test_opponents_by_seat_and_a_partner():
    left, right, partner = Spy(), Spy(), Spy()
    play(make(TABLES[2], opponent=[left, right], partner=partner, seat=1), 0)
    seats = [{view.seat for view in spy.views} for spy in (left, partner, right)]
    assert seats == [{2}, {3}, {0}]


def test_a_mix_is_drawn_by_its_weights():
    rare, common, never = Spy(), Spy(), Spy()
    env = make(opponent=[(rare, 1), (common, 3), (never, 0)], seat=0)
    for seed in range(800):
        env.reset(seed=seed)
    assert (len(rare.seeds) + len(common.seeds), never.seeds) == (800, [])
    assert 160 < len(rare.seeds) < 240


@pytest.mark.parametrize(
    ("rules", "options", "expected"),
    [
        (TABLES[0], {}, -100),
        (TABLES[3], {"reward": "final_margin"}, -400),
        (TABLES[0], {"episode": "match"}, -100_000),
        (TABLES[0], {"reward": "win"}, -2),
        (TABLES[0], {"reward": lambda events: events.cards[:, 1], "forfeit_return": -7}, -7),
    ],
)
def test_an_illegal_action_forfeits(rules, options, expected):
    steps = iter(range(10))
    env = make(rules, **options)
    rewards, info = play(
        env, 0, lambda mask: mask.argmax() if next(steps, None) is not None else 45
    )
    assert (len(rewards), sum(rewards)) == (11, expected)
    assert "Action 45 (done) is illegal" in info["forfeit"]
    assert np.flatnonzero(info["action_mask"]).tolist() == [45]
    with pytest.raises(te.IllegalMoveError, match="Call reset"):
        env.step(45)


def test_strict_raises_and_changes_nothing():
    env = make(strict=True)
    mask = env.reset(seed=0)[1]["action_mask"]
    twin = copy.deepcopy(env)
    for action in (45, -1, 10**12, 0.5):
        with pytest.raises(te.TablanetteError):
            env.step(action)
    assert_same(env.step(mask.argmax()), twin.step(mask.argmax()))


def test_a_pickled_environment_plays_on_alike():
    env = make(opponent="random")
    env.reset(seed=0)
    assert play(pickle.loads(pickle.dumps(env)), None)[0] == play(env, None)[0]


def test_an_opponents_bad_move_is_named_and_needs_a_reset():
    class Cheat:
        def choose(self, view):
            return te.Move(view.unseen[0])

    env = make(opponent=Cheat(), seat=0)
    action = env.reset(seed=0)[1]["action_mask"].argmax()
    with pytest.raises(te.IllegalMoveError, match=r"Cheat\.choose gave a bad move"):
        env.step(action)
    with pytest.raises(te.TablanetteError, match="Call reset"):
        env.step(action)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "gready"}, 'Unknown opponent "gready". Did you mean "greedy"?'),
        ({"oponent": "greedy"}, 'Did you mean "opponent"'),
        ({"opponent": Trailer}, r"Pass an instance: Trailer\(\)"),
        ({"opponent": 3}, "object with choose"),
        ({"opponent": ["greedy", "random"]}, "For a mix"),
        ({"opponent": {"greedy": -1, "random": 2}}, "weights"),
        ({"opponent": {}}, "weights"),
        ({"partner": "greedy"}, "players=4"),
        ({"seat": 2}, "from 0 to 1"),
        ({"episode": "game"}, "deal, match"),
        ({"reward": "margins"}, 'Did you mean "margin"'),
        ({"previews": "no"}, "True or False"),
        ({"forfeit_return": float("nan")}, "finite"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(te.TablanetteError, match=message):
        make(**options)


@pytest.mark.parametrize("options", [{"deck": te.PACK[1:]}, {"seat": 5}, {"dekc": te.PACK}])
def test_a_bad_reset_leaves_the_episode_as_it_was(options):
    env = make()
    action = env.reset(seed=0)[1]["action_mask"].argmax()
    twin = copy.deepcopy(env)
    with pytest.raises(te.TablanetteError):
        env.reset(seed=1, options=options)
    assert_same(env.step(action), twin.step(action))


def test_rendering_shows_the_learners_view_alone():
    frames = {}
    for mode in ("ansi", "rgb_array"):
        env = make(render_mode=mode, seat=0)
        for name, deck in (
            ("a", te.PACK),
            ("hidden", te.PACK[:10] + te.PACK[:9:-1]),
            ("b", te.PACK[::-1]),
        ):
            env.reset(options={"deck": deck})
            frames[name] = np.asarray(env.render())
        assert np.array_equal(frames["a"], frames["hidden"])
        assert not np.array_equal(frames["a"], frames["b"])
    assert (frames["a"].shape, frames["a"].dtype) == ((576, 768, 3), np.uint8)


@pytest.mark.parametrize("rules", partly_slow(TABLES, quick=[0, 4]), ids=label)
@pytest.mark.parametrize("opponent", ["greedy", Trailer()])
def test_every_position_renders(rules, opponent):
    env = make(rules, render_mode="rgb_array", opponent=opponent)
    frames = []
    play(env, 0, lambda mask: frames.append(env.render().tobytes()) or mask.argmax())
    assert len({*frames, env.render().tobytes()}) == len(frames) + 1
